"""The Streamlit parts. A page script calls `shell.lab()` and then lays these out."""
