"""A real server and a real Chromium, for the tests and the benchmarks."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]
# A busy server can take a while to say that it has begun a run, and the page looks idle till then.
NOTE_REQUESTS = """const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
    window.unanswered = true;
    this.addEventListener('message', () => (window.unanswered = false), { once: true });
    send.call(this, data);
}"""
IDLE = """() => !window.unanswered
    && document.querySelector('.sl-brand') && !document.querySelector('.sl-progress')
    && document.querySelector('[data-testid=stApp]').dataset.testScriptState == 'notRunning'"""


def find_chromium():
    names = (os.environ.get("SONGLAB_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        yield browser
        browser.close()


class Server:
    """`songlab` on a free loopback port. `command` replaces it; `{port}` is filled in."""

    def __init__(self, *arguments, command=None, cwd=None, **environment):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/"
        usual = [sys.executable, "-m", "recsys", *arguments, "--no-browser", "--port={port}"]
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = subprocess.Popen(
            [str(word).replace("{port}", str(self.port)) for word in command or usual],
            env=os.environ | {name: str(value) for name, value in environment.items()},
            cwd=cwd,
            stdout=self._log,
            stderr=subprocess.STDOUT,
        )

    def __enter__(self):
        deadline = time.monotonic() + 60
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return self
            time.sleep(0.02)
        self.process.kill()
        raise RuntimeError(f"The app did not start:\n{self.log}")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()


def new_page(browser, width=1280, height=900, dark=False):
    scheme = "dark" if dark else "light"
    page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=scheme)
    page.set_default_timeout(20_000)
    page.add_init_script(NOTE_REQUESTS)
    return page


def settle(page, seconds=120):
    """Wait until the page has been idle for a moment."""
    deadline, calm = time.monotonic() + seconds, 0
    while calm < 6:
        assert time.monotonic() < deadline, "The page never came to rest."
        page.wait_for_timeout(60)
        calm = calm + 1 if page.evaluate(IDLE) else 0
    return page


def visit(browser, url, **look):
    page = new_page(browser, **look)
    page.goto(url)
    return settle(page)


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()


def toggle_panel(page, title):
    page.get_by_test_id("stSidebar").locator("summary").filter(has_text=title).click()


def slide(page, label, share):
    """Click a slider's track at a share of its length."""
    slider = page.get_by_test_id("stSlider").filter(has_text=label)
    slider.scroll_into_view_if_needed()
    box, thumb = slider.bounding_box(), slider.get_by_role("slider").bounding_box()
    page.mouse.click(box["x"] + 8 + share * (box["width"] - 16), thumb["y"] + thumb["height"] / 2)


def choose(page, label, option):
    box = page.get_by_test_id("stSelectbox").filter(has_text=re.compile(re.escape(label))).first
    box.scroll_into_view_if_needed()
    page.wait_for_timeout(100)  # Scrolling closes an open list.
    box.get_by_role("combobox").click()
    page.get_by_role("option", name=option).first.click()


def type_in(page, label, text):
    field = page.get_by_label(label, exact=True).and_(page.locator("input, textarea"))
    field.fill(text)
    field.press("Enter")


def titles(page, method):
    return page.locator(f".sl-list[data-method='{method}'] li b").all_inner_texts()


def upload(page, label, name, text):
    upload_files(page, label, {name: text.encode()})


def upload_files(page, label, files):
    uploader = page.get_by_test_id("stFileUploader").filter(has_text=label)
    payloads = [{"name": n, "mimeType": "text/plain", "buffer": own} for n, own in files.items()]
    uploader.locator("input").set_input_files(payloads)
    page.wait_for_timeout(300)
    settle(page)
