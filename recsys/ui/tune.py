"""The parts of the Tune page. All that it shows comes from splits of the training data."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from recsys import settings
from recsys.data.unpack import File
from recsys.errors import SonglabError
from recsys.evaluation.comparison import Contender, line_up
from recsys.evaluation.result import estimate, paired
from recsys.experiment import Validation
from recsys.methods.base import Method
from recsys.methods.popularity import Popularity
from recsys.present import charts, tables
from recsys.present.listener import Listener, worth_a_look
from recsys.ui import compare
from recsys.ui.lab import Lab
from recsys.ui.plot import chart
from recsys.ui.tab import MOST_PINS
from recsys.ui.widgets import bound, controls, remembered, show

SWEEP_POINTS = 7


class Bench:
    """The method being tuned. Its draft settings reach the other pages only when applied."""

    def __init__(self, lab: Lab) -> None:
        self.lab, self.tab = lab, lab.tab
        self.drafts: dict[str, Method] = self.tab.scratch.setdefault("drafts", {})
        self.names = [name for name, method in self.tab.settings.items() if method.params()]
        self.name = self.tab.scratch.get("tuned", "item-item")
        protocol = self.tab.protocol
        self.validation = Validation(
            lab.experiment.split.train, protocol.seed, protocol.k, lab.store
        )

    @property
    def start(self) -> Method:
        return self.tab.settings[self.name]

    @property
    def draft(self) -> Method:
        return self.drafts.get(self.name, self.start)

    @property
    def contender(self) -> Contender:
        return line_up([self.draft])[0]

    def try_out(self, method: Method) -> None:
        self.drafts[method.name] = method
        self.tab.scratch["tuned"] = method.name

    def apply(self, method: Method) -> None:
        self.tab.apply(method)
        self.drafts.pop(method.name, None)

    def ap(self, method: Method) -> np.ndarray | None:
        return self.lab.get(self.validation.ap(method))


def answer(bench: Bench) -> None:
    now, before = bench.ap(bench.draft), bench.ap(bench.start)
    sentence = f"Validating {bench.draft.label}…"
    detail = "Validation hides part of the training data. The test data plays no part on this page."
    if now is not None:
        mean, low, high = estimate(now)
        sentence = (
            f"{bench.draft.label} has a validation MAP of {mean:.4f} ({low:.4f} to {high:.4f})"
        )
        if before is not None and bench.draft != bench.start:
            change = paired(now, before)
            verdict = (
                ("clearly better" if change.estimate.mean > 0 else "clearly worse")
                if change.is_clear
                else "no clear difference"
            )
            sentence += f": {change.estimate.mean:+.4f} from the starting point, {verdict}"
        sentence += "."
    with st.container(gap="xxsmall"):
        show("lead", sentence)
        show("note", detail)


def sliders(bench: Bench) -> None:
    tab, changed = bench.tab, bench.draft != bench.start
    remembered(
        st.selectbox,
        "Method to tune",
        bench.names,
        memory=tab.scratch,
        key="tuned",
        default=bench.name,
        format_func=lambda name: tab.settings[name].label,
    )
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            "Apply",
            type="primary",
            disabled=not changed,
            help="Use these settings on every page.",
            on_click=lambda: bench.apply(bench.draft),
        )
        st.button(
            "Pin",
            help="Keep this run, to come back to or to compare.",
            on_click=lambda: _pin(bench),
        )
        st.button("Undo", disabled=not changed, on_click=lambda: bench.apply(bench.start))
    controls(lambda: bench.draft, bench.try_out, f"tune.{bench.name}")


def one_list(bench: Bench) -> None:
    lab, validation = bench.lab, bench.validation
    experiment = validation.experiment(lab.need(validation.split()))
    user = lab.tab.user
    if user is None or experiment.split.test.find_user(user) < 0:
        own, baseline = (lab.need(experiment.result(m)) for m in (bench.start, Popularity()))
        user = worth_a_look(experiment.split, own, baseline)
    listener = Listener.of(experiment.split, user)
    show("note", f"The list of listener {user}. Its hits are validation songs.")
    show("lists", [compare.column(lab, listener, bench.contender, experiment)])


def sweep(bench: Bench) -> None:
    draft, scratch = bench.draft, bench.tab.scratch
    params = {name: param for name, param in draft.params().items() if draft.applies(name)}
    name = remembered(
        st.selectbox,
        "Parameter to sweep",
        list(params),
        memory=scratch,
        key=f"swept-{bench.name}",
        default=None,
        format_func=lambda name: params[name].label,
        placeholder="Choose one",
    )
    if name is None:
        return show("note", "Tries values across a slider's range, with the others as they stand.")
    stops, rows = params[name].stops(), []
    places = np.unique(np.linspace(0, len(stops) - 1, SWEEP_POINTS).round().astype(int))
    for value in sorted({*(stops[place] for place in places), getattr(draft, name)}):
        if (ap := bench.ap(draft.with_values({name: value}))) is None:
            break
        rows.append((params[name].show(value), *estimate(ap)))
    show("note", params[name].help)
    if rows:
        curve = pd.DataFrame(rows, columns=["setting", "map", "low", "high"])
        chart("sweep", charts.sweep, curve, params[name].label, bench.contender.colour)


def _pin(bench: Bench) -> None:
    runs = bench.tab.scratch.setdefault("runs", [])
    if bench.draft not in runs:
        runs.append(bench.draft)
    bench.tab.section = "pins"


def pins(bench: Bench) -> None:
    tab = bench.tab
    runs = tab.scratch.setdefault("runs", [])
    runs += [pin for pin in tab.pins if pin not in runs]
    if not runs:
        show("note", "Pin a run to come back to it, or to put it beside the current settings.")

    def set_beside(run: Method, beside: bool) -> None:
        tab.pins = [pin for pin in tab.pins if pin != run] + [run] * beside

    def forget(run: Method) -> None:
        runs.remove(run)
        set_beside(run, False)

    for number, run in enumerate(runs):
        with st.container(border=True, gap="xsmall"):
            ap = bench.ap(run)
            figure = "validating…" if ap is None else f"validation MAP {ap.mean():.4f}"
            show("heading", f"{run.label}: {figure}", tables.settings_text(run), run.colour)
            with st.container(horizontal=True, vertical_alignment="center"):
                bound(
                    st.toggle,
                    "On Compare and Evaluate",
                    key=f"beside-{number}",
                    value=run in tab.pins,
                    on_change=partial(set_beside, run),
                    disabled=run not in tab.pins and len(tab.pins) >= MOST_PINS,
                )
                st.button(
                    "Go back to it",
                    key=f"back-{number}",
                    type="tertiary",
                    on_click=bench.try_out,
                    args=(run,),
                )
                st.button(
                    "Unpin", key=f"unpin-{number}", type="tertiary", on_click=forget, args=(run,)
                )


def settings_file(bench: Bench) -> None:
    tab = bench.tab

    def load() -> None:
        if upload := st.session_state.settings_file:
            try:
                loaded = settings.from_toml(File(upload.name, upload.getvalue()), tab.settings)
            except SonglabError as error:
                return tab.messages.append(str(error))
            for method in loaded.values():
                bench.apply(method)

    chosen = {name: tab.settings[name] for name in tab.shown} | {bench.name: bench.draft}
    text = settings.to_toml(chosen.values())
    show(
        "note",
        "The shown methods' settings, and this one as its sliders "
        "stand. The command line reads it with --settings.",
    )
    st.download_button(
        "Download settings", text, "settings.toml", icon=":material/download:", on_click="ignore"
    )
    st.file_uploader(
        "Apply a settings file", type="toml", max_upload_size=1, key="settings_file", on_change=load
    )
