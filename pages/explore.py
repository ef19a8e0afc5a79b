"""Which songs are like this song? Which listeners are like this listener?"""

import streamlit as st

from recsys.ui import explore, shell

SECTIONS = {"songs": "Similar songs", "neighbours": "Similar listeners", "groups": "Taste groups"}

page = shell.page(__file__)
answer = st.container()

match shell.sections(page, SECTIONS):
    case "songs":
        explore.similar_songs(page, answer)
    case "neighbours":
        explore.neighbours(page, answer)
    case "groups":
        explore.taste_groups(page, answer)
