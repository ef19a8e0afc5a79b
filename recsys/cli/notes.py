"""What a command says before its work."""

from recsys.cli.console import say
from recsys.engine.run import Run


def say_notes(run: Run, of_split: bool = True) -> None:
    """What was assumed in reading and splitting, and any rule that the data cannot serve."""
    for note in run.loaded.notes:
        say(note)
    for note in run.split.notes if of_split else ():
        say(note)
    for note in run.rules.notes():
        say(note)
