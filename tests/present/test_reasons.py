"""Reasons and taste groups are worded so that they point the right way."""

import re

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.data.history import Histories
from recsys.present.listener import leaning
from recsys.present.reasons import SPREAD, shown_reasons
from tests.support import quick

AGAINST = re.compile(r"[Nn]one of|No similar|nothing else|unlike any|unknown| less |fewer than")


def shown(*terms):
    reasons = pd.DataFrame(terms, columns=["reason", "value", "song", "artist"])
    return shown_reasons(reasons, reasons["value"].sum())


def test_no_share_is_above_the_whole():
    bars, note = shown(("A", 1.0, "a", ""), ("B", -0.5, "b", ""), ("Dust", 1e-6, "", ""))
    assert [text for _, _, text in bars] == ["100%", "-50%"] and "take away" in note


def test_a_long_history_is_added_up_by_artist_and_the_rest_by_its_side():
    fan = [(f"Hit {n}", 1.0, f"h{n}", "Blur") for n in range(5)]
    others = [(f"Song {n}", 1.0 if n < 40 else -0.5, f"s{n}", "") for n in range(44)]
    bars, note = shown(*fan, *others, ("Its appeal", 0.6, "", ""))
    sizes = {label: value for label, value, _ in bars}
    assert bars[0][0] == "5 songs by Blur" and sizes["Its appeal"] == 0.6
    assert sizes["33 other songs that speak for it"] == 33
    assert sizes["4 other songs that speak against it"] == -2
    assert sum(sizes.values()) == pytest.approx(43.6) and SPREAD in note


@pytest.mark.parametrize("kind", [recsys.ItemItem, recsys.UserUser, recsys.EASE, recsys.HPF])
def test_terms_know_their_played_songs(data, kind):
    model, own = quick(kind).fit(data), data.history(data.users[0])
    song = data.song_index(model.recommend(data.users[0], 1)["song"][0])
    terms = model.reasons(Histories.of(data, np.array([0])), song).query("song != ''")
    assert len(terms) and len(terms.merge(own, on=["song", "artist"])) == len(terms)


def test_the_blends_facts_point_the_way_of_their_terms(data):
    model, sides = quick(recsys.Blend).fit(data), set()
    for user in data.users[:15]:
        for song in model.recommend(user, 40)["song"][::13]:
            for reason, value in model.explain(song, user).itertuples(index=False):
                if not reason.startswith("Other signals"):
                    assert bool(AGAINST.search(re.sub("“.*?”", "", reason))) == (value < 0), reason
                    sides.add(value < 0)
    assert sides == {True, False}


def test_an_empty_history_leans_to_no_group(data):
    groups = recsys.HPF(factors=6, restarts=2).fit(data).taste_groups(history=[])
    assert not groups["listener_share"].any()
    assert leaning(groups, groups["listener_share"].to_numpy()).startswith("Nothing")


def test_a_group_that_is_as_large_for_everybody_does_not_stand_out():
    groups = pd.DataFrame({"name": ["All sorts", "Jazz"], "share": [0.7, 0.3]})
    assert leaning(groups, np.array([0.75, 0.25])).startswith("No taste group")
    assert "“Jazz”" in leaning(groups, np.array([0.4, 0.6]))
