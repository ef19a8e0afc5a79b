"""The command `runs`."""

import json
from argparse import Namespace

from recsys.cli.console import say
from recsys.cli.output import Output
from recsys.errors import SonglabError
from recsys.formats import export
from recsys.present import changes as shown
from recsys.saved.changes import compare_runs
from recsys.saved.runs import delete_run, rename_run, runs_folder, saved_runs
from recsys.study.study import Study


def runs(args: Namespace) -> None:
    if args.rename is None and args.delete is None:
        _show(args)
    elif args.names or args.output or args.format:
        raise SonglabError("--rename and --delete go with no further names and no other flag.")
    elif args.rename:
        rename_run(*args.rename)
        say(f"Renamed '{args.rename[0]}' to '{args.rename[1]}'.")
    elif len(args.delete) > 1:
        raise SonglabError("Delete one run at a time.")
    else:
        delete_run(args.delete[0])
        say(f"Deleted '{args.delete[0]}'.")


def _show(args: Namespace) -> None:
    """Lists the runs, or compares two."""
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
