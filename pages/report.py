"""What do we ship, and can I have that as a file? Has it changed since last time?"""

from recsys.ui import shell
from recsys.ui.report import document, runs, saving, takeaway
from recsys.ui.widgets import errors_shown

SECTIONS = {"report": "The report", "lists": "The model and its lists", "runs": "Saved runs"}

page = shell.page(__file__)
verdict = document.answer(page)

match shell.sections(page, SECTIONS):
    case "report":
        document.brief(page)
        with errors_shown():
            document.preview(page)
    case "lists":
        page.require_song_files()
        with errors_shown():
            takeaway.downloads(page, verdict)
    case "runs":
        saving.form(page)
        runs.saved_runs(page)
