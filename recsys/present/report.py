"""The stakeholder report: one HTML file with no scripts and nothing to fetch."""

import html
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recsys import __version__
from recsys.data.uses import USES
from recsys.engine.evaluation import Evaluation
from recsys.engine.report import LIST_LENGTH, Example, ReportContent, report_content
from recsys.engine.series import Lineup
from recsys.errors import expect
from recsys.evaluation.metrics import heading
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion
from recsys.evaluation.verdict import Verdict
from recsys.formats.demo import NOTE
from recsys.formats.tables.text import BEFORE_NAMES
from recsys.present import (
    advice,
    breakdowns,
    charts,
    findings,
    gaps,
    grounds,
    listener,
    markup,
    report_segments,
    rules,
    tables,
    time_charts,
)
from recsys.present.charts import picture
from recsys.runtime.atomic import replacing
from recsys.runtime.tasks import Work, task
from recsys.splits.at_random import FLATTERS
from recsys.study import sources, versions
from recsys.study.portable import without_folders
from recsys.study.study import Study
from recsys.words import count

NOTABLE_SHARE = 0.01
PLAYED_SHOWN = 12
COLUMNS = ("95% interval", "MAP", "Hit in top 10", "Recall", "Coverage", "Novelty")
TERMS = (
    "Held-out",
    "AP",
    "MAP",
    "95% interval",
    "Simple methods",
    "Recall",
    "Coverage",
    "Novelty",
    "Fill",
)
CHECK_TERMS = ("Held-out wins", "Pearson", "Kendall")


@dataclass(frozen=True, repr=False)
class Report:
    """A report's `html`. A notebook shows it.

    >>> recsys.report(recsys.evaluate(split, [recsys.ItemItem()]), sections=[]).save("report.html")
    """

    title: str
    html: str

    def __repr__(self) -> str:
        return f"<Report: {self.title}>"

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox width="100%" height="700" srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it as one file."""
        expect(path, str | os.PathLike, "path", "a file's path")
        with replacing(Path(path).expanduser()) as stream:
            stream.write(self.html.encode(errors="replace"))


def report(
    evaluation: Evaluation,
    *,
    title: str | None = None,
    note: str | None = None,
    sections: Sequence[str] | None = None,
    examples: Sequence[str | int] | None = None,
    identify: bool | None = None,
) -> Report:
    """The report on an evaluation. What is not given comes from its Study, if it has one.

    sections: Some of accuracy, listeners, segments and scores.
    examples: The ids of the listeners to show. By default, it chooses three.
    identify: Whether to show their ids, and the folders of the files. By default, it does not.

    >>> recsys.report(recsys.evaluate(split, [recsys.ItemItem()]), title="Spring", sections=[])
    <Report: Spring>
    """
    expect(evaluation, Evaluation, "evaluation", "a result of recsys.evaluate")
    given = {"title": title, "note": note, "sections": sections, "examples": examples}
    if identify is not None:
        expect(identify, bool, "identify", "True or False")
        given["identify"] = "yes" if identify else "no"
    chosen = {name: value for name, value in given.items() if value is not None}
    brief = (evaluation.study or Study()).with_values(chosen)
    making = reporting(
        evaluation.scoring, evaluation.contenders, brief, evaluation.study, evaluation.criteria
    )
    return Report(brief.title, evaluation.store.run(making))


@task("Making the report")
def reporting(
    work: Work,
    scoring: Scoring,
    lineup: Lineup,
    brief: Study,
    study: Study | None,
    criteria: tuple[Criterion, ...] = (),
) -> str:
    """Gives the report as HTML. `brief` has its text, and `study` names its data."""
    return _render(report_content(work, scoring, lineup, brief, study, criteria))


def _render(content: ReportContent) -> str:
    evaluation, split, verdict = content.field, content.field.split, content.verdict
    sections = {
        "accuracy": _accuracy,
        "scores": _scores,
        "segments": report_segments.section,
        "listeners": _listeners,
    }
    methods = [contender.method for contender in evaluation.contenders]
    scored = count(len(evaluation.users), split.whole.noun)
    subtitle = f"{count(len(methods), 'method')} compared on {scored}"
    if evaluation.study:
        subtitle += f" of {sources.title_of(evaluation.study)}"
    parts: dict[str, Any] = {name: sections[name](content) for name in content.brief.sections}
    metric = heading(verdict.metric)
    terms = [*TERMS, metric, *(CHECK_TERMS if "scores" in content.brief.sections else ())]
    if "listeners" in content.brief.sections:
        terms += list(parts["listeners"]["variety"].columns[1:])
    return markup.document(
        "report.html",
        brief=content.brief,
        style=markup.source("parts.css") + markup.source("report.css"),
        made_up=NOTE if evaluation.split.train.made_up else "",
        subtitle=subtitle,
        advice=advice.headline(verdict),
        why=" ".join(advice.why(verdict)),
        grounds=_grounds(content),
        measure=findings.measure(evaluation.scoring),
        how_split=" ".join([findings.how_split(split), *(n for n in split.notes if n == FLATTERS)]),
        exploratory=findings.EXPLORATORY
        if findings.is_exploratory(methods, content.brief.tuned)
        else "",
        facts=_facts(evaluation),
        command=content.command,
        how_to_run=_how_to_run(content.brief) if content.command else "",
        terms=list(dict.fromkeys(terms)),
        **parts,
    )


def _how_to_run(study: Study) -> str:
    """Says how to lay out the files for a command that leaves out folders and IDs."""
    if study.identify == "yes":
        return ""
    shared, sentences = without_folders(study), []
    if paths := list(dict.fromkeys(sources.files_of(shared))):
        sentences.append("Copy the files that it names into one folder, and run it there.")
    if nested := [path for path in paths if "/" in path.removeprefix("./")]:
        sentences.append(f"Files of one name go into subfolders: {', '.join(nested)}.")
    if len(shared.guidance.answers) < len(study.guidance.answers):
        sentences.append("Answers that name a private folder are left out, and may be asked for.")
    if study.examples:
        sentences.append("Listeners are given by aliases, which mean nothing without the data.")
    return " ".join(sentences)


def _grounds(content: ReportContent) -> list[tuple[str, str]]:
    verdict, field = content.verdict, content.field
    if verdict.method is None or not verdict.mean(verdict.leader):
        return []
    is_outside = verdict.field[verdict.method].is_outside
    rows = {
        "The gain": f"{grounds.gain(verdict)} {grounds.top_lists(verdict, field.split)}",
        "For whom it fails": breakdowns.weak_spots(verdict, field),
        "Bear in mind": " ".join(grounds.cautions(verdict, field.split.train)),
        "What rules cost": _rules(content),
        "The cost to run": ""
        if is_outside
        else grounds.running_cost(field.results[verdict.method]),
        "A live test": f"{grounds.LIMITS} {grounds.live_test(verdict)}",
    }
    return [(name, text) for name, text in rows.items() if text]


def _rules(content: ReportContent) -> str:
    found, are_set = content.rule_cost, bool(content.field.rules)
    idle = content.field.rules.notes()
    none = " ".join(["No rule is in force.", *idle]) if idle else "No rules were set."
    if not (are_set or content.field.split.train.catalogue.is_grouped_by_artist):
        return none
    cost = rules.cost(found.ruled, found.free, content.verdict.subject, would=not are_set)
    sample = rules.on_sample(len(found.ruled.users), found.listeners)
    if are_set:
        return " ".join([cost, sample, "All figures here are with the rules.", *idle])
    crowded = f"Of its top 20s, {found.free.variety()['crowded_share'][0]:.0%}"
    return f"{none} {crowded} have more than two songs by one artist. {cost} {sample}"


def _accuracy(content: ReportContent) -> dict[str, Any]:
    field, verdict = content.field, content.verdict
    title, about = field.scoring.title, []
    if (unreachable := field.split.questions.unreachable) >= NOTABLE_SHARE:
        about.append(
            f"Nobody played {gaps.percent(unreachable)} of the hidden songs in the data that the "
            "methods saw, so none that learns from plays can find those."
        )
    backtest = None
    if verdict.windows:
        table = time_charts.backtest_table(verdict.windows)
        lines = time_charts.backtest(table, field.contenders, title)
        backtest = picture(lines, advice.at_cuts(verdict))
    bars = charts.metric_bars(field.means(), field.contenders, title)
    columns = dict.fromkeys(["Method", heading(verdict.metric), *COLUMNS])
    return {
        "about": " ".join([*about, findings.overlap_explained(verdict)]),
        "backtest": backtest,
        "chart": picture(bars, f"{title} per method, with 95% intervals"),
        "table": tables.metrics(field, field.summary())[list(columns)],
        "caveats": [f"{label}: {caveat}" for label, caveat in field.caveats().items()],
    }


def _scores(content: ReportContent) -> dict[str, Any]:
    if isinstance(content.checks, str):
        return {"about": content.checks, "charts": [], "table": None}
    pictures, chances = [], {}
    for contender, checks in zip(content.evaluation.contenders, content.checks, strict=True):
        chart = charts.score_histogram(*checks.histogram, contender.colour)
        pictures.append(
            (contender, picture(chart, contender.label, 400), tables.zero_scores(checks))
        )
        chances[contender.label] = checks.summary["win_chance"]
    about = " Random songs are mostly obscure, so even popularity can pass this check."
    if content.field.split.rule.use == "releases":
        about = " Each is set beside a random new release."
    about = f"{about} {findings.checked(content.checks[0])}"
    table = tables.score_checks(dict(zip(chances, content.checks, strict=True)))
    return {
        "about": findings.separation(chances, matched=False) + about,
        "charts": pictures,
        "table": table,
    }


def _listeners(content: ReportContent) -> dict[str, Any]:
    evaluation, examples = content.evaluation, []
    for number, example in enumerate(content.examples, start=1):
        name = example.listener.id if content.brief.identify == "yes" else str(number)
        played = listener.played(example.listener, PLAYED_SHOWN)
        more = example.listener.history.plays.nnz - len(played)
        columns = [
            listener.column(c, served, evaluation.results[c.name].caveat)
            for c, served in zip(evaluation.contenders, example.served, strict=True)
        ]
        examples.append((name, _why(example, content.verdict), played, more, columns))
    noun = evaluation.split.whole.noun
    really = "is really in the playlist" if noun == "playlist" else "the listener really played"
    about = f"Each method's top {LIST_LENGTH}. A hit is a hidden song that {really}."
    variety = tables.variety(evaluation, evaluation.variety())
    return {"about": about, "examples": examples, "variety": variety, "noun": noun}


def _why(example: Example, verdict: Verdict) -> str:
    if example.winner is None:
        return "Chosen by the author."
    if not example.winner:
        return "A typical case: their result, averaged over the methods, is the middle one."
    loser = verdict.rival if example.winner == verdict.subject else verdict.subject
    pair = f"{verdict.label(example.winner)} beats {verdict.label(loser)}"
    return f"An extreme case: here {pair} by the most."


def _without_ids(note: str) -> str:
    """Takes out of a note what may be a listener's ID: decoded names, and partitions' values."""
    return re.sub(r"=[^/=]*/", "=…/", note.partition(BEFORE_NAMES)[0])


def _facts(evaluation: Evaluation) -> list[tuple[str, str]]:
    split, study = evaluation.split, evaluation.study
    data, splitter = split.whole, split.rule
    size = "{users:,} {noun}s, {songs:,} songs, {rows:,} {noun}-song pairs.".format(
        noun=data.noun, **data.summary()
    )
    if study:
        size = f"{sources.title_of(study)}: {size}"
    if splitter.given:
        how = findings.how_split(split)
    elif split.has_test_file:
        test = versions.name_of(study.test) if study and study.test else "separate test data"
        how = f"Scored against {test}."
    elif split.cut is not None:
        how = f"By time, cut at {split.cut_in_words}."
    else:
        of_what = "all rows" if splitter.by == "row" else "each listener's songs"
        whole = {"releases": "the songs", "given": f"the {data.noun}s", "all": "all plays"}
        how = f"{splitter.share:.0%} of {whole.get(splitter.use, of_what)} hidden at random."
    seed = f"Seed {evaluation.scoring.seed}"
    if splitter.seed != evaluation.scoring.seed and split.is_random:
        seed += f" for the fits, and {splitter.seed} for the split"
    scored = (
        f"{seed}. Lists are scored down to place {evaluation.k}, for "
        f"{findings.who_is_scored(evaluation)}"
    )
    settings = [
        (c.label, tables.settings_text(c.method) or c.method.idea) for c in evaluation.contenders
    ]
    return [
        ("Data", " ".join([size, *map(_without_ids, data.notes)])),
        ("What the lists are for", f"{USES[splitter.use].label}. {USES[splitter.use].about}"),
        ("Split", " ".join([how, *split.notes, scored])),
        *settings,
        ("Version", f"Songlab {__version__}"),
    ]
