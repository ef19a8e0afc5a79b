"""A tab's choices to URL parameters, and back."""

from collections.abc import Mapping
from dataclasses import replace

from recsys.data import folder
from recsys.errors import SonglabError
from recsys.methods.base import Method
from recsys.methods.registry import method_named
from recsys.params import Configurable
from recsys.settings import Protocol, assign
from recsys.ui.tab import FILE_ROLES, MOST_PINS, DataChoice, Display, Tab


def to_url(tab: Tab) -> dict[str, str]:
    """All that differs from the defaults, or from what the app was started with."""
    url = {"data": tab.data.origin, **tab.data.files}
    if tab.data.origin != "upload":  # Nothing from an upload leaves its tab.
        url |= {f"column.{role}": name for role, name in tab.data.columns.items()}
        url |= {"user": tab.user} if tab.user else {}
    if tab.section:
        url["view"] = tab.section
    if tab.shown != list(tab.launch.shown):
        url["methods"] = ",".join(tab.shown) or "none"
    if tab.score_all:
        url["score"] = "all"
    url |= _changes(tab.display, Display()) | _changes(tab.protocol, tab.launch.protocol)
    for name, method in tab.settings.items():
        url |= _changes(method, tab.launch.settings[name])
    for number, pin in enumerate(tab.pins, start=1):
        url[f"pin{number}"] = ",".join([pin.name, *(f"{n}:{v}" for n, v in pin.values().items())])
    return url


def _changes(chosen: Configurable, start: Configurable) -> dict[str, str]:
    changes = chosen.changes_from(start) | chosen.changes_from(type(chosen)())
    return {chosen.path(name): str(value) for name, value in changes.items()}


def from_url(tab: Tab, url: Mapping[str, str]) -> None:
    """Take over what makes sense, and say what does not."""
    for key, value in url.items():
        try:
            _restore(tab, key, value, url)
        except SonglabError as error:
            tab.messages.append(f"Part of the link was ignored. {str(error)[:300]}")
    columns = {k.removeprefix("column."): v for k, v in url.items() if k.startswith("column.")}
    tab.data = replace(tab.data, columns=columns)


def _restore(tab: Tab, key: str, value: str, url: Mapping[str, str]) -> None:
    if key == "data":
        tab.data = _data(value, url) if value != "given" else tab.data
    elif key == "user":
        tab.user = value or None
    elif key == "view":
        tab.section = value
    elif key == "score":
        tab.score_all = value == "all"
    elif key == "methods":
        names = [] if value == "none" else value.split(",")
        tab.shown = list(dict.fromkeys(method_named(name).name for name in names))
    elif key in Display.params():
        tab.display = tab.display.with_values({key: value})
    elif key in Protocol.params():
        chosen, deepest = tab.protocol.with_values({key: value}), Protocol.params()["k"].stops()[-1]
        if chosen.k > max(int(deepest), tab.launch.protocol.k):
            raise SonglabError(f"In the app, k goes up to {deepest}.")
        tab.protocol = chosen
    elif key.startswith("pin") and key[3:].isdecimal() and len(tab.pins) < MOST_PINS:
        tab.pins.append(_pin(value))
    elif "." in key and not key.startswith("column."):
        tab.settings |= assign(tab.settings, [f"{key}={value}"])


def _pin(text: str) -> Method:
    name, *values = text.split(",")
    return method_named(name)().with_values(dict(value.partition(":")[::2] for value in values))


def _data(origin: str, url: Mapping[str, str]) -> DataChoice:
    if origin == "upload":
        raise SonglabError("It was made on uploaded data, which stays in its own browser tab.")
    if origin == "demo":
        return DataChoice("demo")
    files = {role: url[role] for role in FILE_ROLES if role in url}
    if origin != "folder" or "plays" not in files or set(files.values()) - set(folder.listing()):
        raise SonglabError("Its data is not in the data folder.")
    return DataChoice("folder", files)
