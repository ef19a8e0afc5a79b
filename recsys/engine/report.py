"""Computing everything that a report shows. `present/report.py` lays it out."""

from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from recsys.engine import series
from recsys.engine.decision import Decision, decide
from recsys.engine.evaluation import Evaluation
from recsys.engine.scoring import checks_of
from recsys.errors import SonglabError
from recsys.evaluation.checks import Checks
from recsys.evaluation.contenders import with_baseline
from recsys.evaluation.listener import Listener, Served, require_known
from recsys.evaluation.scoring import Scoring
from recsys.ranking.rules import NO_RULES
from recsys.runtime.tasks import Work
from recsys.study.command import to_command
from recsys.study.study import Study

EXAMPLES = 3
LIST_LENGTH = 10
SCORING_SHARE = 0.7
"""The share of the progress that scoring takes. The score checks take the rest."""


@dataclass(frozen=True)
class Example:
    """A listener whom the report shows, and what each contender serves them."""

    listener: Listener
    winner: str | None
    """The method whose best case this is; empty for a typical one, None for the author's choice."""
    served: list[Served]


@dataclass(frozen=True)
class ReportContent:
    evaluation: Evaluation
    """The methods' results, always with popularity among them."""
    brief: Study
    """The Study that has the report's title, note and sections."""
    checks: list[Checks] | str
    """Each contender's score checks, or the reason why there are none."""
    examples: list[Example]
    windows: pd.DataFrame | None
    """The backtest, if the Study asks for one."""
    decision: Decision
    ruled: Evaluation
    """The chosen method under the rules or, if there are none, under those for shipping."""
    free: Evaluation
    """The chosen method without rules. Like `ruled`, it is on a sample if listeners are many."""
    command: str
    """The command line that writes this report, or empty text if there is none."""


def report_content(
    work: Work, scoring: Scoring, lineup: series.Lineup, brief: Study, study: Study | None
) -> ReportContent:
    """Scores the methods and gathers the rest. `study` is the one that names their data."""
    lineup = with_baseline(lineup)
    for user in brief.examples:
        require_known(scoring.split, user)
    results = series.results_of(work.stage(0, SCORING_SHARE), scoring, lineup)
    evaluation = Evaluation(scoring, lineup, results, work.store, study)
    checks: list[Checks] | str = []
    if "scores" in brief.sections:
        try:
            tasks = [checks_of(scoring, contender.method) for contender in lineup]
            checks = work.stage(SCORING_SHARE, 1).run_all(tasks)
        except SonglabError as error:
            checks = str(error)
    command = ""
    if study:
        with suppress(SonglabError):  # A method from a notebook has no spelling.
            command = f"{_command(replace(brief, resting=()))} -o report.html"
    chosen = _examples(evaluation, brief) if "listeners" in brief.sections else []
    windows = None
    if brief.windows > 1:
        windows = work.run(series.backtest(scoring, lineup, brief.windows))
    decision = decide(evaluation, windows)
    alone = [decision.evaluation.contender(decision.choice)]
    ruled, free = (
        Evaluation.run(work.store, replace(scoring.quick(), rules=rules), alone)
        for rules in (scoring.rules or NO_RULES.for_shipping(), NO_RULES)
    )
    return ReportContent(evaluation, brief, checks, chosen, windows, decision, ruled, free, command)


def _command(study: Study) -> str:
    if study.identify == "yes":
        return to_command(study)
    return to_command(replace(study, examples=()), folders=False)


def _examples(evaluation: Evaluation, brief: Study) -> list[Example]:
    winners: dict[str | int, str | None] = dict.fromkeys(brief.examples)
    if not winners:
        leaders = evaluation.ranking()[:2]
        found = evaluation.examples(leaders[0], leaders[-1], n=EXAMPLES)
        one_of_each, more_typical = found.groupby("winner").head(1), found[found["winner"] == ""]
        found = pd.concat([one_of_each, more_typical]).drop_duplicates("user").head(EXAMPLES)
        winners = dict(zip(found["user"], found["winner"], strict=True))
    models, chosen = [evaluation.model(name) for name in evaluation.results], []
    for user, winner in winners.items():
        listener = Listener.of(evaluation.split, user)
        served = [listener.served_by(model, LIST_LENGTH, evaluation.k) for model in models]
        chosen.append(Example(listener, winner, served))
    return chosen
