"""Notes and progress, on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from recsys.runtime.progress import Progress


def say(text: str) -> None:
    """Print text that may hold a file's content, which must not steer the terminal."""
    print("".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in text), file=sys.stderr)


@contextmanager
def working(label: str) -> Iterator[Progress]:
    """A line that updates in place on a terminal; elsewhere, a line every few seconds."""
    on_terminal, label = sys.stderr.isatty(), "".join(filter(str.isprintable, label))
    last = time.monotonic()

    def show(done: float) -> None:
        nonlocal last
        if time.monotonic() - last > (0.1 if on_terminal else 5):
            last = time.monotonic()
            line = f"{label}... {done:.0%}"
            print(f"\r{line}" if on_terminal else f"{line}\n", end="", file=sys.stderr, flush=True)

    if on_terminal:
        print(f"{label}...", end="", file=sys.stderr, flush=True)
    try:
        yield show
    finally:
        if on_terminal:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
