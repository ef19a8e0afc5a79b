"""Times reading large logs, beside a bare DuckDB count of the same pairs. Nothing is cached."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import pyarrow as pa
from pyarrow import parquet

from benchmarks.common import SCRATCH, header, row
from tests import browser as drive

PLAYS_PER_LISTENER, MONTHS = 5000, 10
# A listener draws from a personal list of about 1,200 songs, the first ones most, and that list
# shifts each month. Songs fall into 50 genres, with a long tail in each. A fifth are skips.
MONTH = """
WITH draws AS (
    SELECT i // $each AS user_id, hash(i, $month) AS a, hash(i, $month, 1) AS b
    FROM range($first * $each, $end * $each) AS rows(i)
), picks AS (
    SELECT *, hash(user_id, (1250 * pow(a % 10000 / 1e4, 3))::INT + 40 * $month) AS pick FROM draws
), songs AS (
    SELECT *, pow(60000, pow(pick % 1000003 / 1000003, 0.8))::BIGINT AS place,
        ((user_id * 11 + (pick >> 32) % 5)::BIGINT % 50) AS genre FROM picks
)
SELECT user_id, place * 50 + genre AS track_id, place % 3000 * 50 + genre AS artist,
    make_timestamp((1704067200 + 2592000 * $month + (b % 2592000)::BIGINT) * 1000000) AS played_at,
    (CASE WHEN (b >> 32) % 5 = 0 THEN (a >> 32) % 30 ELSE 90 + (a >> 32) % 200 END)::INT * 1000
        AS ms_played
FROM songs
"""
COUNT = """import duckdb, sys
pairs = duckdb.sql('''SELECT user_id, track_id, count(*) FROM read_parquet(?)
    WHERE ms_played >= 30000 GROUP BY ALL''', params=[sys.argv[1] + "/**/*.parquet"])
pairs.to_arrow_table()
"""


def made_up_log(listeners):
    folder = SCRATCH / f"log-{listeners}"
    if not (folder / ".done").exists():
        for month in range(MONTHS):
            (folder / f"month={month + 1:02}").mkdir(parents=True, exist_ok=True)
            for first in range(0, listeners, 4000):
                values = {"month": month, "first": first, "end": min(first + 4000, listeners)}
                rows = duckdb.sql(MONTH, params=values | {"each": PLAYS_PER_LISTENER // MONTHS})
                rows.write_parquet(str(folder / f"month={month + 1:02}" / f"{first:06}.parquet"))
        (folder / ".done").touch()
    return folder


def small_files(scratch, listeners=5000):
    """Writes a folder of Parquet files with one small partition per listener."""
    for user in range(listeners):
        folder = Path(scratch, "by-user", f"user=u{user}")
        folder.mkdir(parents=True)
        songs = [f"s{(user * 7 + place) % 900}" for place in range(20)]
        parquet.write_table(pa.table({"song": songs, "plays": range(1, 21)}), folder / "0.parquet")
    return folder.parent


def measured(*command):
    """Returns the seconds and peak gigabytes of a process."""
    started, environment = time.perf_counter(), os.environ | {"SONGLAB_CACHE_MB": "0"}
    words = [sys.executable, *map(str, command)]
    process = subprocess.Popen(words, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def inspect(*arguments):
    return measured("-m", "recsys", "inspect", *arguments)


def first_list(folder):
    with drive.chromium() as browser:
        started, page = time.perf_counter(), drive.new_page(browser)
        with drive.Server(folder, SONGLAB_CACHE_MB=0) as server:
            page.goto(server.url)
            page.locator(".sl-list li").first.wait_for(timeout=600_000)
            status = Path(f"/proc/{server.process.pid}/status").read_text()
            peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e9
            return time.perf_counter() - started, peak


def as_text(folder, scratch):
    """Writes the same rows as CSV and as JSON Lines, each in a process of its own."""
    paths = [Path(scratch, "log.csv"), Path(scratch, "log.jsonl")]
    for path in paths:
        query = (
            f"COPY (FROM read_parquet('{folder}/**/*.parquet', hive_partitioning=0)) TO '{path}'"
        )
        measured("-c", "import duckdb, sys; duckdb.sql(sys.argv[1])", query)
    return paths


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, rows in (("small", 5), ("large", 100), ("huge", 500)):
        about = f"a folder of Parquet files with about {rows}M rows (default: made up)"
        parser.add_argument(f"--{name}", type=Path, metavar="FOLDER", help=about)
    parser.add_argument("--no-huge", action="store_true", help="it takes some 8 GB of disk")
    args = parser.parse_args()
    small, large = args.small or made_up_log(1000), args.large or made_up_log(20_000)

    def show(label, ours, peer="", theirs=None):
        cells = [label, f"{ours[0]:.1f} s", f"{ours[1]:.1f} GB"]
        ratios = f"{ours[0] / theirs[0]:.1f} / {ours[1] / theirs[1]:.1f}" if theirs else ""
        row(*cells, f"{peer}: {theirs[0]:.1f} s, {theirs[1]:.1f} GB" if theirs else "", ratios)

    header("Log", "Songlab", "Peak", "Beside", "Ours over that, time / memory")
    for label, options in (("whole", []), ("`--listeners 1000`", ["--listeners", 1000])):
        count = measured("-c", COUNT, large)
        show(f"100M rows, {label}", inspect(large, *options), "DuckDB, whole", count)
    with tempfile.TemporaryDirectory() as scratch:
        csv, lines = as_text(small, scratch)
        show("5M rows of JSON Lines", inspect(lines), "Songlab on CSV", inspect(csv))
        show("5,000 small Parquet files", inspect(small_files(scratch)))
    if not args.no_huge:
        huge = args.huge or made_up_log(100_000)
        show("500M rows, sampled: the app's first list", first_list(huge))


if __name__ == "__main__":
    main()
