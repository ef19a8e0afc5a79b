"""What is loaded, what was dropped, and how do I load my own?"""

from recsys.ui import choose_data, profile, shell
from recsys.ui.widgets import errors_shown

lab = shell.lab(__file__)
profile.answer(lab)
choose_data.origin(lab)

with errors_shown():
    if choose_data.columns(lab):
        profile.filters(lab)
        profile.overview(lab)
        choose_data.own_lists(lab)
