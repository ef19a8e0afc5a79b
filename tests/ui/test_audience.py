"""Explore's view of the listeners whom a new release would suit."""

import recsys
from tests.visit import Visit


def test_explore_names_the_listeners_for_a_new_release_and_says_why():
    visit = Visit("explore", target="releases")
    train = recsys.Run(visit.tab.study).split.train
    song = train.songs[train.releases[3]]
    visit.tab.study = visit.tab.study.with_values({"methods": ["content"]})
    visit.tab.look(song=song)
    visit.settle()
    best = recsys.Content().fit(train).audience(song)["user"][0]
    assert visit.lead.endswith(f"best suits listener {best}.")
    assert f"Why for listener {best}" in visit.text
    assert not visit.errors
    assert "No new release matches" in visit.set("text_input", "Search", "zzzz qqq").lead
    visit.set("text_input", "Search", "")
    assert "the song most like" in visit.view("songs").lead
