"""The largest input that is accepted. All are well above the whole Taste Profile."""

MAX_ROWS = 100_000_000
MAX_FILE_BYTES = 8_000_000_000
"""Of a file, and of what an archive unpacks to."""
MAX_UPLOAD_MB = 500
"""Streamlit enforces this one: see `server.maxUploadSize` in its config."""
MAX_PACKING = 500
"""How many times its own size a large archive may unpack to. Real data packs some 5 to 30 times."""
MAX_LINE_BYTES = 1_000_000
