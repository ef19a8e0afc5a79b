"""Computing everything that a report shows. `present/report.py` lays it out."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from recsys.dataset import Split
from recsys.engine import series
from recsys.engine.aliases import aliases_of, listeners_named
from recsys.engine.evaluation import Evaluation
from recsys.engine.scoring import checks_of
from recsys.errors import SonglabError
from recsys.evaluation.checks import Checks
from recsys.evaluation.contenders import with_yardsticks
from recsys.evaluation.listener import Listener, Served
from recsys.evaluation.scoring import Scoring
from recsys.evaluation.segments import Criterion
from recsys.evaluation.verdict import Verdict
from recsys.ranking.rules import Rules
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
class RuleCost:
    """What some rules do to one method. With many listeners, it is measured on a sample."""

    ruled: Evaluation
    free: Evaluation
    listeners: int
    """How many listeners all other figures are about."""

    @classmethod
    def of(cls, evaluation: Evaluation, name: str, rules: Rules) -> Self:
        scoring, alone = evaluation.scoring.quick(), [evaluation.contender(name)]
        ruled, free = (
            Evaluation.run(evaluation.store, replace(scoring, rules=own), alone)
            for own in (rules, rules.lifted())
        )
        return cls(ruled, free, len(evaluation.users))


@dataclass(frozen=True)
class ReportContent:
    field: Evaluation
    """The results of all that took part."""
    verdict: Verdict
    evaluation: Evaluation
    """The results that are shown in detail: of the chosen methods, and those the advice names."""
    brief: Study
    """The Study that has the report's title, note and sections."""
    checks: list[Checks] | str
    """Each shown contender's score checks, or the reason why there are none."""
    examples: list[Example]
    rule_cost: RuleCost
    """What the rules cost the advised method or, if there are none, those for shipping would."""
    command: str
    """The command line that writes this report, or empty text if there is none."""


def report_content(
    work: Work,
    scoring: Scoring,
    lineup: series.Lineup,
    brief: Study,
    study: Study | None,
    criteria: tuple[Criterion, ...] = (),
) -> ReportContent:
    """Scores the methods and gathers the rest. `study` is the one that names their data."""
    brief = replace(brief, examples=listeners_named(scoring.split, brief.examples))
    series.require_lists(lineup, scoring.split, brief.windows)
    everybody = with_yardsticks(lineup, scoring.split.train)
    results = series.results_of(work.stage(0, SCORING_SHARE), scoring, everybody)
    field = Evaluation(scoring, everybody, results, work.store, study, criteria=criteria)
    cuts = brief.windows
    verdict = field.verdict(work.run(series.backtest(scoring, everybody, cuts)) if cuts > 1 else ())
    evaluation = field.only(verdict.shortlist(lineup))
    checks: list[Checks] | str = []
    if "scores" in brief.sections:
        try:
            tasks = [checks_of(scoring, contender.method) for contender in evaluation.contenders]
            checks = work.stage(SCORING_SHARE, 1).run_all(tasks)
        except SonglabError as error:
            checks = str(error)
    command = ""
    if study:
        with suppress(SonglabError):  # A method from a notebook has no spelling.
            command = f"{_command(brief, scoring.split)} -o report.html"
    examples = _examples(evaluation, verdict, brief) if "listeners" in brief.sections else []
    cost = RuleCost.of(field, verdict.subject, scoring.rules or scoring.rules.for_shipping())
    return ReportContent(field, verdict, evaluation, brief, checks, examples, cost, command)


def _command(study: Study, split: Split) -> str:
    """Spells the command. Of the methods that are not compared, only a baseline matters."""
    baseline = [method for method in study.resting if method.name == study.baseline.lower()]
    study = replace(study, resting=baseline)
    if study.identify == "yes":
        return to_command(study)
    return to_command(replace(study, examples=aliases_of(split, study.examples)), folders=False)


def _examples(evaluation: Evaluation, verdict: Verdict, brief: Study) -> list[Example]:
    winners: dict[str | int, str | None] = dict.fromkeys(brief.examples)
    if not winners:
        found = evaluation.examples(verdict.subject, verdict.rival, n=EXAMPLES)
        one_of_each, more_typical = found.groupby("winner").head(1), found[found["winner"] == ""]
        found = pd.concat([one_of_each, more_typical]).drop_duplicates("user").head(EXAMPLES)
        winners = dict(zip(found["user"], found["winner"], strict=True))
    models, chosen = [evaluation.model(name) for name in evaluation.results], []
    for user, winner in winners.items():
        listener = Listener.of(evaluation.split, user)
        served = [listener.served_by(model, LIST_LENGTH, evaluation.k) for model in models]
        chosen.append(Example(listener, winner, served))
    return chosen
