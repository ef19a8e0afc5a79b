"""The pages with first songs given."""

import pytest

import recsys
from recsys.engine import launch
from recsys.ui.state import CompareState
from tests.visit import Visit


@pytest.fixture
def visit(write, data):
    rows = ["playlist_id,pos,artist,title"]
    for user in data.users:
        songs = enumerate(data.history(user).itertuples())
        rows += [f'{user},{place},"{song.artist}","{song.title}"' for place, song in songs]
    study = recsys.Study(plays=write("lists.csv", "\n".join(rows)), given=5, methods=["item-item"])
    launch.configure(launch.Launch(study))
    return Visit()


def test_pages_show_the_given_songs_of_a_playlist(visit):
    assert "300 playlists" in visit.text
    assert "The methods are given 5 songs of this playlist" in visit.text
    assert visit.widget("text_input", "Playlist ID, or its start").value
    assert "charts" in visit.go_to("evaluate").view("given").text
    assert "Every step has the same fits" in visit.text
    for section in ("metrics", "sure", "whom", "beyond", "rules", "example"):
        assert not visit.view(section).errors
    for page in ("scores", "explore", "tune", "report", "data"):
        assert not visit.go_to(page).errors


def test_a_new_listener_starts_from_artists(visit):
    visit.set("toggle", "What if? Or your own history", True)
    for key in ("artist-0", "artist-1"):
        visit.app.button(key=key).click()
        visit.settle()
    state = visit.tab.state(CompareState)
    assert state.is_new_listener
    assert len(state.edits) == 6
    assert "(a new playlist)" in visit.text
