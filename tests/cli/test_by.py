"""A table of listeners and `--by`, from the file to the rows that are written."""

import io
import json

import pandas as pd
import pytest

import recsys
from recsys.engine.scoring import fit_of
from recsys.formats.answers import Guidance
from recsys.formats.info import read_listener_info

USERS = pd.Index(["ann", "bob", "007"])


def countries(path, **answers):
    info = read_listener_info(path, Guidance.of(answers), USERS)
    return info.values_for(USERS)["country"].tolist()


@pytest.fixture
def listeners(write, data):
    rows = [f"{user};{['US', '=1+1'][at % 2]}\n" for at, user in enumerate(data.users[:280])]
    return write("listeners.csv", "".join(["User ID;Country\n", *rows]))


@pytest.mark.parametrize(
    "text",
    [
        "user,country\nann,NA\n007,DE\n",
        "country\tusername\nNA\tann\nDE\t007\nUS\t7\n",
        "user,country\nann,\nann,NA\nann,NA\n007,DE\n,FR\n",
        '{"user_id": "ann", "country": "NA"}\n{"user_id": "007", "country": "DE"}\n',
    ],
)
def test_a_table_is_read_in_any_form(write, text):
    assert countries(write("people", text)) == ["NA", "", "DE"]


def test_the_column_of_ids_is_asked_about_and_never_guessed(write):
    path = write("people.csv", "who,country\nann,US\nbob,DE\n")
    with pytest.raises(recsys.SonglabError, match="'listeners:user': 'who'"):
        countries(path)
    assert countries(path, columns={"listeners:user": "who"}) == ["US", "DE", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("user,country\nann,US\nbob,\nann,DE\n", "'ann' more than one country: 'US' and 'DE'"),
        ("user,country\neve,US\n", "no listener of this data: it has IDs such as 'eve'"),
        ("user,country\n,US\n", "no listener of this data: it has no IDs"),
        ("user\nann\n", "no column besides"),
        ("", "is empty"),
    ],
)
def test_a_table_of_no_use_is_refused(write, text, message):
    with pytest.raises(recsys.SonglabError, match=message):
        countries(write("people.csv", text))


def test_python_hears_of_no_flag(split):
    evaluation = recsys.evaluate(split, [recsys.Popularity()])
    with pytest.raises(recsys.SonglabError, match="is called user") as raised:
        evaluation.by("plan", pd.DataFrame({"who": split.test.users, "plan": "free"}))
    assert "--" not in str(raised.value)


def test_evaluate_writes_the_breakdown(songlab, files, listeners, tmp_path):
    words = ["evaluate", *files, "--method", "item-item", "--listener-info", listeners]
    usual = songlab(*words, "--format", "json")
    assert [row["method"] for row in json.loads(usual.out)] == ["item-item"]
    assert "listeners.csv covers 280 of the 300 listeners." in usual.err
    words += ["--by", "country", "--by", "Artist-Size"]
    rows = pd.DataFrame(json.loads(songlab(*words, "--format", "json").out))
    own = rows[rows["by"] == "Country"]
    assert dict(zip(own["segment"], own["size"], strict=True)) == {
        "=1+1": 140,
        "US": 140,
        "Not known": 20,
    }
    assert (own["value"] @ own["size"]) / 300 == pytest.approx(json.loads(usual.out)[0]["map"])
    assert rows["list_share"].sum() == pytest.approx(1)
    assert pd.read_csv(io.StringIO(songlab(*words, "--format", "csv").out))["segment"][0] == "'=1+1"
    songlab(*words, "-o", tmp_path / "rows.parquet")
    assert pd.read_parquet(tmp_path / "rows.parquet").shape == rows.shape
    assert "not go with --per-user" in songlab(*words, "--per-user").err
    assert "is an input" in songlab(*words, "-o", listeners).err


@pytest.mark.parametrize("command", ["evaluate", "report"])
def test_an_unknown_name_is_refused_before_any_fit(songlab, files, listeners, monkeypatch, command):
    monkeypatch.setattr("recsys.engine.scoring.fit_of", None)
    outcome = songlab(command, *files, "--listener-info", listeners, "--by", "age")
    assert (
        outcome.code and "'age' is nothing to" in outcome.err and "Country, artist" in outcome.err
    )


def test_the_report_has_any_column_of_the_songs(songlab, files, data, write):
    names = pd.DataFrame({"song_id": data.songs, "artist": data.artists, "title": data.titles})
    names["Mood"] = ["calm" if at % 2 else "loud" for at in range(len(names))]
    songs = write("songs.csv", names.to_csv(index=False))
    words = ["--method", "item-item", "--section", "segments", "--by", "mood"]
    page = songlab("report", files[0], "--songs", songs, *words).out
    assert "s Mood" in page and "calm" in page and "--by mood" in page


def test_the_table_goes_with_the_plays_and_no_fit_depends_on_it(files, listeners):
    plain = recsys.Study(plays=files[0])
    study = plain.with_values({"listener_info": listeners, "by": "country"})
    study = study.with_values({"columns": [*study.columns, "listeners:user=1"]})
    runs = [recsys.Run(own) for own in (plain, study)]
    assert len({(r.reading().key, fit_of(r.scoring, recsys.ItemItem()).key) for r in runs}) == 1
    assert study.with_values({"plays": None}) == recsys.Study()
