"""Measuring methods against held-out songs: metrics, comparisons, segments, checks and tuning."""
