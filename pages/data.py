"""What is loaded, what was dropped, and how do I load my own?"""

from recsys.ui import choose_data, columns, own_lists, profile, shell
from recsys.ui.widgets import errors_shown

lab = shell.lab(__file__)
profile.answer(lab)
choose_data.origin(lab)

with errors_shown():
    if columns.understood(lab):
        profile.filters(lab)
        profile.overview(lab)
        own_lists.exchange(lab)
