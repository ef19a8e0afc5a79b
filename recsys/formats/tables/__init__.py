"""Turns bytes into typed tables: archives, encodings, separated text, JSON, workbooks, Parquet."""
