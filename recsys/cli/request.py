"""What the arguments ask for: the data, the rules and the methods."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO

import pandas as pd

from recsys import export, settings
from recsys.cache import Disk, Memory
from recsys.cli.console import say, working
from recsys.data.unpack import File, check_readable
from recsys.errors import SonglabError
from recsys.experiment import Experiment, Store
from recsys.files import replacing
from recsys.methods.base import Method
from recsys.methods.given_lists import read_lists
from recsys.methods.registry import CORE, load_plugin, method_named
from recsys.sources import Loaded, Sources


class Request:
    """Arguments are checked on creation, before any slow work. Data is read on first use."""

    def __init__(self, args: Namespace) -> None:
        self.args, given = args, vars(args)
        self.store = Store(Memory(), Disk())
        rules = {n: given[n] for n in settings.Protocol.params() if given.get(n) is not None}
        self.protocol = settings.Protocol(**rules)
        self.plugins: list[Path] = given.get("plugin", [])
        added = [name for path in self.plugins for name in load_plugin(path)]
        asked = [method_named(name).name for name in given.get("method", [])]
        self.names = list(dict.fromkeys(asked or [*CORE, *added]))
        self.settings = settings.preset(given.get("preset", "recommended"))
        if path := given.get("settings"):
            check_readable(path)
            self.settings |= settings.from_toml(File(path.name, path.read_bytes()), self.settings)
        self.settings = settings.assign(self.settings, given.get("set", []))
        self.sources = self._sources()

    def _sources(self) -> Sources:
        args, test = self.args, vars(self.args).get("test")
        if args.plays and args.demo:
            raise SonglabError("Give PLAYS or --demo, not both.")
        sources = Sources() if args.demo else Sources(args.plays) if args.plays else Sources.usual()
        if sources.plays is None and (args.songs or test or args.column):
            raise SonglabError("--songs, --test and --column go with a PLAYS file. Give one.")
        columns = {}
        for assignment in args.column:
            role, equals, column = assignment.partition("=")
            if not equals:
                raise SonglabError(
                    f"--column {assignment} should look like --column user=customer."
                )
            columns[role.strip()] = column
        sources = replace(sources, songs=args.songs or sources.songs, test=test, columns=columns)
        for path in sources.paths:
            check_readable(path)
        return sources

    @cached_property
    def lists(self) -> list[Method]:
        return [read_lists(path) for path in vars(self.args).get("lists", [])]

    @property
    def methods(self) -> list[Method]:
        return [*(self.settings[name] for name in self.names), *self.lists]

    @cached_property
    def loaded(self) -> Loaded:
        with working(f"Reading {self.sources.title}"):
            whole = self.store.open(self.sources).run()
            loaded = self.store.filtered(whole, self.protocol).run()
        for note in loaded.data.notes if self.args.command != "inspect" else ():
            say(note)
        for note in loaded.test.notes if loaded.test else ():
            say(f"Test file: {note}")
        return loaded

    @cached_property
    def experiment(self) -> Experiment:
        split = self.store.split(self.loaded, self.protocol).run()
        for note in split.notes:
            say(note)
        sample = vars(self.args).get("sample")
        return Experiment(split, self.protocol.seed, self.protocol.k, sample, self.store)

    def check_output(self, path: Path | None) -> None:
        """Refuse now what could only fail, or do harm, after the work."""
        if path is None:
            return
        given = vars(self.args)
        inputs = [*self.sources.paths, *self.plugins, *given.get("lists", [])]
        for source in filter(None, [*inputs, given.get("settings"), given.get("history")]):
            if path.is_file() and source.exists() and path.samefile(source):
                raise SonglabError(f"{path} is an input of this command. Write to another file.")
        if path.is_dir():
            raise SonglabError(f"{path} is a folder. Give a file to write.")
        if self.args.command != "split" and not path.parent.is_dir():
            raise SonglabError(f"There is no folder {path.parent}.")

    @contextmanager
    def output(self) -> Iterator[IO[bytes]]:
        if self.args.output:
            with replacing(self.args.output) as stream:
                yield stream
        else:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()

    @property
    def format(self) -> str:
        ending = self.args.output.suffix[1:].lower() if self.args.output else ""
        return str(self.args.format or (ending if ending in export.WRITERS else "table"))

    def write(self, parts: Iterable[pd.DataFrame]) -> None:
        with self.output() as stream:
            export.WRITERS[self.format](parts, stream)
