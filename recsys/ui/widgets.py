"""Draws the controls that show a tab's state, and is the only way for text to reach a page.

Most of Streamlit's elements read their text as Markdown, so none of them is given a name, an id or
a message. Such text goes through the HTML templates, a selectbox or a dataframe.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from recsys.errors import SonglabError
from recsys.formats import export
from recsys.formats.tables.unpack import File
from recsys.params import Configurable
from recsys.present import markup
from recsys.ui.server import Container, take_over

Options = Sequence[Any] | Mapping[Any, str]
"""A widget offers plain values, or a mapping from each value to its label."""


def show(macro: str, *args: object, **kwargs: object) -> None:
    st.html(markup.part(macro, *args, **kwargs))


def lead(sentence: str, detail: str) -> None:
    """Shows a page's answer, with a note close beneath it."""
    with st.container(gap="xxsmall"):
        show("lead", sentence)
        show("note", detail)


def button(label: str, action: Callable[..., Any], *args: object, **look: Any) -> None:
    """Draws a button that calls `action(*args)` before the page runs again."""
    st.button(label, on_click=action, args=args, **look)


def download_button(label: str, data: Any, file_name: str, **look: Any) -> None:
    """Draws a button that saves a file, without running the page again."""
    st.download_button(
        label, data, file_name, icon=":material/download:", on_click="ignore", **look
    )


def uploader(
    label: str,
    key: str,
    on_files: Callable[[list[File]], object],
    several: bool = False,
    **look: Any,
) -> None:
    """Shows a place to drop files, which hands them over and empties, so only the tab has them."""
    edition = st.session_state.get(f"{key}#", 0)

    def dropped() -> None:
        if given := st.session_state[f"{key}#{edition}"]:
            st.session_state[f"{key}#"] = edition + 1
            on_files([take_over(upload) for upload in (given if several else [given])])

    own = f"{key}#{edition}"
    st.file_uploader(
        label, accept_multiple_files=several, key=own, on_change=guarded(dropped), **look
    )


def literal(text: str) -> str:
    """Makes text safe for a Markdown label, by putting all but plain words into a code span."""
    if re.fullmatch(r"[A-Za-z][\w ,']*(-[\w ,']+)*", text) and "_" not in text:
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


@contextmanager
def errors_shown(place: Container | None = None) -> Iterator[None]:
    """Lets a mistake end one part of the page with its message, while the rest goes on."""
    try:
        yield
    except SonglabError as error:
        (place or st).html(markup.part("notice", error.problem, "error"))


def guarded(callback: Callable[[], object]) -> Callable[[], None]:
    """Wraps a widget's callback, so that its mistakes become messages on the page."""

    def call() -> None:
        try:
            callback()
        except SonglabError as error:
            st.session_state.tab.errors.append(error.problem)

    return call


def bound[T](
    widget: Callable[..., Any],
    label: str,
    options: Options | None = None,
    *,
    key: str,
    value: T,
    on_change: Callable[[Any], object],
    **look: Any,
) -> T:
    """Draws a widget that shows `value` and reports changes.

    When the value changes by other means, the widget is made anew. Setting it through the session
    state would not do: if that run is interrupted, the browser sends the old value back.
    """
    if isinstance(options, Mapping):
        options, look["format_func"] = list(options), options.__getitem__
    state = st.session_state
    edition, start, offered = state.get(f"{key}#", (0, None, None))
    is_current = f"{key}#{edition}" in state and _is_same(state[f"{key}#{edition}"], value)
    if not is_current or offered != options:
        edition, start, _ = state[f"{key}#"] = (edition + 1, value, options)
    if widget in (st.selectbox, st.radio):
        look["index"] = None if start is None else list(options or ()).index(start)
    elif widget in (st.pills, st.segmented_control, st.multiselect):
        look["default"] = start
    else:
        look["value"] = start
    key = f"{key}#{edition}"
    arguments = (label,) if options is None else (label, options)
    widget(*arguments, key=key, on_change=guarded(lambda: on_change(state[key])), **look)
    return value


def segments(label: str, options: Options, **look: Any) -> None:
    """Draws a bound row of buttons to choose from. Its label is for screen readers alone."""
    bound(st.segmented_control, label, options, label_visibility="collapsed", **look)


def _is_same(shown: object, value: object) -> bool:
    """Compares two values, ignoring the order in which pills were clicked."""
    if isinstance(shown, list) and isinstance(value, list):
        return set(shown) == set(value)
    return shown == value


def remembered(
    widget: Callable[..., Any],
    label: str,
    state: object,
    field: str,
    options: Options | None = None,
    default: Any = None,
    **look: Any,
) -> Any:
    """Draws a widget for a field of a page's state, or for `default` if that is no option."""
    value = getattr(state, field)
    if value is not None and options is not None and value not in options:
        st.session_state.tab.unoffered[type(state), field] = label
        value = getattr(type(state)(), field)
    if value is None:
        value = default
    key, keep = f"{type(state).__name__}.{field}", partial(setattr, state, field)
    return bound(widget, label, options, key=key, value=value, on_change=keep, **look)


def select(label: str, options: Options, state: object, field: str, **look: Any) -> Any:
    """Draws a remembered selectbox, which starts at its first option unless given a `default`."""
    look.setdefault("default", next(iter(options), None))
    return remembered(st.selectbox, label, state, field, options, **look)


def toggle(label: str, state: object, field: str) -> bool:
    return remembered(st.toggle, label, state, field)


def search_box(label: str, state: object, field: str, hint: str, **look: Any) -> str:
    """Draws a remembered text box that reports while the visitor types."""
    look |= {"placeholder": hint, "type": "search", "live": True}
    return remembered(st.text_input, label, state, field, **look) or ""


def controls(
    chosen: Configurable,
    change: Callable[[dict[str, Any]], object],
    prefix: str,
    names: Sequence[str] | None = None,
) -> None:
    """Draws a slider or a choice for each parameter. `change` gets one name and its value."""
    for name in chosen.params() if names is None else names:
        param, value = chosen.param(name), getattr(chosen, name)

        def changed(value: object, name: str = name) -> None:
            change({name: value})

        look: dict[str, Any] = {"help": param.help, "disabled": not chosen.applies(name)}
        widget: Callable[..., Any] = st.radio
        stops = param.stops()
        if not param.options:
            widget, stops = st.select_slider, sorted({*stops, value})
        elif len(stops) > 2:
            widget, look["filter_mode"] = st.selectbox, None
        look |= {"key": f"{prefix}.{name}", "format_func": param.show}
        bound(widget, param.label, stops, value=value, on_change=changed, **look)


def saves(name: str, table: Callable[[], pd.DataFrame], **more: Callable[[], bytes]) -> None:
    """Draws buttons that download a table as CSV, and further files by their ending."""
    files = {"csv": lambda: export.to_bytes([table()], "csv"), **more}
    with st.container(horizontal=True, horizontal_alignment="right", key=f"save-{name}"):
        for ending, make in files.items():
            file_name = f"{name}.{ending}"
            download_button(ending.upper(), make, file_name, key=file_name, type="tertiary")


def save_table(name: str, table: pd.DataFrame | Callable[[], pd.DataFrame]) -> None:
    saves(name, table if callable(table) else lambda: table)


def table(
    name: str, shown: pd.DataFrame, raw: pd.DataFrame | None = None, text_columns: int = 1
) -> None:
    """Shows a small table. Its download has the unrounded `raw` figures, if there are any."""
    with st.container(gap="xsmall"):
        show("table", shown, text_columns)
        save_table(name, shown if raw is None else raw)
