"""Which songs are like this song? Which listeners are like this listener?"""

import streamlit as st

from recsys.ui import explore, shell

SECTIONS = {"songs": "Similar songs", "neighbours": "Similar listeners", "groups": "Taste groups"}

lab = shell.lab(__file__)
answer = st.container()

match shell.sections(lab, SECTIONS):
    case "songs":
        explore.similar_songs(lab, answer)
    case "neighbours":
        explore.neighbours(lab, answer)
    case "groups":
        explore.taste_groups(lab, answer)
