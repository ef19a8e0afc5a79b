"""What is loaded, what was dropped, and how do I load my own?"""

import streamlit as st

from recsys.ui import shell
from recsys.ui.data import choose, columns, own_lists, profile
from recsys.ui.widgets import errors_shown

page = shell.page(__file__, needs_run=False)
profile.answer(page)
choose.in_use(page.tab)
problems = st.container()
choose.origin(page)

with errors_shown(problems):
    if columns.understood(page, problems):
        own_lists.exchange(page)
        profile.reading(page)
        profile.filters(page)
        profile.overview(page)
