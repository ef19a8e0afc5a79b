"""Notes and progress, on stderr."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from tqdm import tqdm

from recsys.runtime.progress import Progress


def say(text: str) -> None:
    """Print text that may hold a file's content, which must not steer the terminal.

    The work goes on if nobody listens any more.
    """
    plain = "".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in text)
    try:
        print(plain, file=sys.stderr, flush=True)
    except BrokenPipeError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Send what is still written to a stream nowhere."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def working(label: str) -> Iterator[Progress]:
    """A progress bar, if standard error is a terminal."""
    title = "".join(filter(str.isprintable, label))
    layout = "{desc}... {percentage:.0f}% {bar:20}"
    with tqdm(desc=title, total=1, bar_format=layout, leave=False, miniters=0, disable=None) as bar:
        yield lambda done: bar.update(min(done, 1) - bar.n)
