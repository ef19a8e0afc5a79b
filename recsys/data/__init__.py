"""Listening data: reading it, holding it and splitting it."""
