"""Running a fitted model against a split."""

import time
from dataclasses import replace

from recsys.data.unplayed import added_to
from recsys.dataset import Split
from recsys.errors import SonglabError
from recsys.evaluation.result import Result
from recsys.evaluation.scoring import Scoring
from recsys.methods.model import Model
from recsys.ranking import warm_up
from recsys.runtime.memory import size_of
from recsys.runtime.progress import Progress, silent
from recsys.words import count

TOP = 20
"""The list length at which coverage, novelty, overlap and fill are measured."""


def require_held_out(split: Split) -> None:
    if not len(split.test.users) and split.train.target == "radio":
        raise SonglabError(
            "There is nothing to evaluate: in the held-out plays, nobody goes on from one song to "
            "another within half an hour. Radio needs times that tell the order of the plays."
        )
    if not len(split.test.users) and split.rule.given:
        who, remedy = f"held-out {split.whole.noun}", "hold out a larger share"
        if split.has_test_file:
            who, remedy = f"{split.whole.noun} that only the test file has", "use another file"
        elif split.cut is not None:
            who = f"{split.whole.noun} that first appears after the cut"
            remedy = f"cut earlier than {split.cut_in_words}"
        raise SonglabError(
            f"There is nothing to evaluate: no {who} has more than "
            f"{count(split.rule.given, 'song')}. Give fewer songs, or {remedy}."
        )
    if not len(split.test.users) and split.cut is not None:
        kind = "a song that was new to them" if split.rule.use == "new" else "anything to find"
        raise SonglabError(
            f"There is nothing to evaluate: after the cut, nobody played {kind}. "
            f"Cut earlier than {split.cut_in_words}."
        )
    if not len(split.test.users):
        raise SonglabError(
            "There is nothing to evaluate: no user has a held-out song. A random split needs "
            "longer histories or a larger share; a test file needs pairs that are not in training."
        )


def require_fitted_on(model: Model, split: Split) -> None:
    """Refuses a model of other data, which has other indices or has seen the answers."""
    own, train = model.data, split.train
    if len(own.songs) > len(train.songs):  # Lists made elsewhere may add songs.
        own, train = own.compacted(), train.compacted()
    if own.plays_fingerprint != train.plays_fingerprint:
        raise SonglabError(
            "This model was fitted on other data than the split's training part. "
            "Fit it on split.train."
        )


def measure(model: Model, scoring: Scoring, progress: Progress = silent) -> Result:
    """Asks a model the scored questions, and notes where it ranks the wanted songs."""
    require_fitted_on(model, scoring.split)
    require_held_out(scoring.split)
    warm_up()
    started, questions, asked = time.perf_counter(), scoring.split.questions, scoring.asked
    if unplayed := added_to(scoring.split.train, model.data):
        questions = replace(questions, train=model.data)
    starts, ranks, tops, scored = model.answer(questions, asked, scoring.depth, TOP, progress)
    return Result(
        questions.listeners[asked],
        starts,
        ranks,
        tops,
        scored,
        fit_seconds=model.fit_seconds,
        evaluate_seconds=time.perf_counter() - started,
        depth=scoring.depth,
        caveat=model.caveat,
        model_bytes=size_of(model.state),
        unplayed=unplayed,
    )
