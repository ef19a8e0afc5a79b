"""Checks the rows of a log, numbers its listeners and songs, and counts the plays."""
