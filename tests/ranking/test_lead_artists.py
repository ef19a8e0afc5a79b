"""All rules and measures count a song for its lead artist."""

import pandas as pd
import pytest

import recsys
from recsys import Rules
from recsys.data.names import lead_artists
from recsys.formats.answers import Guidance
from recsys.formats.song_sets import songs_named_in
from tests.support import dataset, renamed

CREDITS = ["Eminem", "Eminem / Nate Dogg", "EMINEM feat. Dido", "Eminem;D12", "Love", "Love/Hate"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Eminem", "Eminem / Dr. Dre / 50 Cent"),
        ("Beyonce", "Beyoncé feat. Jay-Z"),
        ("Fort Minor", "Fort Minor (Featuring John Legend)"),
        ("Bob Marley", "Bob Marley & The Wailers"),
        ("Hans Zimmer", "Hans Zimmer_ James Newton Howard"),
        ("Iron And Wine", "Iron & Wine"),
        ("AC/DC", "AC/DC feat. Somebody"),
    ],
)
def test_guests_and_spellings_make_no_other_artist(one, other):
    assert len(set(lead_artists([one, other]).to_pylist())) == 1


def test_acts_whose_names_begin_alike_stay_apart():
    acts = ["AC/DC", "AC", "Simon & Garfunkel", "Simon", "Earth, Wind & Fire", "Earth"]
    acts += ["Sly & Robbie", "Sly & The Family Stone", "Love and Rockets", "Love", "(hed) p.e."]
    acts += ["The Mamas & The Papas", "The Mamas", "Man With No Name", "Man", "!!!", ""]
    assert len(set(lead_artists(acts).to_pylist())) == len(acts)


@pytest.fixture(scope="module")
def split():
    """The songs are 0 to 6, by falling popularity. The one scored listener has played song 1."""
    rows = [(f"u{user}", str(song), 1) for song in range(6) for user in range(12 - 2 * song)]
    titles = ["Stan", "Shake", "Stan (Live)", "Band", "Alone", "Alone", "Again"]
    data = dataset([*rows, ("fan", "1", 1), ("u0", "6", 1)])
    named = renamed(data, artists=[*CREDITS, "Love"], titles=titles)
    return named.split(test=dataset([("fan", "5", 1)]))


@pytest.mark.parametrize(
    ("rules", "songs"),
    [
        (Rules(per_artist=1), "045"),
        (Rules(artists="known"), "023"),
        (Rules(artists="new"), "456"),
        (Rules(versions="one"), "03456"),
    ],
)
def test_every_rule_counts_the_lead_artist(split, rules, songs):
    model = recsys.Popularity().fit(split.train).with_rules(rules)
    assert "".join(model.recommend("fan")["song"]) == songs


def test_every_measure_counts_the_lead_artist(split):
    evaluation = recsys.evaluate(split, [recsys.Popularity()])
    variety = evaluation.variety().iloc[0]
    assert variety[["artists_per_list", "crowded_share", "new_artist_share"]].tolist() == [
        3,
        1,
        0.5,
    ]
    assert evaluation.list_contents()["known_artists"][0] == 0.5


@pytest.mark.parametrize(("artist", "songs"), [("eminem", "0123"), ("Love", "46")])
def test_a_file_of_artists_names_their_songs_with_guests(split, artist, songs):
    table, catalogue = pd.DataFrame({"artist": [artist]}), split.train.catalogue
    flags = songs_named_in(table, "without", Guidance.of({}), catalogue)
    assert "".join(catalogue.songs[flags]) == songs
