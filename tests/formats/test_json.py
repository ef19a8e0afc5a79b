"""JSON of no known layout, and lists in any table."""

import json

import pandas as pd
import pytest

import recsys
from recsys.formats.tables.unpack import File
from tests.support import rows_of

ROWS = [{"user": "ann", "song": "a"}, {"user": "ann", "song": "b"}, {"user": "bo", "song": "a"}]
PLAYS = [("ann", "a", 1), ("ann", "b", 1), ("bo", "a", 1)]
LISTS = [{"user": "ann", "song": ["a", "b"]}, {"user": "cy", "song": []}, ROWS[2] | {"song": ["a"]}]


def load(content, **answers):
    return recsys.load(File("log", json.dumps(content).encode()), **answers)


SAME = {
    "under a key": {"count": 3, "date": "2024-03-01", "data": {"rows": ROWS}},
    "in pages": [{"items": ROWS[:2]}, {"items": []}, {"items": ROWS[2]}],
    "nested": [{"user": {"id": row["user"]}, "song": {"id": row["song"]}} for row in ROWS],
    "with details in a list": [row | {"album": [{"url": "x"}, {"url": "y"}]} for row in ROWS],
    "a list per listener": LISTS,
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_gives_the_same_as_a_plain_list(content):
    assert rows_of(load(content)) == PLAYS


@pytest.mark.parametrize("key", ["it's", 'a"b', "a/b~c", "$[*]", "0", "x.y", "?", "$1"])
def test_a_field_is_chosen_by_its_dotted_name_whatever_its_keys_hold(key):
    content = {key: [{"user": row["user"], key: {key: row["song"]}} for row in ROWS]}
    assert rows_of(load(content, columns={"song": f"{key}.{key}"})) == PLAYS


def test_the_fields_around_a_list_can_be_chosen():
    content = [{"who": "ann", "plays": [{"song": "a"}, {"song": "b"}]}]
    content += [{"who": "bo", "plays": [{"song": "a"}]}]
    assert rows_of(load(content, columns={"user": "parent.who"})) == PLAYS


def test_of_a_songs_artists_the_first_is_taken():
    content = [ROWS[0] | {"artists": ["Lead", "Guest"]}, ROWS[1] | {"artists": []}]
    assert load(content).catalogue.table()["artist"].tolist() == ["Lead", ""]


def test_several_lists_are_a_question():
    content = {"likes": ROWS[:1], "plays": ROWS}
    with pytest.raises(recsys.SonglabError, match=r"plays, likes.*answer is: sheet='plays'$"):
        load(content)
    assert rows_of(load(content, sheet="plays")) == PLAYS
    assert rows_of(load(content, sheet="likes")) == PLAYS[:1]


def test_a_field_that_first_stands_late_is_found(monkeypatch):
    monkeypatch.setattr("recsys.formats.tables.records.SHAPE_RECORDS", 2)
    assert rows_of(load([*ROWS, {"user": "bo", "song": "b", "skipped": True}])) == PLAYS


def test_lists_in_a_frame_are_unrolled_if_they_are_the_songs():
    frame = pd.DataFrame(LISTS)
    assert rows_of(recsys.load(frame)) == PLAYS
    renamed = frame.rename(columns={"song": "heard"})
    assert rows_of(recsys.load(renamed, columns={"song": "heard"})) == PLAYS
    with pytest.raises(recsys.SonglabError, match="the lists in song and plays differ in length"):
        recsys.load(frame.assign(plays=[[1], [], [2, 3]]))


@pytest.mark.parametrize("text", ["[]", "{}", "[{}]", '{"plays": []}'])
def test_json_without_records_is_empty(text):
    with pytest.raises(recsys.SonglabError, match="is empty"):
        recsys.load(File("log", text.encode()))
