"""The Study, its three spellings (file, link and command line), and running it."""
