"""Songlab's web app. Start it with `songlab`, or with `streamlit run app.py`."""

from pathlib import Path

from recsys.ui import shell

shell.run(Path(__file__).parent / "pages")
