"""Results by group: the intervals, the groups of a column, and the size of the artist."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import recsys
from recsys.data.arrays import index
from recsys.data.names import lead_artists
from recsys.evaluation.breakdown import linearised
from recsys.evaluation.columns import groups_of
from recsys.evaluation.criteria import NEW_ARTISTS, Novelty
from recsys.evaluation.result import estimate
from recsys.present import breakdown_charts, breakdowns, charts, gaps


@pytest.fixture(scope="module")
def evaluation(split):
    return recsys.evaluate(split, [recsys.Popularity(), recsys.ItemItem()], k=30)


@pytest.fixture(scope="module")
def held_out(evaluation, split):
    """A row per held-out song, with whether each method finds it."""
    entries = split.test.plays.tocoo()
    table = split.test.catalogue.describe(entries.col).assign(user=split.test.users[entries.row])
    found = {name: (r.ranks > 0) & (r.ranks <= 30) for name, r in evaluation.results.items()}
    return table.assign(lead=lead_artists(table["artist"]).to_pylist(), **found)


@pytest.fixture(scope="module")
def trained(split):
    entries = split.train.plays.tocoo()
    table = split.train.catalogue.describe(entries.col).assign(plays=entries.data)
    lead = lead_artists(table["artist"]).to_pylist()
    return table.assign(user=split.train.users[entries.row], lead=lead)


@pytest.fixture(scope="module")
def plans(data):
    return pd.DataFrame({"user": data.users, "Plan": ["free", "free", "paid"] * 100})


def clustered(values, users):
    """The textbook's interval for a ratio in a sample of clusters."""
    sums = pd.Series(np.asarray(values, float)).groupby(np.asarray(users)).agg(["sum", "size"])
    ratio, n = sums["sum"].sum() / sums["size"].sum(), len(sums)
    variance = n / (n - 1) * ((sums["sum"] - ratio * sums["size"]) ** 2).sum() / len(values) ** 2
    margin = stats.t.ppf(0.975, n - 1) * variance**0.5
    return ratio, ratio - margin, ratio + margin


def test_intervals_over_songs_are_those_of_a_sample_of_listeners(evaluation, held_out, trained):
    listeners = held_out["song"].map(trained["song"].value_counts()).fillna(0)
    row = evaluation.by_popularity().query("method == 'item-item'").iloc[-1]
    songs = held_out[listeners >= int(row["segment"].split()[0])]
    assert (row["size"], row["listeners"]) == (len(songs), songs["user"].nunique())
    expected = clustered(songs["item-item"], songs["user"])
    assert row[["value", "low", "high"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("listeners", [70, 1000])
def test_they_cover_the_truth_where_intervals_over_single_songs_do_not(listeners):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        sizes = random.geometric(1 / 15, listeners)
        hits = random.binomial(sizes, random.beta(0.6, 1.4, listeners))
        songs = 1.0 * (np.arange(sizes.sum()) < hits.sum())
        intervals = estimate(linearised(hits, sizes)), estimate(songs)
        covered.append([own.low <= 0.3 <= own.high for own in intervals])
    by_listener, by_song = np.mean(covered, axis=0)
    assert 0.92 < by_listener < 0.97 and by_song < 0.6


def test_the_first_page_compares_new_artists_in_pairs(evaluation, held_out, trained):
    played = set(zip(trained["user"], trained["lead"], strict=True))
    is_new = [pair not in played for pair in zip(held_out["user"], held_out["lead"], strict=True)]
    songs = held_out[np.array(is_new) & (held_out["artist"] != "")]
    novelty = evaluation.breakdown(Novelty())
    segment = next(own for own in novelty.segments if own.label == NEW_ARTISTS)
    gap = novelty.gap(segment, "item-item", "popularity")
    lead = 1.0 * songs["item-item"] - songs["popularity"]
    assert gap[:3] == pytest.approx(clustered(lead, songs["user"]))
    said = breakdowns.weak_spots(evaluation.verdict(), evaluation)
    assert f"Of the {len(songs):,} held-out songs by artists new to the listener" in said
    assert said.endswith(f"for Popularity ({gaps.short_size(gap)}).")


def test_the_first_page_names_at_most_three_weak_groups(evaluation, data):
    table = pd.DataFrame({"user": data.users, "city": [f"C{at % 8}" for at in range(300)]})
    by_city = evaluation.with_breakdowns("city", listeners=table)
    verdict = by_city.verdict()
    behind = np.isin(by_city.users % 8, [2, 3, 4, 5, 6])
    verdict.values["popularity"][:] = 0.1
    verdict.values["item-item"][:] = np.where(behind, 0.05, 0.9)
    said = breakdowns.weak_spots(verdict, by_city)
    assert "clearly worse than Popularity for the 38 listeners whose city is C2" in said
    assert said.count("listeners whose") == 3 and "no clear gain in 2 more groups" in said


def test_tiers_of_artists_have_their_shares(evaluation, held_out, trained, split):
    trained = trained[trained["artist"] != ""]
    audience = trained.groupby("lead")["user"].nunique()
    table = evaluation.by_artist_size().query("method == 'item-item'")
    assert table[["list_share", "listening_share"]].sum().tolist() == pytest.approx([1, 1])
    assert table["size"].sum() == len(held_out)
    row = table[table["segment"].str.contains(" to ")].iloc[-1]
    large = audience.index[audience >= int(row["segment"].split()[0])]
    songs = held_out[held_out["lead"].isin(large)]
    assert (row["size"], row["value"]) == pytest.approx((len(songs), songs["item-item"].mean()))
    plays = trained["plays"][trained["lead"].isin(large)].sum()
    assert row["listening_share"] == pytest.approx(plays / split.train.plays.sum())
    listed = lead_artists(split.train.artists[evaluation.results["item-item"].tops.ravel()])
    assert row["list_share"] == pytest.approx(listed.to_pandas().isin(large).mean())


def test_without_artists_there_are_no_tiers(data):
    bare = recsys.evaluate(recsys.load(data.plays).split(), [recsys.Popularity()])
    assert [own.name for own in bare.all_criteria()] == ["history", "popularity"]
    with pytest.raises(recsys.SonglabError, match="needs the names"):
        bare.by_artist_size()


def sizes_of(values, owners=None):
    owners = np.arange(len(values)) if owners is None else np.array(owners)
    groups = groups_of(index(values), owners)
    assert (np.sum(list(groups.values()), axis=0) == 1).all()
    return {label: inside.sum() for label, inside in groups.items() if inside.any()}


def test_text_gives_the_largest_groups_the_others_and_the_unknown():
    values = [f"v{size}" for size in range(1, 15) for _ in range(size)] + ["", "Others"] * 20
    largest = {f"v{size}": size for size in range(14, 6, -1)}
    assert list(sizes_of(values).items()) == [*largest.items(), ("Others", 41), ("Not known", 20)]
    assert sizes_of(["NA"] * 5 + ["01234"] * 5) == {"01234": 5, "NA": 5}


def test_no_value_of_a_few_listeners_is_named():
    assert sizes_of(["a@b.c", "US", "US", "US", "US"]) == {"Others": 5}
    assert sizes_of(["97"] + ["20"] * 5) == {"20": 5, "Others": 1}
    assert sizes_of(["Polka"] * 50, owners=[0, 1] * 25) == {"Others": 50}


def test_many_numbers_give_ranges():
    years = [*map(str, range(1980, 2020)), "", "n/a"]
    labels = [f"{first} to {first + 9}" for first in range(1980, 2020, 10)]
    assert sizes_of(years) == dict.fromkeys(labels, 10) | {"Not known": 2}
    assert next(iter(sizes_of([f"{at / 7 - 2}" for at in range(40)]))) == "-2 to -0.7143"
    assert sizes_of([""] * 3) == {"Not known": 3}


def test_a_column_of_listeners_gives_their_mean(evaluation, plans):
    rows = evaluation.per_user().merge(plans.iloc[30:], how="left").fillna("Not known")
    table = evaluation.by("PLAN", plans.iloc[30:]).set_index(["segment", "method"])
    expected = rows.groupby(["Plan", "method"])["ap"].mean()
    assert table["value"].to_dict() == pytest.approx(expected.to_dict())


def test_a_name_must_be_known_and_clear(evaluation, plans, data):
    with pytest.raises(recsys.SonglabError, match=r"Choose from: history, .*Plan, artist"):
        evaluation.by("country", plans)
    both = plans.rename(columns={"Plan": "Artist"})
    with pytest.raises(recsys.SonglabError, match="from: listeners:Artist, songs:artist"):
        evaluation.by("artist", both)
    assert set(evaluation.by("listeners:artist", both)["segment"]) == {"free", "paid"}
    songs = pd.DataFrame({"song_id": data.songs, "title": data.titles, "popularity": "high"})
    assert set(evaluation.by("popularity", songs=songs)["segment"]) == {"high"}


def test_every_group_has_examples_and_its_own_share(evaluation, plans):
    chosen = evaluation.with_breakdowns("plan", "artist", listeners=plans)
    segments = [s for own in chosen.all_criteria() for s in chosen.breakdown(own).segments]
    for segment in segments:
        users = chosen.examples("item-item", "popularity", segment.name)["user"]
        members = chosen.split.test.users[chosen.users[chosen.pool(segment.name).listeners]]
        assert len(users) and users.isin(members).all()
    paid = chosen.listeners().merge(plans).query("Plan == 'paid'").filter(like="hits_")
    assert chosen.most_hits(20, "Plan: paid").tolist() == paid.max(axis=1).tolist()


def test_without_times_nobody_is_returning_or_regular(evaluation):
    texts = [*evaluation.by_loyalty()["segment"], *evaluation.groups()]
    texts.append(recsys.report(evaluation, sections=["segments"]).html)
    assert not [
        text for text in map(str.lower, texts) if "returning" in text or "regular l" in text
    ]


def test_labels_stay_text_and_apart_in_a_chart_and_the_report(evaluation, data):
    values = ["<b>a|b</b>", "long " * 30 + "one", "long " * 30 + "two"]
    table = pd.DataFrame({"user": data.users, "tag": values * 100})
    chosen = evaluation.with_breakdowns("tag", listeners=table)
    chart = breakdown_charts.results(chosen.by("tag"), chosen.contenders, "", "MAP", ".4f")
    svg = charts.image(charts.spec(chart), "svg").decode()
    assert ">&lt;b&gt;a|b&lt;/b&gt;</tspan>" in svg and svg.count(">(100)</tspan>") == 3
    page = recsys.report(chosen, sections=["segments"]).html
    assert "&lt;b&gt;a|b" in page and "<b>a|b" not in page
