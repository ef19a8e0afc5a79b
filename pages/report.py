"""Can I have this as one file to send?"""

from recsys.ui import report, shell
from recsys.ui.widgets import errors_shown

SECTIONS = {"report": "The report", "lists": "Lists for all listeners"}

page = shell.page(__file__)
report.answer(page)

match shell.sections(page, SECTIONS):
    case "report":
        report.brief(page)
        with errors_shown():
            report.preview(page)
    case "lists":
        report.all_lists(page)
