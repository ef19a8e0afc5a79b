"""Running a Study: loading, fitting, scoring, backtests and validation, each as a cached task."""
