from dataclasses import replace

import pandas as pd
import pytest

import recsys
from recsys.data.catalogue import Catalogue
from recsys.present.rules import in_force, phrases
from recsys.ranking.rules import NO_RULES, Rules, rule

BARE = Catalogue.of(pd.Index(["1", "2"]))


class MoreRules(Rules):
    shortest_title: int = rule(
        recsys.slider(0, 0, 50, label="Shortest title", help="In letters."),
        words=lambda letters: f"titles of {letters} letters or more",
        needs="titles",
        permits=lambda catalogue, letters: catalogue.titles.str.len() >= letters,
    )


def test_a_rule_that_is_declared_in_one_place_acts_and_is_worded(data):
    rules, model = MoreRules(shortest_title=18, per_artist=1), recsys.Popularity().fit(data)
    free, ruled = (model.with_rules(own).recommend(data.users[0]) for own in (MoreRules(), rules))
    assert free["title"].str.len().min() < 18 <= ruled["title"].str.len().min()
    assert in_force(rules) == "Rules: at most one song per artist; titles of 18 letters or more."
    assert rules.as_dict()["shortest_title"] == 18 and not MoreRules()
    assert rules.served_by(data.catalogue) == rules


def test_it_is_idle_where_the_data_cannot_serve_it(data):
    untitled = replace(data, catalogue=Catalogue.of(data.songs))
    rules, model = MoreRules(shortest_title=18), recsys.Popularity().fit(untitled)
    assert model.with_rules(rules).recommend(data.users[0]).equals(model.recommend(data.users[0]))
    assert model.with_rules(rules).rules.notes() == [
        "The rule about titles has no effect, as this data does not tell them."
    ]


def test_a_rule_is_offered_where_the_data_can_serve_it_or_it_is_on(data):
    assert NO_RULES.offered(BARE) == ["mainstream", "only", "without"]
    assert Rules(to_year=1990).offered(BARE) == ["mainstream", "to_year", "only", "without"]
    assert {"per_artist", "versions", "artists"} <= set(NO_RULES.offered(data.catalogue))


@pytest.mark.parametrize("name", ["per_artist", "mainstream"])
def test_a_tightening_has_steps_on_the_slider_and_a_measure_of_variety(name, split):
    declared = Rules.declared()[name]
    assert declared.steps and set(declared.steps) <= set(NO_RULES.param(name).stops())
    assert declared.measure[0] in recsys.evaluate(split, [recsys.Popularity()]).variety()


def test_keys_and_words_are_those_that_saved_runs_hold():
    rules = Rules(
        per_artist=4,
        versions="one",
        mainstream=-0.5,
        artists="known",
        from_year=1980,
        to_year=1990,
        genres=["Rock", "Pop"],
        without_genres="Jazz",
        only=[1, 2],
        without=[3],
    )
    assert (NO_RULES.fingerprint, rules.fingerprint) == (
        "cea9b913ef3a63472f5bc8a1f653b58a",
        "b4c3495f6e7d8c752fe86a1753d364a6",
    )
    assert phrases(rules) == [
        "at most 4 songs per artist",
        "one version of a song",
        "less mainstream (-0.5)",
        "only artists already played",
        "only Pop or Rock",
        "no Jazz",
        "nothing from before 1980",
        "nothing from after 1990",
        "only 2 listed songs",
        "leaving out 1 listed song",
    ]
