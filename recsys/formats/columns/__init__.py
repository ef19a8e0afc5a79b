"""Finds what a table's columns mean, asks where that is open, and reads their cells by role."""
