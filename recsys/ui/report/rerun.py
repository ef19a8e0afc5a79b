"""Takes over a saved run's settings for the open data, and says which of them it could not."""

from typing import Any

import streamlit as st

from recsys.saved import runs as saved
from recsys.study import visitor
from recsys.study.study import Study
from recsys.ui.page import Page
from recsys.ui.state import TuneState
from recsys.words import listing

OF_ITS_DATA = {
    "cut": "the date of the cut",
    "until": "the end date",
    "windows": "the number of cuts",
    "test": "the test file",
    "lists": "the lists made elsewhere",
}
"""These options change the figures, and hold only for the data that the run was made on."""


def take_over(page: Page, name: str) -> None:
    tab, stored = page.tab, saved.values_to_rerun(name, on_other_data=False)
    values = {own: value for own, value in stored.items() if own not in Study.names_of_data()}
    is_its_data = (
        tab.study.has_plays(stored.get("plays", ()))
        or page.run.split.whole.fingerprint == saved.load_run(name).fingerprints["data"]
    )
    if is_its_data:
        for own in (*OF_ITS_DATA, "trust", "tuned"):
            values[own] = stored.get(own, getattr(Study, own))
    study, problems = visitor.admit(tab.study, values, tab.start)
    tab.choose(study)
    tab.state(TuneState).drafts.clear()
    tab.errors += [f"Part of the run was not taken over. {problem}" for problem in problems]
    if not is_its_data and (left_out := _set_in(stored, tab.study)):
        tab.notices.append(
            f"“{name}” was made on other data, so its settings are in use except for "
            f"{listing(left_out)}."
        )
    elif not problems:
        st.toast("Its settings are in use. Save the run to compare it.")


def _set_in(stored: dict[str, Any], study: Study) -> list[str]:
    """Names the options of one set of data that either the run or the Study has set."""
    its_own = Study(plays="any file").with_values(
        {n: stored[n] for n in OF_ITS_DATA if n in stored}
    )
    changed = its_own.changes() | study.changes()
    return [words for name, words in OF_ITS_DATA.items() if name in changed]
