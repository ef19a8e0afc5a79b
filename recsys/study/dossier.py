"""Everything that a report shows, computed. `present/report.py` lays it out."""

from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from recsys.errors import SonglabError
from recsys.evaluation import examples
from recsys.evaluation.checks import Checks
from recsys.evaluation.comparison import with_baseline
from recsys.evaluation.decision import Decision, decide
from recsys.evaluation.listener import Listener, Served, require_known
from recsys.ranking.rules import NO_RULES
from recsys.runtime.progress import Progress, silent, stage
from recsys.runtime.tasks import run_all
from recsys.study.command import to_command
from recsys.study.evaluation import Evaluation
from recsys.study.study import Study

LIST_LENGTH = 10
SCORING_SHARE = 0.7
"""Of the progress. The score checks take the rest."""


@dataclass(frozen=True)
class Example:
    listener: Listener
    winner: str | None
    """The method whose best case this is; empty for a typical one, None for the author's choice."""
    served: list[Served]
    """By each contender."""


@dataclass(frozen=True)
class Dossier:
    evaluation: Evaluation
    """With a baseline, since the finding is stated against it."""
    brief: Study
    """For its title, note and sections."""
    checks: list[Checks] | str
    """Per contender, or why there are none."""
    examples: list[Example]
    windows: pd.DataFrame | None
    """The backtest, if the Study asks for one."""
    decision: Decision
    ruled: Evaluation
    free: Evaluation
    """The chosen method with rules and without. If there are none, `ruled` tries some.

    Where the listeners are many, both are on a sample.
    """
    command: str
    """That writes this report, if there is one."""


def compile_dossier(evaluation: Evaluation, brief: Study, progress: Progress = silent) -> Dossier:
    """`evaluation` needs no results yet."""
    experiment, contenders = evaluation.experiment, with_baseline(evaluation.contenders)
    for user in brief.examples:
        require_known(experiment.split, user)
    results = experiment.results(contenders, stage(progress, 0, SCORING_SHARE))
    evaluation = replace(evaluation, contenders=contenders, results=results, lesser_ks=())
    checks: list[Checks] | str = []
    if "scores" in brief.sections:
        try:
            tasks = [experiment.checks(contender.method) for contender in contenders]
            checks = run_all(tasks, stage(progress, SCORING_SHARE, 1))
        except SonglabError as error:
            checks = str(error)
    command = ""
    if evaluation.study:
        with suppress(SonglabError):  # A method from a notebook has no spelling.
            command = f"{_command(replace(brief, k=evaluation.k, resting=()))} -o report.html"
    chosen = _examples(evaluation, brief) if "listeners" in brief.sections else []
    windows = None
    if brief.windows > 1:
        windows = experiment.backtests(contenders, brief.windows)
    decision = decide(evaluation, windows)
    choice = decision.comparison.contender(decision.choice)
    alone = replace(evaluation, contenders=[choice], experiment=experiment.estimate)
    ruled = alone.with_rules(experiment.rules or NO_RULES.for_shipping())
    free = alone.with_rules(NO_RULES)
    return Dossier(evaluation, brief, checks, chosen, windows, decision, ruled, free, command)


def _command(study: Study) -> str:
    if study.identify == "yes":
        return to_command(study)
    return to_command(replace(study, examples=()), folders=False)


def _examples(evaluation: Evaluation, brief: Study) -> list[Example]:
    winners: dict[str | int, str | None] = dict.fromkeys(brief.examples)
    if not winners:
        found = examples.for_report(evaluation)
        winners = dict(zip(found["user"], found["winner"], strict=True))
    models, chosen = [evaluation.model(name) for name in evaluation.results], []
    for user, winner in winners.items():
        listener = Listener.of(evaluation.split, user)
        served = [listener.served_by(model, LIST_LENGTH, evaluation.k) for model in models]
        chosen.append(Example(listener, winner, served))
    return chosen
