"""The largest input that is accepted."""

MAX_ROWS = 1_000_000_000
"""That are kept. With a sample of listeners, a log may have any number."""
MAX_PAIRS = 200_000_000
"""Distinct pairs of a listener and a song, which must fit in memory."""
MAX_FILE_BYTES = 200_000_000_000
"""Of a file, and of what an archive unpacks to."""
MAX_IN_MEMORY_BYTES = 8_000_000_000
"""Of what an upload unpacks to, since none of it may go to the disk."""
MAX_UPLOAD_MB = 500
"""Streamlit enforces this one: see `server.maxUploadSize` in its config."""
MAX_PACKING = 500
"""How many times its own size a large archive may unpack to. Real data packs some 5 to 30 times."""
MAX_NESTING = 4
"""Archives within archives."""
MAX_LINE_BYTES = 1_000_000
