"""What a command says before its work."""

from recsys.cli.console import say
from recsys.engine.breakdowns import all_users
from recsys.engine.run import Run
from recsys.present.breakdowns import coverage


def say_notes(run: Run, of_split: bool = True) -> None:
    """What was assumed in reading and splitting, and any rule that the data cannot serve."""
    for note in run.loaded.notes:
        say(note)
    for note in run.split.notes if of_split else ():
        say(note)
    if of_split and (info := run.listener_info):
        say(coverage(info, all_users(run.split)))
    for note in run.rules.notes():
        say(note)
    if run.sitting_out:
        say(run.sitting_out)
