"""The commands that hand over lists and models: recommend and fit."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from recsys.cli.console import say, working
from recsys.cli.notes import say_notes
from recsys.cli.output import Output, check_target
from recsys.data.arrays import index, positions
from recsys.data.history import Histories, match, radio_of, unmatched
from recsys.data.unplayed import widened_histories
from recsys.dataset import Dataset
from recsys.engine.loading import reading_rules
from recsys.engine.run import Run
from recsys.errors import SonglabError
from recsys.evaluation.contenders import Contender, line_up
from recsys.formats import export
from recsys.formats.answers import QUESTIONS
from recsys.formats.export import kaggle
from recsys.formats.load import Loader
from recsys.formats.tables.table import ONLY_USER
from recsys.methods.method import expect_method
from recsys.methods.model import ROW_CELLS, Model
from recsys.runtime.atomic import replacing
from recsys.runtime.progress import Progress, silent
from recsys.runtime.tasks import Store
from recsys.saved.model_file import HOLDS_HISTORIES, load_model, require_songs, save_model
from recsys.saved.provenance import of_lists
from recsys.saved.releases import with_releases
from recsys.splits.radio import Steps, every_step
from recsys.study.command import GROUPS, RELEASE_FILES, flag_values
from recsys.study.options import Group
from recsys.study.study import Study
from recsys.words import count

LENGTH = 20
MOST_UNMATCHED = 20


def recommend(run: Run, args: Namespace) -> None:
    output = Output(run.study, args)
    _check_request(run, args, output)
    if args.model:
        model = _loaded(args)
        data, models = model.data, {line_up(expect_method(model.method))[0]: model}
    else:
        say_notes(run, of_split=False)
        data, models = run.unsplit, {}
    if output.format == "kaggle":
        _submit(run, args, output)
        return
    listener = None if args.all or args.steps else _listener(run, data, args)
    steps, n = _steps(run, data, args.steps) if args.steps else None, args.n or LENGTH
    models = models or {contender: run.model(contender.method) for contender in run.contenders}

    def lists_of(contender: Contender, model: Model) -> Iterator[pd.DataFrame]:
        if listener:
            table = model.list_of(widened_histories(listener, model.data), n)
            table.insert(0, "user", args.user or ONLY_USER)
            yield table
            return
        # A progress line would be mixed into lists that go to the same terminal.
        with working(f"Listing {contender.label}") if output.path else nullcontext(silent) as step:
            if steps:
                yield from _lists_at(steps, model, n, step)
            else:
                yield from model.recommend_all(n, step, run.store.cluster)

    def every_list() -> Iterator[pd.DataFrame]:
        for contender, model in models.items():
            if model.caveat:
                say(f"{contender.label}: {model.caveat}")
            for part in lists_of(contender, model):
                part.insert(1, "method", contender.name)
                yield part.drop(columns="user") if listener and output.format == "table" else part

    is_kept = output.path or output.format == "parquet"
    output.table(every_list(), of_lists(models.values(), run.study) if is_kept else "")


def _check_request(run: Run, args: Namespace, output: Output) -> None:
    if args.unmatched:
        check_target(args.unmatched, run.study, args)
    if args.song and (args.all or args.steps):
        raise SonglabError("--song is one person's sitting, so it goes with --user or alone.")
    if args.history and (args.all or args.song or args.steps):
        other = "--all" if args.all else "--song" if args.song else "--steps"
        raise SonglabError(f"--history is one person's plays, so it does not go with {other}.")
    is_one = args.history or args.song or args.user is not None
    if output.format == "kaggle":
        if is_one or args.steps or args.model or len(run.contenders) != 1 or not run.study.plays:
            raise SonglabError("A submission is everybody's lists, from PLAYS and one --method.")
    elif not (args.all or args.steps or is_one):
        raise SonglabError("Say whose lists: --user ID, --all, --history FILE or --song ID.")
    if not run.contenders:
        raise SonglabError("Give at least one method.")


def _loaded(args: Namespace) -> Model:
    """Opens the model file, with any new releases and any changes to its rules."""
    flags = flag_values(args, GROUPS["recommend"])
    songs, features = (flags.pop(name, None) for name in RELEASE_FILES)
    target = flags.pop("target", None)
    allowed = (*Study.names_in(Group.RULES), *QUESTIONS, "min_seconds")
    is_too_much = any(name not in allowed and not name.startswith("rules.") for name in flags)
    if is_too_much or args.settings or args.rerun or args.preset:
        raise SonglabError(
            "A model file has its data and its settings. Only its rules can change, and --songs "
            "and --features can add new releases."
        )
    model = load_model(args.model)
    own = model.rules
    study = Study(rules=replace(own, only=None, without=())).with_values(flags)
    if songs or features:
        known = len(model.data.songs)
        model = with_releases(model, Loader(study.guidance), songs, features or ())
        say(f"Added {count(len(model.data.songs) - known, 'new release')} to the model.")
    if target and Study(target=target).target != model.data.target:
        raise SonglabError(f"This model's lists are for the target {model.data.target}.")
    rules = Store().run(reading_rules(study, model.data))
    rules = replace(
        rules,
        only=rules.only if study.only else own.only,
        without=rules.without if study.without else own.without,
    )
    for note in rules.notes():
        say(note)
    return model.with_rules(rules)


def _listener(run: Run, data: Dataset, args: Namespace) -> Histories:
    row = -1 if args.user is None else data.find_user(args.user)
    if args.user is not None and row < 0:
        if args.model:
            say(f"The model does not know '{args.user}', who is taken for a newcomer.")
        else:
            row = data.user_index(args.user)
    if args.song:
        return radio_of(data, args.song, row, None if args.user is None else index([args.user]))
    if not args.history:
        return Histories.of(data, np.array([row]), index([args.user]))
    history, _ = run.history(args.history, data)
    found = match(data, history)
    for note in history.notes:
        say(f"History: {note}")
    say(f"Matched {found.found:,} of the history's {len(history.songs):,} songs.")
    if len(missing := unmatched(history, found)):
        say("Not matched:")
        for song in missing[:MOST_UNMATCHED].itertuples():
            name = history.catalogue.label(history.song_index(song.song))
            say(f"  {name} ({count(song.plays, 'play')})")
        if len(missing) > MOST_UNMATCHED:
            say(f"  and {len(missing) - MOST_UNMATCHED:,} more; --unmatched FILE writes them all.")
    if args.unmatched:
        with replacing(args.unmatched) as stream:
            export.write_csv([missing], stream)
    return Histories.edited(data, found.plays, row, times=found.times)


def _steps(run: Run, data: Dataset, later: Path) -> Steps[Dataset]:
    if data.target != "radio":
        raise SonglabError("--steps goes with --radio, or with a model that was fitted for radio.")
    steps = every_step(data, run.history([later], data)[0])
    if not len(steps.steps):
        raise SonglabError(f"In {later}, nobody goes on to another song within half an hour.")
    return steps


def _lists_at(
    steps: Steps[Dataset], model: Model, n: int, progress: Progress
) -> Iterator[pd.DataFrame]:
    """Streams the list that a model gives just before each step."""
    names = steps.table()[["user", "step"]]

    def tabulate(rows: slice) -> pd.DataFrame:
        shown = widened_histories(steps.shown_before(steps.steps[rows]), model.data)
        table = model.table(model.top(shown, n))
        return names.iloc[rows.start + table.pop("row")].reset_index(drop=True).join(table)

    return model.in_blocks(len(names), tabulate, ROW_CELLS * n, progress)


def _submit(run: Run, args: Namespace, output: Output) -> None:
    submission = kaggle.Submission.beside(Path(run.study.plays[0]).expanduser(), run.data.songs)
    model, n = run.model(run.contenders[0].method), args.n or kaggle.LENGTH
    users = positions(submission.users, model.data.users)
    if strangers := int(np.sum(users < 0)):
        say(f"Without plays, and so taken for newcomers: {count(strangers, 'user')}.")

    def songs_of(rows: slice) -> np.ndarray:
        return model.top(Histories.of(model.data, users[rows], submission.users[rows]), n).songs

    with output.opened() as stream:
        lists = model.in_blocks(len(users), songs_of, n, cluster=run.store.cluster)
        submission.write(lists, stream)
    output.describe(of_lists([model], run.study))


def fit(run: Run, args: Namespace) -> None:
    Output(run.study, args)
    if len(run.study.methods) != 1:
        raise SonglabError("Name one --method to fit.")
    method, extras = run.study.methods[0], {"similar_songs": args.similar, "vectors": args.vectors}
    paths = [args.output, *filter(None, extras.values())]
    if len({path.resolve() for path in paths}) < len(paths):
        raise SonglabError("Give each file to write a name of its own.")
    for ability, path in extras.items():
        if path:
            check_target(path, run.study, args)
            if not method.can(ability):
                raise SonglabError(f"The method {method.name} has no {ability.replace('_', ' ')}.")
    say_notes(run, of_split=False)
    require_songs(run.unsplit, run.rules)  # This spares the fit, if it could not be saved.
    model = run.model(method)
    save_model(model, args.output, run.study)
    say(f"Wrote {args.output}. {HOLDS_HISTORIES}")
    about = of_lists([model], run.study)
    if args.similar:
        with replacing(args.similar) as stream, working("Finding similar songs") as progress:
            export.write_parquet(model.similar_table(args.n, progress), stream, about)
    if args.vectors:
        with replacing(args.vectors) as stream:
            export.write_parquet(model.vectors(), stream, about)
