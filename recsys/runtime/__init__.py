"""Running slow work: progress, threads, tasks, background jobs, caches and atomic writes."""
