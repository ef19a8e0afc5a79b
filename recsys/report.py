"""The stakeholder report: one HTML file with no scripts and nothing to fetch."""

import base64
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from recsys import __version__
from recsys.data.demo import NOTE
from recsys.data.unpack import File
from recsys.errors import SonglabError
from recsys.evaluation import segments
from recsys.evaluation.comparison import Comparison, line_up
from recsys.experiment import Experiment
from recsys.methods.base import Method
from recsys.methods.given_lists import GivenLists
from recsys.methods.popularity import Popularity
from recsys.present import charts, findings, markup, tables
from recsys.present.listener import Listener
from recsys.settings import Protocol
from recsys.sources import Loaded, Sources
from recsys.work import Progress, silent, stage

SECTIONS = {
    "accuracy": "Which method wins",
    "scores": "Score distributions",
    "segments": "Better for whom",
    "listeners": "Example listeners",
}
LIST_LENGTH = 10
COLUMNS = ["Method", "MAP", "95% interval", "Hit in top 10", "Recall", "Coverage", "Novelty"]
TERMS = ("Held-out", "AP", "MAP", "95% interval", "Recall", "Coverage", "Novelty", "Fill")


@dataclass(frozen=True)
class Brief:
    """What the author chooses."""

    title: str = "Which recommender wins?"
    note: str = ""
    sections: tuple[str, ...] = tuple(SECTIONS)
    users: tuple[str, ...] = ()


@dataclass(frozen=True)
class Study:
    """Everything that a report's figures follow from."""

    sources: Sources
    loaded: Loaded
    protocol: Protocol
    experiment: Experiment
    methods: Sequence[Method]
    plugins: Sequence[Path] = ()


def with_baseline(methods: Sequence[Method]) -> list[Method]:
    """The finding is stated against the charts, so a report always has them."""
    has_charts = any(type(method) is Popularity for method in methods)
    return list(methods) if has_charts else [Popularity(), *methods]


def render(study: Study, brief: Brief, progress: Progress = silent) -> str:
    experiment, methods = study.experiment, with_baseline(study.methods)
    train, test = experiment.split.train, experiment.split.test
    for user in brief.users:
        if test.find_user(user) < 0:
            train.user_index(user)
    comparison = experiment.compare(line_up(methods), stage(progress, 0, 0.7))
    builders = {
        "accuracy": lambda: _accuracy(experiment, comparison),
        "scores": lambda: _scores(experiment, comparison, stage(progress, 0.7, 0.9)),
        "segments": lambda: _segments(comparison),
        "listeners": lambda: _listeners(experiment, comparison, brief.users),
    }
    scored = findings.count(len(comparison.users), "listener")
    return markup.document(
        "report.html",
        brief=brief,
        style=markup.stylesheet("parts.css") + markup.stylesheet("report.css"),
        made_up=NOTE if train.made_up else "",
        subtitle=(
            f"{findings.count(len(methods), 'method')} compared "
            f"on {scored} of {study.sources.title}"
        ),
        headline=findings.headline(comparison),
        verdict=findings.verdict(comparison),
        exploratory=findings.EXPLORATORY if findings.is_exploratory(methods) else "",
        facts=_facts(study, comparison),
        command=command(study, brief),
        terms=TERMS,
        **{section: builders[section]() for section in brief.sections},
    )


def _picture(chart: charts.Chart, about: str, width: int = 820) -> dict[str, str]:
    """As an image, an SVG can neither run nor fetch anything, nor clash with another's ids."""
    svg = base64.b64encode(charts.image(charts.spec(chart), "svg", width)).decode()
    return {"uri": f"data:image/svg+xml;base64,{svg}", "about": about}


def _accuracy(experiment: Experiment, comparison: Comparison) -> dict[str, Any]:
    chart = charts.map_bars(comparison.maps(), comparison.contenders, comparison.k)
    caveats = {c.label: experiment.model(c.method).caveat for c in comparison.contenders}
    return {
        "about": "MAP rises as more of the hidden songs stand near the top of a method's lists. "
        f"It cannot reach 1 here: nobody played {experiment.split.unreachable:.0%} of the hidden "
        "songs in the data that the methods saw."
        if experiment.split.unreachable
        else findings.GLOSSARY["MAP"],
        "chart": _picture(chart, "MAP per method, with 95% intervals"),
        "table": tables.metrics(comparison, comparison.summary())[COLUMNS],
        "caveats": [f"{label}: {caveat}" for label, caveat in caveats.items() if caveat],
    }


def _scores(experiment: Experiment, comparison: Comparison, progress: Progress) -> dict[str, Any]:
    lineup = comparison.contenders
    try:
        checks = [experiment.checks(c.method).run(progress) for c in lineup]
    except SonglabError as error:
        return {"about": str(error), "charts": []}
    pictures = [
        (
            c,
            _picture(charts.score_histogram(*own.histogram, c.colour), c.label, 400),
            tables.zero_scores(own),
        )
        for c, own in zip(lineup, checks, strict=True)
    ]
    chances = {c.label: own.summary["win_chance"] for c, own in zip(lineup, checks, strict=True)}
    about = " Random songs are mostly obscure, so even the charts pass this check."
    return {"about": findings.separation(chances, matched=False) + about, "charts": pictures}


def _segments(comparison: Comparison) -> list[dict[str, str]]:
    lineup, k = comparison.contenders, comparison.k
    return [
        _picture(
            charts.by_history(segments.by_history(comparison), lineup, k),
            "Accuracy for listeners with short and with long histories. Lines are 95% intervals.",
        ),
        _picture(
            charts.by_popularity(segments.by_popularity(comparison), lineup, k),
            "How many of the hidden songs each method finds, from obscure songs to hits.",
        ),
    ]


def _listeners(
    experiment: Experiment, comparison: Comparison, users: Sequence[str]
) -> dict[str, Any]:
    chosen = dict.fromkeys(users, "Chosen by the author.") or _examples(comparison)
    models = [(c, experiment.model(c.method)) for c in comparison.contenders]
    examples = []
    for user, why in chosen.items():
        listener = Listener.of(experiment.split, user)
        played = listener.played(12)
        columns = [listener.column(c, model, LIST_LENGTH, comparison.k) for c, model in models]
        examples.append((user, why, played, listener.history.plays.nnz - len(played), columns))
    about = (
        f"Each method's top {LIST_LENGTH}. A hit is a hidden song that the listener really played."
    )
    return {"about": about, "examples": examples}


def _examples(comparison: Comparison) -> dict[str, str]:
    """A typical listener, the leader's best case, and its worst."""
    best, *others = comparison.ranking()
    everyone = np.ones(len(comparison.users), dtype=bool)
    typical = segments.typical(comparison, everyone, 3)
    why_typical = "A typical case: their result, averaged over the methods, is the middle one."
    picks = {int(typical[0]): why_typical}
    for winner, loser in [(best, others[0]), (others[0], best)] if others else []:
        for place in segments.best_cases(comparison, winner, loser, everyone, 1):
            pair = f"{comparison.label(winner)} beats {comparison.label(loser)}"
            picks.setdefault(int(place), f"An extreme case: here {pair} by the most.")
    for place in typical[1:]:
        if len(picks) < 3:
            picks.setdefault(int(place), why_typical)
    ids = comparison.split.test.users[comparison.users[list(picks)]]
    return dict(zip(ids, picks.values(), strict=True))


def _facts(study: Study, comparison: Comparison) -> list[tuple[str, str]]:
    data, protocol, split = study.loaded.data, study.protocol, comparison.split
    size = "{users:,} listeners, {songs:,} songs, {rows:,} listener-song pairs.".format(
        **data.summary()
    )
    if study.sources.test:
        how = f"Scored against {study.sources.test.name}."
    else:
        of_what = "each listener's songs" if protocol.split_by == "user" else "all rows"
        how = f"{protocol.holdout:.0%} of {of_what} hidden at random."
    scored = (
        f"Seed {protocol.seed}. Lists are scored down to place {protocol.k}, for "
        f"{len(comparison.users):,} of the {len(split.test.users):,} listeners with a hidden song."
    )
    return [
        ("Data", " ".join([f"{study.sources.title}: {size}", *data.notes])),
        ("Split", " ".join([how, *split.notes, scored])),
        *(
            (c.label, tables.settings_text(c.method) or c.method.idea)
            for c in comparison.contenders
        ),
        ("Version", f"Songlab {__version__}"),
    ]


def command(study: Study, brief: Brief) -> str:
    """The command line that writes this report."""
    sources, usual = study.sources, Brief()
    options: list[tuple[str, object]] = []
    for flag, file in (("songs", sources.songs), ("test", sources.test)):
        options += [(flag, file if isinstance(file, Path) else file.name)] if file else []
    options += [("column", f"{role}={name}") for role, name in sources.columns.items()]
    for name, value in study.protocol.changes_from(Protocol()).items():
        if not (sources.test and name in ("holdout", "split_by")):
            options.append((name.replace("_", "-"), value))
    options += [("sample", study.experiment.sample)] if study.experiment.sample else []
    options += [("plugin", path) for path in study.plugins]
    for method in study.methods:
        if isinstance(method, GivenLists):
            options.append(("lists", method.file))
            continue
        changes = method.changes_from(type(method)())
        options.append(("method", method.name))
        options += [("set", f"{method.path(name)}={value}") for name, value in changes.items()]
    options += [
        (n, getattr(brief, n)) for n in ("title", "note") if getattr(brief, n) != getattr(usual, n)
    ]
    if brief.sections != usual.sections:
        options += [("section", section) for section in brief.sections or ["none"]]
    options += [("user", user) for user in brief.users]
    words = [
        "songlab",
        "report",
        "--demo" if sources.plays is None else _as_argument(sources.plays),
    ]
    for flag, setting in options:
        text = str(setting)
        words += [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
    return shlex.join([*words, "-o", "report.html"])


def _as_argument(file: Path | File) -> str:
    text = str(file if isinstance(file, Path) else file.name)
    return f"./{text}" if text.startswith("-") else text
