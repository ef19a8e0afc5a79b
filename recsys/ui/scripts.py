"""Wraps the few scripts that have to run in the browser. Their code is in the templates."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from recsys.present import markup


def _component(name: str, html: str = "<div></div>") -> Any:
    script = markup.source(f"{name}.js")
    return st.components.v2.component(f"songlab_{name}", html=html, js=script, isolate_styles=False)


def clickable(html: str, key: str, on_click: Callable[[Mapping[str, str]], None]) -> None:
    """Shows HTML from the templates, and reports a clicked button's data attributes."""

    def clicked() -> None:
        if click := st.session_state[key].get("click"):
            on_click(click)

    clicks = _component("clicks", '<div class="sl-root"></div>')
    clicks(data=str(html), key=key, on_click_change=clicked)


def address_bar(left_out: str) -> None:
    """Shows the button that copies the link, and keeps needless steps out of Back's history.

    `left_out` names what the link does not hold, and is shown once it has been copied.
    """
    html = '<button class="sl-link">Copy link</button><p class="sl-note" role="status"></p>'
    note = f"The link leaves out {left_out}." if left_out else ""
    _component("address", html)(data={"note": note}, key="address")


def download(name: str, text: str, ticket: str, on_done: Callable[[], object]) -> None:
    """Has the browser save a text, once per ticket."""
    data = {"name": name, "text": text, "ticket": ticket}
    _component("download")(data=data, key="download", on_done_change=on_done)
