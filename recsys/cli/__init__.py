"""The `songlab` command. Nothing heavy is imported until the arguments have been read."""

import gc
import os
import signal
import sys
from collections.abc import Sequence

from recsys.cli.arguments import parse
from recsys.errors import SonglabError


def main(argv: Sequence[str] | None = None) -> int:
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115  It is None if it was closed.
    try:
        _run(list(sys.argv[1:] if argv is None else argv))
    except SonglabError as error:
        return _fail(f"{error.problem} {error.shell_remedy}".strip())
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        from recsys.cli.console import discard

        discard(sys.stdout)
    except OSError as error:
        return _fail(f"{error.filename or 'Output failed'}: {error.strerror or error}.")
    except UnicodeError:
        return _fail("An argument is not valid text.")
    except MemoryError:
        return _fail("Out of memory. Lower the settings, or filter the data.")
    except KeyboardInterrupt:
        return 130
    return 0


def _run(argv: list[str]) -> None:
    args = parse(argv)
    # Arrow's allocator would hand back each batch's memory at once, only to ask for it again.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "1000")
    gc.disable()  # Collecting during the imports would take a fifth of the start-up.
    # An interrupted import can fail in any way, and there is nothing to clean up yet.
    usual = signal.signal(signal.SIGINT, lambda *_: os._exit(130))
    try:
        from recsys.cli import commands
    finally:
        signal.signal(signal.SIGINT, usual)
    gc.freeze()
    gc.enable()
    commands.dispatch(args)


def _fail(message: str) -> int:
    from recsys.cli.console import say

    say(f"songlab: {message}")
    return 1
