"""Describing a study: the Study, and its spellings as a file, a link and a command line."""
