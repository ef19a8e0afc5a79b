"""Advice on cases that are easy to get wrong, through each interface."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.evaluation.contenders import line_up
from recsys.evaluation.result import Result
from recsys.evaluation.scoring import Scoring
from recsys.formats import export
from recsys.present import advice, breakdowns, grounds, rules
from tests.verdicts import served, skewed, verdict_on
from tests.visit import Visit


def lists_of(model):
    return pd.concat(model.recommend_all(n=100))[["user", "rank", "song"]]


def answers_of(split):
    """Lists that have seen the held-out songs."""
    pairs = split.test.plays.tocoo()
    table = pd.DataFrame({"user": split.test.users[pairs.row], "song": split.test.songs[pairs.col]})
    return table.assign(rank=table.groupby("user").cumcount() + 1)


def page_one(evaluation):
    html = recsys.report(evaluation, sections=[]).html
    return re.sub(r"<[^>]+>", " ", html.partition("<body>")[2].partition("<h2>")[0])


def hits_for(split, **flags):
    """An evaluation in which each method has a perfect list for the flagged listeners."""
    users = np.arange(len(split.test.users))
    lineup = line_up([recsys.Popularity(), recsys.ItemItem()][: len(flags)])
    results = {
        own.name: Result(users, np.arange(len(users) + 1), hit.astype(int), None, None)
        for own, hit in zip(lineup, flags.values(), strict=True)
    }
    return recsys.Evaluation(Scoring(split), lineup, results)


def test_one_noisy_cut_does_not_hand_the_win_to_a_method_with_half_the_figure():
    rng, truth = np.random.default_rng(3), {"popularity": 0.1, "user-user": 1, "hpf": 2}
    cuts = [skewed(rng, 70, truth) for _ in range(3)]
    cuts[1]["user-user"][0] += 1.05 * cuts[1]["hpf"].sum() - cuts[1]["user-user"].sum()
    overall = {name: np.mean([cut[name] for cut in cuts], axis=0) for name in truth}
    said = advice.in_short(verdict_on(overall, windows=cuts))
    assert said.startswith("Ship HPF")
    assert "HPF scores highest at 2 of 3 cuts in time, and is clearly beaten at none." in said


def test_the_simple_methods_take_part_at_every_cut(log):
    evaluation = recsys.evaluate(log.split(target="all"), [recsys.Popularity()])
    found = recsys.advise(evaluation, windows=3)
    assert found.field == ["popularity", "trending", "favourites", "same-artist"]
    assert found.reasons[0] == "Ship Favourites."
    assert "Favourites scores highest at 3 of 3 cuts" in str(found)
    backtest = recsys.backtest(evaluation.split, [recsys.Popularity()], windows=3)
    assert str(found).startswith(recsys.advice(evaluation, backtest))


def test_every_gain_is_against_the_best_simple_method(log):
    values = served(1000, popularity=80, user_user=97, trending=102, blend=129)
    verdict = verdict_on(values, windows=[values] * 3)
    assert advice.headline(verdict) == "Ship Blend."
    assert grounds.gain(verdict).startswith("Blend gains +26% in MAP (95% interval +")
    assert "over Trending" in grounds.gain(verdict)
    assert "13 in 100 listeners, against 10 for Trending" in grounds.top_lists(verdict, log.split())


@pytest.mark.parametrize(("baseline", "action"), [(None, "ship"), ("production", "keep")])
def test_better_lists_from_production_are_not_replaced(data, write, baseline, action):
    split = recsys.load(write("plays.txt", export.triplets(data))).split()
    lists = recsys.read_lists(lists_of(recsys.EASE().fit(split.train)), "production", split)
    methods = [recsys.ItemItem(neighbours=3), lists]
    evaluation = recsys.evaluate(split, methods, baseline=baseline)
    found = recsys.advise(evaluation)
    assert (found.action, found.method) == (action, "production")
    assert "The gain" in page_one(evaluation) and "The cost to run" not in page_one(evaluation)


def test_lists_that_have_seen_the_answers_get_no_advice_until_they_are_trusted(split):
    methods = [recsys.ItemItem(), recsys.read_lists(answers_of(split), "leak")]
    evaluation = recsys.evaluate(split, methods)
    found = recsys.advise(evaluation)
    assert (found.action, found.method, found.is_clear) == ("withheld", None, False)
    assert "leak may have seen the answers" in page_one(evaluation)
    assert "%" not in page_one(evaluation) and "wins" not in recsys.verdict(evaluation)
    assert recsys.advise(recsys.evaluate(split, methods, trust="leak")).method == "leak"
    with pytest.raises(recsys.SonglabError, match="no lists 'item-item' to trust"):
        recsys.evaluate(split, methods, trust="item-item")


def test_the_artist_alone_can_beat_the_methods_that_were_asked_for():
    rng = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"a{artist}-{song}")
        for user in range(300)
        for artist in rng.choice(300, 3, replace=False)
        for song in rng.choice(12, 4, replace=False)
    ]
    plays = pd.DataFrame(rows, columns=["user", "song"])
    songs = plays["song"].drop_duplicates()
    data = recsys.load(
        plays, pd.DataFrame({"song_id": songs, "artist": songs.str.split("-").str[0]})
    )
    methods = [recsys.ItemItem(), recsys.HPF(factors=5, iterations=10, restarts=1)]
    found = recsys.advise(recsys.evaluate(data.split(), methods))
    assert found.method == "same-artist"
    assert "names were given to HPF and Same artist, but not to Item-item." in str(found)


def test_a_large_cost_has_its_size_even_where_it_is_not_clear(split):
    users = np.arange(len(split.test.users))
    free, ruled = hits_for(split, a=users < 8), hits_for(split, a=(users >= 6) & (users < 10))
    scoring = Scoring(split, rules=recsys.Rules(per_artist=2))
    ruled = recsys.Evaluation(scoring, ruled.contenders, ruled.results)
    start = "With at most two songs per artist, the MAP of Popularity changes by −50% "
    interval = r"\(95% interval −\d+% to \+\d+%\)\."
    assert re.fullmatch(start + interval, rules.cost(ruled, free, "popularity"))


def test_keeping_says_how_large_a_gain_could_be_hidden():
    verdict = verdict_on(served(popularity=30, item_item=60, blend=63), "item-item")
    most = verdict.gap("blend", "item-item").share.high
    assert advice.headline(verdict) == "Keep Item-item." and most > 0.1
    assert f"could still hide a gain of up to {most:.0%}. With Blend" in grounds.gain(verdict)
    far_ahead = verdict_on(served(popularity=30, item_item=90), "item-item")
    assert grounds.gain(far_ahead).startswith("The data rules out a gain")


def test_an_unproven_lead_is_called_so():
    verdict = verdict_on(served(popularity=30, item_item=60, blend=63))
    assert advice.headline(verdict) == "Ship Blend, though its lead is unproven."
    assert "Item-item is simpler, but could be up to 1" in advice.in_short(verdict)


def test_cautions_stand_only_where_they_apply(split):
    values = served(popularity=30, item_item=60)
    assert [own[:9] for own in grounds.cautions(verdict_on(values), split.train)] == ["Not tried"]
    lopsided = values | {"item-item": np.r_[np.ones(2), np.full(298, 0.001)]}
    lopsided["popularity"] = values["popularity"] / 1000
    verdict = verdict_on(lopsided, top_hits=served(popularity=90, item_item=30))
    hits, few, _ = grounds.cautions(verdict, split.train)
    assert hits.startswith("Hits in the top 10 clearly favour Popularity over Item-item (+200%")
    assert few == "Most of the MAP of Item-item comes from 2 of the 300 listeners."


def test_the_groups_for_whom_it_fails(split):
    lengths = split.questions.history_lengths(np.arange(len(split.test.users)))
    is_short = lengths <= np.quantile(lengths, 0.25, method="lower")
    evaluation = recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()])
    verdict = verdict_on({"popularity": is_short, "item-item": ~is_short})
    said = breakdowns.weak_spots(verdict, evaluation)
    assert (
        f"clearly worse than Popularity for the {is_short.sum()} listeners with a history" in said
    )
    assert "not clearly better" not in said


@pytest.mark.parametrize("metric", ["ndcg", "recall", "hit_rate", "mrr"])
def test_the_metric_drives_every_comparison(log, metric):
    split, own = log.split(), {"k": 10, "metric": metric}
    evaluation = recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()], **own)
    rows = evaluation.per_user().pivot(index="user", columns="method", values=metric)
    assert evaluation.ranking() == list(rows.mean().sort_values(ascending=False).index)
    gap = evaluation.difference("item-item", "popularity").estimate.mean
    assert gap == pytest.approx((rows["item-item"] - rows["popularity"]).mean())
    summary = evaluation.summary()
    assert summary[metric].between(summary[f"{metric}_low"], summary[f"{metric}_high"]).all()
    charts, expected = [recsys.Popularity()], pytest.approx(rows["popularity"].mean())
    assert recsys.backtest(split, charts, windows=1, **own)[metric][0] == expected
    assert recsys.repeat(split, charts, seeds=1, **own)[metric][0] == expected
    assert evaluation.tighten().query("per_artist == 0")[metric].iloc[0] == expected
    validated = recsys.validate(split, charts[0], **own).mean
    assert validated != recsys.validate(split, charts[0], k=10).mean
    assert recsys.sweep(split, charts[0], "by", ["listeners"], **own)[metric][0] == validated
    trials = recsys.tune_trials(split, charts[0], **own)
    assert trials[0].score.mean == trials.table()[metric][0] == validated
    assert "MAP" not in page_one(evaluation) + str(recsys.advise(evaluation))


def test_an_empty_window_is_named_and_the_others_count(songlab, write):
    days = [f"2024-01-{day:02}" for day in range(1, 9)]
    songs = ["a", "b", "a", "b", "c", "d", "c", "d"]
    rows = [
        f"u{user},{song},{day}" for user in range(3) for song, day in zip(songs, days, strict=True)
    ]
    plays = write("log.csv", "\n".join(["user,song,played_at", "x,c,2024-01-01", *rows]))
    flags = ["--cut", "2024-01-05", "--windows", 2, "--method", "popularity"]
    outcome = songlab("evaluate", plays, *flags, "--format", "json")
    first, second = outcome.json[0]["windows"]
    assert (first["users"], second["users"], second["map"]) == (3, 0, None) and first["map"] > 0
    assert "Nobody could be scored in the window from 7 Jan" in outcome.err
    assert songlab("report", plays, *flags).code == songlab("evaluate", plays, *flags).code == 0


def test_every_interface_gives_the_same_advice(songlab):
    flags = [
        "--demo",
        "--method",
        "item-item",
        "--baseline",
        "trending",
        "--metric",
        "ndcg",
        "-k",
        30,
    ]
    found = songlab("advise", *flags, "--format", "json").json
    assert (found["baseline"], found["metric"], found["k"]) == ("trending", "ndcg", 30)
    assert songlab("advise", *flags).out.splitlines() == found["reasons"]
    study = recsys.from_command(" ".join(["songlab", "advise", *map(str, flags)]))
    evaluation = recsys.Run(study).evaluate()
    assert vars(recsys.advise(evaluation)) == found
    link = {"v": "3", "methods": "item-item", "baseline": "trending", "metric": "ndcg", "k": "30"}
    texts = [Visit(page, **link).text for page in ("evaluate", "report")]
    for text in (*texts, songlab("evaluate", *flags).err, " ".join(page_one(evaluation).split())):
        assert recsys.advice(evaluation) in text


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        (["--baseline", "User-User"], "user-user"),
        (["--baseline", "item-item,neighbours:5"], "item-item-2"),
        (["--pin", "item-item,neighbours:5", "--baseline", "Item-item, pin 1"], "item-item-2"),
    ],
)
def test_a_baseline_is_a_method_or_a_pin(songlab, files, flags, name):
    found = songlab("advise", *files, "--method", "item-item", *flags, "--format", "json").json
    assert found["baseline"] == name and len(found["field"]) == 4


def test_an_unknown_baseline_is_refused(songlab, files):
    outcome = songlab("advise", *files, "--baseline", "prod")
    assert (
        outcome.code and "There is no baseline 'prod' here. Choose from: popularity" in outcome.err
    )
    visit = Visit("evaluate", v="3", methods="item-item", baseline="prod")
    assert visit.tab.study.baseline == "" and not visit.errors


def test_the_command_line_says_how_to_trust_lists(songlab, files, split, write):
    lists = write("leak.csv", answers_of(split).to_csv(index=False))
    command = ["advise", *files, "--method=item-item", "--lists", lists, "--format=json"]
    outcome = songlab(*command)
    assert outcome.json["action"] == "withheld" and outcome.err.endswith("add: --trust leak\n")
    assert songlab(*command, "--trust", "leak").json["method"] == "leak"


def test_all_is_every_method_that_the_data_can_serve(songlab, write, data, log):
    plays = write("plays.txt", export.triplets(data))
    names = recsys.from_command(f"songlab evaluate {plays} --method all").method_names
    assert "blend" in names and not {"trending", "follows", "favourites", "same-artist"} & {*names}
    assert len(recsys.from_command("songlab report --demo --target all --method all").methods) == 14
    quick = ["--set=blend.epochs=1", "--set=blend.splits=2", "--set=hpf.restarts=1"]
    found = songlab("advise", plays, "--method", "all", *quick, "--format=json").json
    assert found["field"] == names and "Not tried" not in json.dumps(found)


def test_the_app_takes_a_baseline_and_offers_the_advised_model():
    visit = Visit("evaluate", v="3", methods="item-item")
    advised = recsys.advise(recsys.Run(visit.tab.study).evaluate()).method
    assert visit.go_to("report").view("lists").widget("selectbox", "Method").value == advised
    visit.set("selectbox", "What runs today", advised)
    assert visit.tab.study.baseline == advised and "Keep " in visit.go_to("evaluate").text


def test_where_the_items_are_artists_nothing_is_said_of_their_names(data):
    names = pd.DataFrame({"song_id": data.songs, "artist": ["Twin", "twin", *data.songs[2:]]})
    pairs = data.plays.tocoo()
    plays = pd.DataFrame({"user": data.users[pairs.row], "song": data.songs[pairs.col]})
    methods = [recsys.ItemItem(), recsys.HPF(factors=5, iterations=10, restarts=1)]
    assert "artist" not in page_one(recsys.evaluate(recsys.load(plays, names).split(), methods))


def test_an_example_of_the_advised_method_shows_its_list():
    visit = Visit("evaluate", v="3", methods="item-item", view="sure")
    assert "Ship Same artist" in visit.text
    assert 'data-method="same-artist"' in visit.click("Listener 1").html
