"""Can I have this as one file to send?"""

from recsys.ui import report, shell
from recsys.ui.widgets import errors_shown

lab = shell.lab(__file__)
report.answer(lab)
brief = report.brief(lab)
with errors_shown():
    report.preview(lab, brief)
report.all_lists(lab)
