"""On a log, fill is what is trending."""

from functools import cache

import pytest

import recsys
from recsys import Rules
from recsys.methods.registry import BUILT_IN
from recsys.present.rules import in_force
from tests.logs import plays_at
from tests.support import PLAYS, quick, triplets
from tests.visit import Visit

CHARTS = Rules(fill="popular")
PERSONAL = [kind for kind in BUILT_IN if kind not in (recsys.Popularity, recsys.Trending)]


def songs(model, user=None, n=30):
    return model.recommend(user, n, None if user else [])["song"].tolist()


@cache
def fitted(kind, data):
    return quick(kind).fit(data)


@pytest.mark.parametrize("kind", PERSONAL)
def test_a_newcomer_gets_what_is_trending(kind, log):
    found = fitted(kind, log).recommend(history=[], n=30)
    assert found["song"].tolist() == songs(recsys.Trending().fit(log))
    assert set(found["source"]) == {"fill"} and not found["score"].any()


def test_popularity_and_ties_stay_with_the_all_time_charts(log):
    charts, everything = log.songs[log.by_popularity].tolist(), len(log.songs)
    assert songs(recsys.Popularity().fit(log), n=everything) == charts
    assert songs(recsys.ItemItem().fit(log).with_rules(CHARTS)) == charts[:30]
    assert songs(recsys.ItemItem().fit(log)) != charts[:30]


@pytest.mark.parametrize(
    "rules", [Rules(), Rules(artists="known"), Rules(artists="new"), Rules(from_year=1990)]
)
def test_a_short_list_is_topped_up_in_the_order_of_trending(log, rules):
    own, trending = (
        method.fit(log).with_rules(rules).recommend("demo-007", len(log.songs))
        for method in (recsys.ItemItem(neighbours=1), recsys.Trending())
    )
    fill = own[own["source"] == "fill"]
    chosen = trending["song"].isin(own["song"][own["source"] == "model"])
    assert len(fill) > 3 and not fill["score"].any()
    assert fill["song"].tolist() == trending["song"][~chosen].tolist()


def test_the_ranks_that_are_scored_follow_the_fill_and_it_knows_only_the_training_plays():
    rows = [(user, "old", 0) for user in "abc"] + [(user, "fresh", 99) for user in "de"]
    rows += [("f", "later", 1), *((user, "later", 101) for user in "abcde"), ("new", "fresh", 101)]
    split = recsys.load(plays_at(*rows)).split(cut="2024-04-10")
    for rules, order in ((Rules(), ["fresh", "old", "later"]), (CHARTS, ["old", "fresh", "later"])):
        evaluation = recsys.evaluate(split, [recsys.UserUser()], rules=rules)
        assert evaluation.lists("new")["song"].tolist() == order
        ap = evaluation.per_user().set_index("user")["ap"]
        assert ap["new"] == 1 / (order.index("fresh") + 1)


def test_without_times_the_setting_changes_nothing(data):
    model = fitted(recsys.HPF, data)
    assert model.recommend(history=[]).equals(model.with_rules(CHARTS).recommend(history=[]))


@pytest.mark.parametrize("rules", [Rules(), CHARTS])
def test_a_model_file_keeps_its_fill(log, rules, tmp_path):
    model = fitted(recsys.HPF, log).with_rules(rules)
    recsys.save_model(model, tmp_path / "model")
    assert songs(recsys.load_model(tmp_path / "model"), "somebody new") == songs(model)


def test_the_fill_is_no_rule_and_no_part_of_what_rules_cost(log):
    assert not CHARTS and in_force(CHARTS) == ""
    rules = Rules(fill="popular", without=["no such song"])
    evaluation = recsys.evaluate(log.split(), [recsys.ItemItem(neighbours=1)], rules=rules)
    assert "stays the same" in recsys.report(evaluation, sections=[]).html


def test_the_app_offers_it_on_logs_alone_and_no_rules_keeps_it(write):
    link = {"v": "3", "methods": "popularity", "rules.per_artist": "2"}
    visit = Visit(**link).open_panel("panel-rules")
    visit.widget("radio", "Fill short lists with").set_value("popular")
    visit.open_panel("panel-rules").widget("button", "No rules").click()
    assert visit.open_panel("panel-rules").tab.study.rules == CHARTS
    write("data/plays.txt", triplets(PLAYS))
    visit = Visit(**link, data="folder", plays="plays.txt").open_panel("panel-rules")
    labels = [radio.label for radio in visit.app.radio]
    assert not visit.errors and "Fill short lists with" not in labels
