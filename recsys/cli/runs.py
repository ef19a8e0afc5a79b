"""The command `runs`."""

import json
from argparse import Namespace

from recsys.cli.console import say
from recsys.cli.output import Output
from recsys.errors import SonglabError
from recsys.formats import export
from recsys.present import changes as shown
from recsys.saved.changes import compare_runs
from recsys.saved.runs import runs_folder, saved_runs
from recsys.study.study import Study


def runs(args: Namespace) -> None:
    output = Output(Study(), args)
    if len(args.names) not in (0, 2):
        raise SonglabError("Give two names to compare, or none for a list.")
    if not args.names:
        found = saved_runs()
        say(f"In {runs_folder()}:" if len(found) else "None yet. Use: songlab evaluate --save NAME")
        is_sound = output.format == "table" and not any(found["problem"])
        output.table([found.drop(columns="problem") if is_sound else found])
        return
    changes = compare_runs(*args.names)
    say(shown.summary(changes))
    if output.format == "table":
        parts = [changes.differences, shown.figures(changes), shown.lists(changes)]
        output.table(part for part in parts if len(part))
    elif output.format == "json":
        tables = {name: getattr(changes, name) for name in ("differences", "figures", "lists")}
        rows = {name: export.records(table) for name, table in tables.items()}
        output.text(json.dumps(rows | {"not_comparable": changes.not_comparable}, indent=1) + "\n")
    else:
        output.table([changes.figures])
