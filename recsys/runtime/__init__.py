"""Running slow work: tasks and their keys, jobs, caches, threads and the cluster."""
