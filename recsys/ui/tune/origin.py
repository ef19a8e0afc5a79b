"""Tells settings that were chosen on Tune from those set by hand, in sight of the test figures."""

from recsys.methods.method import PRESETS, Method
from recsys.present.findings import is_exploratory
from recsys.ui.state import TuneState
from recsys.ui.tab import Tab


def is_tuned(tab: Tab, method: Method) -> bool:
    """Tells whether settings were reached on validation, with no value left as set by hand."""
    state, study = tab.state(TuneState), tab.study
    search, start = state.search, study.settings[method.name]
    if search and search.trials and method == search.trials.best.method and method != search.start:
        return True
    if method in tab.view.runs:
        return method in state.tuned_pins or method in study.tuned
    if not is_exploratory([start], study.tuned):
        return True
    unmoved = method.params().keys() - method.changes_from(start).keys()
    return any(unmoved.isdisjoint(method.changes_from(method.preset(own))) for own in PRESETS)
