"""What does this parameter do, and what is its best value?"""

import streamlit as st

from recsys.ui import shell
from recsys.ui.tune import bench as tune
from recsys.ui.tune import keep, search
from recsys.ui.widgets import errors_shown

SECTIONS = {
    "list": "A list",
    "sweep": "Sweep",
    "auto": "Auto-tune",
    "pins": "Pinned runs",
    "file": "Settings file",
}
PARTS = {
    "list": tune.one_list,
    "sweep": tune.sweep,
    "auto": search.panel,
    "pins": keep.pins,
    "file": keep.settings_file,
}

page = shell.page(__file__, has_sliders=True)
bench = tune.Bench(page)
with errors_shown():
    tune.answer(bench)

left, right = st.columns([1, 2], gap="large")
with left:
    tune.sliders(bench)
with right, errors_shown():
    PARTS[shell.sections(page, SECTIONS)](bench)
