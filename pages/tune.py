"""What does this parameter do, and what is its best value?"""

import streamlit as st

from recsys.ui import auto_tune, shell, tune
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
    "auto": auto_tune.panel,
    "pins": tune.pins,
    "file": tune.settings_file,
}

lab = shell.lab(__file__)
bench = tune.Bench(lab)
with errors_shown():
    tune.answer(bench)

left, right = st.columns([1, 2], gap="large")
with left:
    tune.sliders(bench)
with right, errors_shown():
    PARTS[shell.sections(lab, SECTIONS)](bench)
