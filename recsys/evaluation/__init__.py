"""Measuring methods against held-out songs."""
