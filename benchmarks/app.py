"""From the click to the new content, in Chromium."""

import itertools
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from functools import partial

from benchmarks.common import arguments, files, header, row
from tests import browser as drive
from tests.browser import go_to, settle, slide, toggle_panel

# Timed inside the page: from the release of the button to the first frame with the new content.
WATCH = """(selector) => {
    const read = () => document.querySelector(selector)?.textContent;
    const before = read();
    let clicked;
    const note = () => { clicked = performance.now(); };
    addEventListener("pointerup", note, {capture: true, once: true});
    cancelAnimationFrame(window.nextLook);
    window.waited = new Promise((done) => {
        const look = () => clicked && read() && read() != before
            ? done((performance.now() - clicked) / 1000)
            : window.nextLook = requestAnimationFrame(look);
        look();
    });
}"""
WAITED = "(ms) => Promise.race([waited, new Promise((done) => setTimeout(done, ms, null))])"
BUDGETS = {
    "Start to the first lists, new data": 5,
    "Start to the first lists, data opened before": 3,
    "Another listener": 0.3,
    "Another page: Compare": 0.3,
    "Another page: Evaluate, with its MAP chart": 0.3,
    "Another page: Scores, with a chart": 0.3,
    "Another k": 0.3,
    "A setting seen before": 0.3,
    "Popularity, to the new list": 1,
    "A user-user slider, to the new list": 1,
    "An item-item slider, to the new list": 1,
    "An HPF slider, to the new list": 6,
    "A rule, to the new lists": 0.3,
    "A user-user slider, to a first MAP": 2,
    "An item-item slider, to a first MAP": 2,
    "An explanation": 0.3,
    "An edited history": 1,
    "The report, once results exist": 5,
}
STARTS = 3
CHART = ".vega-embed .mark-text.role-mark"


def fresh_list(method):
    return f".sl-list[data-method='{method}']:not(.sl-stale) ol"


def measure(page, times, name, selector, action):
    """Note the wait, or None if the page comes to rest as it was: on small data, a list may."""
    settle(page).evaluate(WATCH, selector)
    action()
    page.evaluate(WAITED, 8000)  # Asking whether the page is at rest would slow it down.
    seconds = settle(page).evaluate(WAITED, 0)
    assert page.locator(selector).count(), f"{name}: nothing is shown."
    times[name].append(seconds)
    print(f"{name}: {'no change' if seconds is None else f'{seconds:.2f} s'}", file=sys.stderr)


def clicks(page, times):
    timed = partial(measure, page, times)
    for _ in range(3):
        timed(
            "Another listener",
            fresh_list("item-item"),
            page.get_by_role("button", name="Random").click,
        )
        timed(
            "An explanation",
            "[role=dialog] .sl-heading",
            page.locator("[data-method=hpf] .sl-why").first.click,
        )
        timed(
            "An edited history",
            fresh_list("hpf"),
            page.get_by_role("button", name="Add it to the history").click,
        )
    toggle_panel(settle(page), "Popularity")
    timed(
        "Popularity, to the new list",
        fresh_list("popularity"),
        page.get_by_text("Plays", exact=True).click,
    )
    toggle_panel(settle(page), "Popularity")
    sliders = [
        ("User-user", "Neighbours", "A user-user slider", (0.4, 0.5, 0.8)),
        ("Item-item", "Lean to popular songs", "An item-item slider", (0.2, 0.4, 0.8)),
        ("HPF", "Breadth of a taste", "An HPF slider", (0.2, 0.25, 0.3)),
    ]
    for panel, label, name, shares in sliders:
        toggle_panel(settle(page), panel)
        for share in shares:
            timed(
                f"{name}, to the new list",
                fresh_list(panel.lower()),
                partial(slide, page, label, share),
            )
        timed(
            "A setting seen before",
            fresh_list(panel.lower()),
            partial(slide, page, label, shares[1]),
        )
        toggle_panel(settle(page), panel)
    toggle_panel(settle(page), "Rules for the lists")
    for share in (0, 0.25, 1):
        move = partial(slide, page, "Less or more mainstream", share)
        timed("A rule, to the new lists", fresh_list("item-item"), move)
    settle(page).get_by_role("button", name="No rules").click()
    toggle_panel(settle(page), "Rules for the lists")
    pages = {
        "Evaluate": ("Evaluate, with its MAP chart", CHART),
        "Scores": ("Scores, with a chart", ".vega-embed:has(.mark-area)"),
        "Compare": ("Compare", fresh_list("hpf")),
    }
    for round_ in range(4):
        for title, (name, selector) in pages.items():
            timed(
                f"Another page: {name}" if round_ else "first visit",
                selector,
                partial(go_to, page, title),
            )
    timed(
        "The report, once results exist",
        ".st-key-page-Report:has(iframe)",
        partial(go_to, page, "Report"),
    )
    go_to(page, "Evaluate")
    toggle_panel(settle(page), "Split and scoring")
    for share in (0.3, 0.6, 0.9):
        timed("Another k", CHART, partial(slide, page, "Depth scored", share))
    toggle_panel(settle(page), "Split and scoring")
    for panel, label, name, shares in sliders[:2]:
        toggle_panel(settle(page), panel)
        bar = f"{CHART} text[aria-label*='{panel}']:not([aria-label*='out of date'])"
        for share in shares:
            timed(f"{name}, to a first MAP", bar, partial(slide, page, label, share - 0.15))
        toggle_panel(settle(page), panel)


@contextmanager
def start(browser, *arguments, **options):
    """A page of a new server, and the seconds until it had a list."""
    page, started = drive.new_page(browser), time.perf_counter()
    with drive.Server(*arguments, **options) as server:
        page.goto(server.url)
        page.wait_for_function("document.querySelector('.sl-list li')")
        yield page, time.perf_counter() - started
    page.close()


def main():
    plays, songs = files(arguments(__doc__).parse_args())
    times = defaultdict(list)
    data = [plays, *(["--songs", songs] if songs else [])]
    with drive.chromium() as browser, tempfile.TemporaryDirectory() as caches:
        for round_, name in itertools.product(range(STARTS), list(BUDGETS)[:2]):
            with start(browser, *data, SONGLAB_CACHE_DIR=f"{caches}/{round_}") as (page, seconds):
                times[name].append(seconds)
                settle(page)
                if "before" in name and round_ == STARTS - 1:
                    clicks(page, times)
    header("Action", "Median", "Slowest", "Budget", "Tries that changed the page")
    for name, budget in BUDGETS.items():
        waits = [seconds for seconds in times[name] if seconds is not None]
        figures = [f"{pick(waits):.2f} s" if waits else "" for pick in (statistics.median, max)]
        row(name, *figures, f"{budget} s", f"{len(waits)} of {len(times[name])}")


if __name__ == "__main__":
    main()
