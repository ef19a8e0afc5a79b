"""Shows how the data's files were understood, and asks about what is unclear."""

from contextlib import suppress

from recsys.engine.loading import previewing
from recsys.errors import SonglabError
from recsys.formats.columns.reading import UnreadableError
from recsys.ui import questions
from recsys.ui.page import Page
from recsys.ui.server import Container


def understood(page: Page, problems: Container) -> bool:
    """Shows a panel per file. Returns False if one has a question, shown among `problems`."""
    tab, fault = page.tab, None
    if not tab.study.plays:
        return True

    if page.data is None and isinstance(page.obstacle, UnreadableError):
        fault = page.obstacle.preview
        with problems:
            questions.fault(page.obstacle, tab.answer)
    previews = []
    with suppress(SonglabError):  # Reading names the same fault.
        previews = page.poll(previewing(page.run.files)) or []
    for preview in previews:
        if not fault or (preview.role, preview.file) != (fault.role, fault.file):
            questions.panel(
                preview, tab.answer, is_open=tab.origin == "upload" and len(previews) == 1
            )
    return fault is None
