"""Songlab's web app. Start it with `songlab`, or with `streamlit run app.py`."""

from pathlib import Path

from recsys.ui import shell

PAGES = {
    "compare": "queue_music",
    "evaluate": "leaderboard",
    "scores": "ssid_chart",
    "tune": "tune",
    "explore": "explore",
    "data": "database",
    "report": "description",
}
"""The scripts in pages/ with their icons, in the menu's order. The first is the home page."""

shell.run(Path(__file__).parent / "pages", PAGES, after_error="data")
