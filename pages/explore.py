"""Which songs are like this song, or would follow it? Which listeners are like this listener?"""

import streamlit as st

from recsys.ui import audience, explore, radio, shell

SECTIONS = {
    "songs": "Similar songs",
    "radio": "Radio",
    "neighbours": "Similar listeners",
    "groups": "Taste groups",
}
RELEASE_SECTIONS = {"audience": "Listeners for a new release", "songs": "Similar new releases"}

page = shell.page(__file__)
answer = st.container()

match shell.sections(page, RELEASE_SECTIONS if page.tab.study.target == "releases" else SECTIONS):
    case "audience":
        audience.audience(page, answer)
    case "songs":
        explore.similar_songs(page, answer)
    case "radio":
        radio.radio(page, answer)
    case "neighbours":
        explore.neighbours(page, answer)
    case "groups":
        explore.taste_groups(page, answer)
