"""The files of known services and data sets. Most samples hold the same three plays."""

import json
from pathlib import Path

import pandas as pd
import pytest

import recsys
from recsys.formats.layouts.known import LAYOUTS
from recsys.formats.tables.unpack import File
from tests.support import events_of, rows_of

SAMPLES = Path(__file__).parent / "samples"
UNDERTOW, KITE = "Glass Harbour — Undertow", "Mira Fenn — Kite, Falling"
START = 1_717_236_000


def history(user):
    return [(user, UNDERTOW, START), (user, UNDERTOW, START + 600), (user, KITE, START + 300)]


LOGS = {
    "apple_music.csv": history("7"),
    "lastfm_1k.tsv": history("ann"),
    "listenbrainz.jsonl": history("ann"),
    "listenbrainz_dump.jsonl": history("7"),
    "maloja.json": history("me"),
    "rockbox.log": history("me"),
    "scrobbles.csv": history("me"),
    "scrobbles_bare.csv": history("me"),
    "scrobbles_dated_twice.tsv": history("me"),
    "scrobbles_json.json": history("me"),
    "spotify_long.json": history("ann"),
    "spotify_short.json": history("me"),
    "yambda.jsonl": [("7", "51", 5), ("7", "51", 900), ("7", "52", 300)],
    "youtube_music.json": history("me"),
}
COUNTS = {
    "hetrec.dat": [("7", "51", 2), ("7", "52", 1)],
    "lastfm_360k.tsv": [("ann", "Glass Harbour", 2), ("ann", "Mira Fenn", 1)],
    "million_playlists.json": [
        (0, "spotify:track:Kite", 1),
        (0, "spotify:track:Unde", 1),
        (1, "spotify:track:Unde", 1),
    ],
}


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


@pytest.mark.parametrize("name", LOGS)
def test_a_known_log(name):
    assert events_of(recsys.load(SAMPLES / name)) == LOGS[name]
    assert "192.0.2.7" not in str(recsys.preview(SAMPLES / name).layout)


@pytest.mark.parametrize("name", COUNTS)
def test_a_known_file_without_times(name):
    assert rows_of(recsys.load(SAMPLES / name)) == COUNTS[name]


def test_every_layout_has_a_sample():
    layouts = [recsys.preview(SAMPLES / name).layout for name in (*LOGS, *COUNTS)]
    assert [known for known in LAYOUTS if not any(map(known.roles_in, layouts))] == []


@pytest.mark.parametrize("name", ["yambda.jsonl", "listenbrainz_dump.jsonl"])
def test_the_same_as_parquet(name):
    frame = pd.DataFrame(map(json.loads, sample(name).splitlines()))
    assert events_of(recsys.load(File("log", frame.to_parquet()))) == LOGS[name]


def test_apples_older_name_for_a_title():
    older = sample("apple_music.csv").replace("Song Name", "Content Name")
    assert events_of(recsys.load(File("log", older.encode()))) == history("7")


@pytest.mark.parametrize("name", ["spotify_short.json", "scrobbles.csv"])
def test_a_user_column_that_was_added_to_a_history_counts(name):
    frame = (pd.read_json if name.endswith("json") else pd.read_csv)(SAMPLES / name)
    assert recsys.load(frame.assign(user=["ann", "bo", "bo"])).users.tolist() == ["ann", "bo"]


def short_export(*plays):
    return json.dumps(
        [
            {"endTime": time, "artistName": artist, "trackName": title, "msPlayed": 200_000}
            for time, (artist, title) in ((time, song.split(" — ")) for time, song in plays)
        ]
    )


def test_spotifys_exports_add_up_and_count_a_shared_play_once(write):
    write("all/Streaming_History_Audio_2024.json", sample("spotify_long.json"))
    # The offline plays stand under the time of their upload.
    shared = [("2024-06-01 10:05", KITE), *[("2024-06-02 10:00", UNDERTOW)] * 2]
    short = write("all/StreamingHistory_music_0.json", short_export(*shared, ("2024-06-03", KITE)))
    later = ("ann", KITE, START + 38 * 3600)
    assert events_of(recsys.load(short.parent)) == [*history("ann"), later]


def test_an_export_without_a_name_goes_to_the_listener_in_its_folder(write, tmp_path):
    for name in ("ann", "bo"):
        write(f"all/{name}/endsong_0.json", sample("spotify_long.json").replace("ann", name))
    write("all/bo/StreamingHistory0.json", short_export(("2024-06-03 09:00", KITE)))
    plays = [("ann", UNDERTOW, 2), ("ann", KITE, 1), ("bo", UNDERTOW, 2), ("bo", KITE, 2)]
    assert rows_of(recsys.load(tmp_path / "all")) == plays


def test_a_newer_long_export_without_a_name_is_the_same_listener():
    newer = sample("spotify_long.json").replace('"username": "ann", ', "")
    files = [File("newer.json", newer.encode()), SAMPLES / "spotify_long.json"]
    assert events_of(recsys.load(files)) == history("ann")
