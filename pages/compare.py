"""What does each method recommend to this listener, which picks were right, and why?"""

import streamlit as st

from recsys.ui import picker, shell
from recsys.ui.compare import history, lists, sitting

page = shell.page(__file__, shows_lists=True)
listener = page.need_listener()
columns = lists.columns(page, listener)

lists.answer(page, listener, columns)
picker.toolbar(page, listener, more=lambda: history.what_if_switch(page))
history.what_if(page, listener)
if listener.step:  # The sitting takes the history's place above the lists.
    sitting.sitting(page, listener)
    lists.side_by_side(page, listener, columns)
    history.history(page, listener)
else:
    history.history(page, listener)
    lists.side_by_side(page, listener, columns)

is_wide = len(columns) > 4
left, right = (st.container(), st.container()) if is_wide else st.columns([2, 1], gap="large")
with left:
    lists.held_out(page, listener, columns)
    lists.genres(listener, columns)
with right:
    lists.agreement(columns)
lists.how_it_works(page.run.contenders)
