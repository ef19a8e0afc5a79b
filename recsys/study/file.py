"""Writes a Study as a settings file, and reads one back.

Version 1 has a table of parameters per method. Version 2 adds the tables `study`, with every
option, and `rules`. Version 3 has further options, the fill, and `given_for`.
"""

import os
import tomllib
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import tomli_w

from recsys.errors import SonglabError, expect
from recsys.formats.tables.text import text_of
from recsys.formats.tables.unpack import File, read_file
from recsys.methods.registry import RESERVED, method_named
from recsys.ranking import rules
from recsys.runtime.atomic import replacing
from recsys.study import old_defaults
from recsys.study.options import registered
from recsys.study.recall import GIVEN_FOR
from recsys.study.study import Study, expect_study
from recsys.study.versions import FileName

VERSION = 3


def to_toml(study: Study, leaving_out: Collection[str] = ()) -> str:
    """Spells a Study with every value, so that it means the same if a default ever changes."""
    options = {
        name: declared.spell(getattr(study, name))
        for name, declared in study.options().items()
        if name not in leaving_out
    }
    if study.stamps:
        options[GIVEN_FOR] = list(study.stamps)
    methods = {m.name: registered(m).values() for m in (*study.methods, *study.resting)}
    return tomli_w.dumps(
        {"version": VERSION, RESERVED: options, rules.NAME: study.rules.values(), **methods}
    )


def values_of(file: File) -> dict[str, Any]:
    """Returns what a settings file says, as values for `Study.with_stored`."""
    try:
        tables = tomllib.loads(text_of(file))
    except (ValueError, RecursionError) as error:
        raise SonglabError(f"{file.name} is not a settings file: {error}.") from error
    version = tables.pop("version", None)
    if version not in range(1, VERSION + 1):
        found = "has no version" if version is None else f"is of version {version!r}"
        raise SonglabError(f"{file.name} {found}; this Songlab reads versions 1 to {VERSION}.")
    values: dict[str, Any] = dict(old_defaults.RULES_BY_PATH) if version < 3 else {}
    try:
        for name, table in tables.items():
            if not isinstance(table, dict):
                raise SonglabError(f"{name} should be a table, headed [{name}].")
            if name == RESERVED and version > 1:
                values |= table
                if version < 3 and isinstance(pins := table.get("pins"), list):
                    values["pins"] = [old_defaults.whole_pin(str(pin), version) for pin in pins]
            elif name == rules.NAME and version > 1:
                values |= {f"{name}.{key}": value for key, value in table.items()}
            else:
                method = method_named(name)
                table = old_defaults.of_method(method.name, version) | table
                values |= {f"{method.name}.{key}": value for key, value in table.items()}
        # Tried out here, so that a fault is named along with the file that has it.
        Study(plays="any file").with_stored(values | {GIVEN_FOR: ()}, warnings.warn)
    except SonglabError as error:
        raise SonglabError(f"{file.name}: {error}") from error
    return values


def read_study(path: FileName, over: Study | None = None) -> Study:
    """Opens a settings file. What it leaves out comes from `over`, or else from the defaults.

    >>> recsys.write_study(recsys.Study(seed=3), "study.toml")
    >>> recsys.read_study("study.toml")
    Study(seed=3)
    """
    over = Study() if over is None else over
    expect_study(over)
    return over.with_stored(values_of(read_file(path)), warnings.warn)


def write_study(study: Study, path: str | os.PathLike[str]) -> None:
    """Writes a settings file. Its paths are as the Study has them.

    >>> recsys.write_study(recsys.Study(plays="plays.txt", k=10), "study.toml")
    """
    expect_study(study)
    expect(path, str | os.PathLike, "path", "a file's path")
    with replacing(Path(path).expanduser()) as stream:
        stream.write(to_toml(study).encode())
