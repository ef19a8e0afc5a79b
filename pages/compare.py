"""What does each method recommend to this listener, which picks were right, and why?"""

import streamlit as st

from recsys.ui import compare, history, picker, shell

lab = shell.lab(__file__)
listener = lab.listener
lists = compare.columns(lab, listener)

compare.answer(lab, listener, lists)
picker.toolbar(lab, more=lambda: history.what_if_switch(lab))
history.what_if(lab, listener)
history.history(lab, listener)
compare.side_by_side(lab, listener, lists)

left, right = st.columns([2, 1], gap="large")
with left:
    compare.held_out(lab, listener, lists)
with right:
    compare.agreement(lists)
compare.how_it_works(lab.contenders)
