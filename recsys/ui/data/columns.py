"""How the data's files were understood."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from streamlit.delta_generator import DeltaGenerator

from recsys.errors import SonglabError
from recsys.formats.reading import UnreadableError
from recsys.ui import questions
from recsys.ui.lab import NotReadyError
from recsys.ui.page import Page


def understood(page: Page, problems: DeltaGenerator) -> bool:
    """A panel per file. False if one has a question, which then stands among the `problems`."""
    tab, fault = page.tab, None
    if not tab.study.plays:
        return True

    def answered(answers: Mapping[str, Sequence[str]]) -> None:
        tab.choose(tab.study.with_answers(answers))

    try:
        with suppress(NotReadyError):
            page.run.loaded  # noqa: B018
    except UnreadableError as error:
        fault = error.preview
        with problems:
            questions.fault(error, answered)
    except SonglabError:
        pass  # The rest of the page names it, and still has the sliders that may mend it.
    previews = []
    with suppress(SonglabError):  # Reading names the same fault.
        previews = page.lab.get(page.as_chosen.previewing()) or []
    for preview in previews:
        if not fault or (preview.role, preview.file) != (fault.role, fault.file):
            questions.panel(
                preview, answered, is_open=tab.origin == "upload" and len(previews) == 1
            )
    return fault is None
