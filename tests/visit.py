"""A visit to the app, without a browser."""

import html
import json
import re
import time
from unittest import mock

from streamlit.testing.v1 import AppTest

from recsys.ui import server
from tests.support import ROOT


class Visit:
    def __init__(self, page="compare", **url):
        self.app = AppTest.from_file(ROOT / "app.py", default_timeout=60)
        self.app.query_params.update(url)
        self.drawn = []
        """This has the HTML of every run, with the notices that are shown only once."""
        self.go_to(page)

    @property
    def address(self):
        """This is the page and the query, as the browser's history would keep them."""
        return self.page, dict(self.app.query_params)

    def reloaded(self):
        """Returns another tab at the same address."""
        return Visit(self.page, **self.app.query_params)

    def back_to(self, address):
        """Goes to an earlier address as Back and Forward do."""
        page, query = address
        self.app.switch_page(f"pages/{page}.py")
        self.app.query_params.clear()
        self.app.query_params.update(query)
        with mock.patch.object(server, "came_by_history", return_value=True):
            self.run_once()
        return self.settle()

    def upload(self, label, name, content):
        uploader = next(own for own in self.app.file_uploader if own.label.startswith(label))
        file = (name, content.encode() if isinstance(content, str) else content, "text/plain")
        uploader.set_value([file] if uploader.proto.multiple_files else file)
        return self.settle()

    def go_to(self, page):
        self.app.switch_page(f"pages/{page}.py")
        return self.settle()

    def settle(self):
        return self.until(lambda: 'class="sl-progress"' not in self.html)

    def until(self, is_so):
        deadline = time.monotonic() + 90
        self.run_once()
        while not is_so():
            assert time.monotonic() < deadline
            time.sleep(0.03)
            self.run_once()
        return self

    def run_once(self):
        self.app.run()
        assert not self.app.exception, self.app.exception[0].stack_trace
        parts = [element.proto.body for element in self.app.get("html")]
        sent = [json.loads(own.proto.json or "null") for own in self.app.get("bidi_component")]
        parts += [data for data in sent if isinstance(data, str)]
        self.html = "\n".join(part for part in parts if not part.startswith("<style>"))
        self.drawn.append(html.unescape(self.html))
        self.page = self.app.session_state["page"].lower()
        return self.html

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", self.html)).split())

    @property
    def lead(self):
        """This is the sentence with which the page opens."""
        return html.unescape(re.search(r'class="sl-lead".*?>(.*?)<', self.html, re.DOTALL)[1])

    @property
    def errors(self):
        return [html.unescape(text) for text in re.findall(r'role="alert">(.*?)</p>', self.html)]

    @property
    def tab(self):
        return self.app.session_state["tab"]

    def widget(self, kind, label):
        return next(widget for widget in getattr(self.app, kind) if widget.label == label)

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.settle()

    def click(self, label):
        self.widget("button", label).click()
        return self.settle()

    def open_panel(self, key):
        self.app.session_state[key] = True
        return self.settle()

    def view(self, name):
        self.tab.look(section=name)
        return self.settle()
