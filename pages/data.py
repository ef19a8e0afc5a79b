"""What is loaded, what was dropped, and how do I load my own?"""

from recsys.ui import shell
from recsys.ui.data import choose, columns, own_lists, profile
from recsys.ui.widgets import errors_shown

page = shell.page(__file__)
profile.answer(page)
choose.origin(page)

with errors_shown():
    if columns.understood(page):
        profile.reading(page)
        profile.filters(page)
        profile.overview(page)
        own_lists.exchange(page)
