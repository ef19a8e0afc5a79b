"""Benchmarks. Run one with `python -m benchmarks.NAME`; docs/performance.md says what each does."""
