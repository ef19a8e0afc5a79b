"""Times each use of a list through the library, the command line and the app, on a made-up log."""

import argparse
import time
from collections import defaultdict
from functools import partial

import recsys
from benchmarks.app import fresh_list, measure, start
from benchmarks.common import SCRATCH, header, row
from benchmarks.earlier import ROOT, python
from recsys.data.uses import USES
from recsys.formats import export
from recsys.formats.export.timed import write_log
from recsys.methods.registry import METHODS
from tests import browser as drive

# Use: how it is asked for, and the quick method that is timed.
ASKED = {
    "radio": ({"target": "radio"}, "follows"),
    "given": ({"given": 5}, "item-item"),
    "releases": ({"target": "releases"}, "content"),
}


def made_up_log(users):
    folder = SCRATCH / f"uses-{users}"
    log, names = folder / "log.csv", folder / "names.txt"
    if not folder.exists():
        data = recsys.demo(users, max(users * 18 // 11, 10_000))
        folder.mkdir(parents=True)
        with log.open("wb") as plays, names.open("wb") as songs:
            write_log(data, plays)
            export.write_names(data, songs)
    return log, names


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def in_library(data, options, method):
    recsys.evaluate(data.split(**options), [METHODS[method]()])


def choose(page, use):
    page.get_by_role("combobox", name="What is the list for?").click()
    page.get_by_role("option", name=USES[use].label).click()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=110_000)
    log, names = made_up_log(parser.parse_args().users)
    data, clicks = recsys.load(log, names), defaultdict(list)
    with (
        drive.chromium() as browser,
        start(browser, log, "--songs", names, SONGLAB_CACHE_MB=0) as (page, _),
    ):
        for use, (_, method) in ASKED.items():
            measure(page, clicks, use, fresh_list(method), partial(choose, page, use))
    header(f"{data!r}", "Method", "The app's list", "Library: split, fit and score", "`evaluate`")
    for use, (options, method) in ASKED.items():
        flags = [f"--{name}={value}" for name, value in (options | {"method": method}).items()]
        command = seconds(python, ROOT, "-m", "recsys", "evaluate", log, "--songs", names, *flags)
        times = (clicks[use][0], seconds(in_library, data, options, method), command)
        row(USES[use].label, method, *(f"{own:.1f} s" for own in times))


if __name__ == "__main__":
    main()
