"""In a real browser, exports add up, legends are whole, and printed charts can be read."""

import base64
import re

import pytest

import recsys
from tests import browser as drive
from tests.logs import plays_at, rows_of_log
from tests.support import quick

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
METHODS = ["popularity", "item-item", "user-user", "same-artist", "als", "rp3beta", "ease", "bpr"]
PRINTED_WIDTH = 688
"""An A4 page is so many pixels wide between the report's margins."""
LEGENDS = """() => [...document.querySelectorAll('svg .role-legend')].map(legend => {
    const labels = [...legend.querySelectorAll('text')].map(text => text.getBoundingClientRect());
    const edge = legend.closest('[data-testid=stVegaLiteChart]').getBoundingClientRect().right;
    return {
        width: legend.closest('svg').getBoundingClientRect().width,
        fits: labels.every(label => label.right <= edge),
        rows: new Set(labels.map(label => Math.round(label.top))).size,
    };
})"""


def test_exports_add_up_and_keep_their_dates(browser, log, write):
    plays = write("log.csv", rows_of_log(log).to_csv(index=False))
    first, second = log.songs[log.by_popularity[:2]]
    exports = [[("me", first, 0), ("me", first, 1)], [("me", first, 2), ("me", second, 400)]]
    with drive.Server(plays, "--method", "popularity", "--target", "all") as server:
        page = drive.visit(browser, server.url)
        page.get_by_text("What if?").click()
        for rows in (*exports, exports[0]):
            text = plays_at(*rows).to_csv(index=False)
            drive.upload(drive.settle(page), "Or use your own", "history.csv", text)
        remarks = page.locator(".sl-chips li:has([data-action=remove][data-song]) small")
        latest, earlier = remarks.all_inner_texts()
        assert re.search("2025.*, 1 play", latest) and re.search("2024.*, 3 plays", earlier)
        page.locator(f".sl-why[data-song='{first}']").click()
        page.get_by_role("button", name="Add it to the history").click()
        drive.settle(page)
        assert "4 plays" in remarks.all_inner_texts()


def test_legends_fit_and_wrap_only_where_they_must(browser, files):
    flags = [word for name in METHODS for word in ("--method", name)]
    with drive.Server(*files, *flags) as server:
        for width in (1024, 1900):
            page = drive.visit(browser, f"{server.url}evaluate", width=width)
            page.locator(".vega-embed .role-legend").first.wait_for(state="attached")
            legends = drive.settle(page).evaluate(LEGENDS)
            assert legends and all(legend["fits"] for legend in legends)
            assert all(legend["rows"] == 1 for legend in legends if legend["width"] > 950)


def test_printed_charts_have_text_of_seven_points(browser, split):
    evaluation = recsys.evaluate(split, [recsys.Popularity(), quick(recsys.ItemItem)])
    page = drive.new_page(browser, width=PRINTED_WIDTH)
    page.emulate_media(media="print")
    page.set_content(recsys.report(evaluation, sections=["accuracy", "segments", "scores"]).html)
    images = page.evaluate(
        """() => [...document.images].map(image => [image.src,
            Math.min(image.width / image.naturalWidth, image.height / image.naturalHeight)])"""
    )
    assert len(images) > 3
    for source, scale in images:
        svg = base64.b64decode(source.partition(",")[2]).decode()
        pixels = min(map(float, re.findall(r'font-size="([\d.]+)px"', svg)))
        assert pixels * scale * 0.75 >= 7
