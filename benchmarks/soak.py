"""Many tabs on one local server, moving sliders at random. Exits with an error if any goes wrong.

Each tab's last lists must be those that the library gives for the settings in its own URL.
"""

import random
import tempfile
import time
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import psutil

import recsys
from benchmarks.common import arguments, files, header, made_up, row
from recsys.data.uses import CORE
from tests import browser as drive

SLIDERS = {
    "Item-item": ["Similar songs kept", "Caution with rare songs", "Lean to popular songs"],
    "User-user": ["Neighbours", "Trust in the closest"],
    "HPF": ["Factors", "Breadth of a taste"],
}


def open_tabs(browser, server, count, sets):
    tabs = []
    for number in range(count):
        name, panel = list(sets)[number % len(sets)], list(SLIDERS)[number // 2 % len(SLIDERS)]
        page = drive.new_page(browser)
        page.set_default_timeout(120_000)
        data = f"data=folder&plays={name}/plays.txt&songs={name}/names.txt"
        page.goto(f"{server.url}?{data}&seed={number % 3}")
        drive.toggle_panel(page, panel)
        page.locator(".sl-list li").first.wait_for()
        tabs.append((page, name, panel))
    return tabs


def check(page, data):
    url = dict(parse_qsl(urlsplit(drive.settle(page, 600).url).query))
    chosen = recsys.Study().with_values({k: v for k, v in url.items() if "." in k}).settings
    seed = int(url.get("seed", 0))
    train = data.split(seed=seed).train
    for name in CORE:
        shown = page.locator(f"[data-method='{name}'] .sl-why").evaluate_all(
            "all => all.map(e => e.dataset.song)"
        )
        assert shown == chosen[name].fit(train, seed).recommend(url["user"])["song"].tolist(), url


def main():
    parser = arguments(__doc__)
    parser.add_argument("--tabs", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=5)
    args = parser.parse_args()
    sets, rng = {"a": files(args), "b": made_up(seed=args.seed + 1)}, random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch, drive.chromium() as browser:
        for name, paths in sets.items():
            Path(scratch, name).mkdir()
            for link, path in zip(("plays.txt", "names.txt"), paths, strict=True):
                Path(scratch, name, link).symlink_to(path.resolve())
        with drive.Server(
            SONGLAB_DATA_DIR=scratch, SONGLAB_CACHE_DIR=Path(scratch, "cache")
        ) as server:
            tabs, process = (
                open_tabs(browser, server, args.tabs, sets),
                psutil.Process(server.process.pid),
            )
            header("Seconds", "Slider moves", "Most memory, GB")
            started, moves = time.monotonic(), 0
            for tenth in range(1, 11):
                peak = 0
                while time.monotonic() < started + 6 * tenth * args.minutes:
                    page, _, panel = rng.choice(tabs)
                    drive.slide(page, rng.choice(SLIDERS[panel]), rng.random())
                    assert not page.locator("[role=alert], [data-testid=stException]").count()
                    moves += 1
                    for _ in range(5):
                        time.sleep(0.05)
                        peak = max(peak, process.memory_info().rss)
                row(round(time.monotonic() - started), moves, f"{peak / 1e9:.2f}")
            loaded = {name: recsys.load(*paths) for name, paths in sets.items()}
            for page, name, _ in tabs:
                check(page, loaded[name])
            assert "Traceback" not in server.log, server.log
    print("\nEvery tab ended on the lists of its own data and settings.")


if __name__ == "__main__":
    main()
