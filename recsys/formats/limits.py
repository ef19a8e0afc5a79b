"""Sets the largest input that is accepted."""

MAX_ROWS = 1_000_000_000
"""So many rows may be kept. With a sample of listeners, a log may have any number."""
MAX_PAIRS = 200_000_000
"""The distinct pairs of a listener and a song must fit in memory."""
MAX_FILE_BYTES = 200_000_000_000
"""This limits a file, and what an archive unpacks to."""
MAX_IN_MEMORY_BYTES = 8_000_000_000
"""This limits what an upload unpacks to, since none of it may go to the disk."""
MAX_UPLOAD_MB = 500
"""Streamlit enforces this one: see `server.maxUploadSize` in its config."""
MAX_PACKING = 500
"""A large archive may unpack to so many times its size. Real data packs some 5 to 30 times."""
MAX_NESTING = 4
"""Archives may lie so deep within archives."""
MAX_LINE_BYTES = 1_000_000
