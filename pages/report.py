"""Can I have this as one file to send?"""

from recsys.ui import report, shell
from recsys.ui.widgets import errors_shown

page = shell.page(__file__)
report.answer(page)
report.brief(page)
with errors_shown():
    report.preview(page)
report.all_lists(page)
