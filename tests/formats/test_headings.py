"""Whatever the columns are called, a file gives the right data or a question."""

import random
import shlex
from collections import Counter

import pandas as pd
import pytest

import recsys
from recsys.formats.tables.unpack import File
from tests.support import events_of, rows_of

LIKELY = "The likely answer is: "
HEADINGS = {
    "user": """user|USER_ID|userId|User ID|Listener|customer_id|Customer Number|account_key|Member|
    subscriber_hash|anonymous_id|distinct_id|visitor_id|dim_user_key|Profile Name|household_id|uid|
    Kunde|Kundennummer|Benutzer|usuario|id_cliente|utilisateur|Пользователь|用户|users.id|Fan""",
    "song": """song_id|TRACK_ID|trackId|Track URI|ISRC|item_id|content_id|asset_id|Recording ID|
    track_uuid|media_key|Product Code|catalog_no|Titelnummer|id_cancion|tracks.id|SKU|Lied-ID""",
    "artist": """artist|Artist Name|ARTIST_NAME|artistName|Performer|Primary Artist|creator_name|
    Main Artist|Künstler|Interpret|Artista|Artiste|Исполнитель|アーティスト|Wykonawca|Band""",
    "title": """title|Track Name|Song|Track|TRACK_TITLE|Song Name|Content Name|recording_name|Name|
    Asset Title|Titel|Titre|Canción|Título|Название|曲名|Utwór|Work""",
    "plays": """plays|Play Count|Total Streams|Streams|times|Times Played|# of Plays|n|Quantity|
    SUM(plays)|count(*)|Units|spins|listens_30d|Monthly Streams|Plays this year|2024|Anzahl|Items|
    Wiedergaben|Reproducciones|Nombre d'écoutes|Odtworzenia|再生回数|Number of Records|f0_""",
    "time": """timestamp|played_at|PLAYED_AT_UTC|Event Time|ts|Date|time|Start Time|created_at|dt|
    event_ts|client_timestamp|Stream Date|occurred_at|Device Time|Zeitpunkt|Datum|Fecha y hora|
    Horodatage|Czas|日時|listenStartedAt""",
    "milliseconds": """ms_played|msPlayed|Play Duration Milliseconds|duration_ms|duration|Length|
    listen_time_ms|Played (ms)|time_played|Dauer|Duración|Hördauer|elapsed|playback_millis""",
}
IRRELEVANT = {
    "country|Country Code|conn_country|Territory|Land|País|user_country": ["DE", "US", "NA"],
    "device|Device Type|platform|os_name|Gerät|user_agent|client": ["ios", "web player"],
    "app_version|bitrate|user_age|hour_of_day|position|batch_id|session_id": [3, 17, 128],
    "is_premium|shuffle|offline|explicit|has_lyrics": [0, 1],
    "subscription_tier|source|Genre|label_name|Currency|track_url": ["free", "a b"],
    "_loaded_at|release_date|updated_at|signup_date|etl_timestamp": ["2020-01-05", "2019-07-21"],
    "revenue_usd|Royalty|price": [0.004, 0.01],
}
UNKNOWN = {"experiment|Filiale|variant": ["A", "B"], "node|Kostenstelle": [4001, 4002]}


def one_of(rng, choices):
    return rng.choice(choices.split("|")).strip()


def renamed_table(seed, extras):
    """Returns a table under other headings, and the same table under the plain ones."""
    rng = random.Random(seed)
    pairs = [(user, song) for user in range(8) for song in rng.sample(range(12), 5)]
    is_log, has_numbers = seed % 2, rng.random() < 0.3
    pairs = rng.choices(pairs, k=60) if is_log else pairs
    columns = {"user": [5100 + user if has_numbers else f"u{user}" for user, _ in pairs]}
    naming = rng.choice(["song", "artist title", "song artist title"]).split()
    songs = {
        "song": [73_000 + song if has_numbers else f"t{song}" for _, song in pairs],
        "artist": [f"Oak Choir {song % 3}" for _, song in pairs],
        "title": [f"Low Tide {song // 2}" for _, song in pairs],
    }
    columns |= {role: songs[role] for role in naming}
    if is_log:
        columns["time"] = [f"2024-03-{1 + row // 3:02} 1{row % 3}:05:00" for row in range(60)]
        if rng.random() < 0.5:
            columns["milliseconds"] = [rng.choice([900, 95_000, 201_000]) for _ in pairs]
    else:
        columns["plays"] = [rng.choice([1, 1, 2, 3, 41]) for _ in pairs]
    plain = pd.DataFrame(columns)
    table = plain.rename(columns={role: one_of(rng, HEADINGS[role]) for role in columns})
    for headings in rng.sample(sorted(extras), rng.randint(0, 4)):
        table[one_of(rng, headings)] = rng.choices(extras[headings], k=len(pairs))
    usual = {"song": "song_id", "milliseconds": "ms_played"}
    return table[rng.sample(list(table), table.shape[1])], plain.rename(columns=usual)


def file_of(content):
    text = content if isinstance(content, str) else content.to_csv(index=False)
    return File("file.csv", text.encode())


def result(data):
    return rows_of(data), data.events and events_of(data)


def likely_keywords(error):
    assert LIKELY in str(error) and "--" not in str(error)
    return eval(f"dict({str(error).partition(LIKELY)[2]})")


def test_any_headings_give_the_right_data_or_a_question_whose_likely_answer_is_mostly_right():
    outcomes = Counter()
    for seed in range(160):
        table, plain = renamed_table(seed, IRRELEVANT | UNKNOWN)
        expected = result(recsys.load(file_of(plain)))
        try:
            assert result(recsys.load(file_of(table))) == expected, list(table)
            outcomes["read"] += 1
        except recsys.SonglabError as error:
            answered = recsys.load(file_of(table), **likely_keywords(error))
            outcomes["right" if result(answered) == expected else "wrong"] += 1
    assert outcomes["read"] > 10 and outcomes["right"] > 6 * outcomes["wrong"], outcomes


@pytest.mark.parametrize("headings", IRRELEVANT)
def test_a_plainly_irrelevant_column_is_no_question(headings):
    for seed in range(4):
        _, plain = renamed_table(seed, IRRELEVANT)
        extras = dict.fromkeys(headings.split("|"), IRRELEVANT[headings] * 30)
        wide = plain.join(pd.DataFrame(extras))
        assert result(recsys.load(file_of(wide))) == result(recsys.load(file_of(plain)))


def test_all_questions_come_at_once_and_their_flags_can_be_pasted(songlab, write):
    rows = "ann,t1,02/03/2024,play,3\nann,t2,03/04/2024,Track Shared,1\nbo,t1,01/05/2024,play,2\n"
    path = write("log.csv", "Fan's No,Track Ref,date,event,Spins\n" + rows)
    asked = songlab("inspect", path).err
    assert all(
        part in asked for part in ("listener", "song ID", "count", "shared", "day and month")
    )
    flags = shlex.split(asked.partition(LIKELY)[2])
    found = songlab("inspect", path, *flags, "--format", "json").json
    assert (found["users"], found["plays"], found["first_time"]) == (2, 5, "2024-03-02T00:00:00Z")


@pytest.mark.parametrize(
    ("text", "likely"),
    [
        ("user,song,times\nu,a,3\nu,b,41\n", {"plays": "times"}),
        ("user,song,2023\nu,a,3\nu,b,41\n", {"plays": "2023"}),
        ("wer,was,2023\nu,a,3\nu,b,41\n", {"user": "wer", "song": "was", "plays": "2023"}),
        ("user,artist,plays\nu,Oak,3\n", {"title": "none"}),
        ("user,artist,Stück,plays\nu,Oak,Sap,3\n", {"title": "Stück"}),
        ("user,artist_id,plays\nu,7001,3\n", {"song": "artist_id"}),
        ("playlist_id,song,plays\n7,a,3\n7,b,41\n", {"user": "playlist_id"}),
        ("user,song,time\nu,a,200\nu,a,9\n", {"time": "none", "seconds": "time"}),
        ("user,song,duration\nu,a,200000\nu,b,900\n", {"milliseconds": "duration"}),
        ("user,song,play_duration\nu,a,3:20\nu,b,0:29\n", {"seconds": "play_duration"}),
        ("user,song,event,duration_ms\nu,a,play,200000\n", {"milliseconds": "none"}),
        ("user,song,status\nu,a,completed\nu,b,skipped\n", {"event": "status"}),
        ("u,a,3,1300000000\n", {"time": "4", "user": "1", "song": "2", "plays": "3"}),
    ],
)
def test_likely_answers(text, likely):
    with pytest.raises(recsys.SonglabError) as asked:
        recsys.load(file_of(text))
    assert likely_keywords(asked.value) == {"columns": likely}
    assert recsys.load(file_of(text), columns=likely).plays.nnz


def test_a_wrong_answer_is_named_and_a_better_one_offered():
    with pytest.raises(recsys.SonglabError, match="no column nobody") as asked:
        recsys.load(file_of("user,song\nu,a\n"), columns={"user": "nobody"})
    assert likely_keywords(asked.value) == {"columns": {"user": "user"}}


def test_a_track_number_is_no_song_id():
    data = recsys.load(file_of("user,artist,title,track\nu,Oak,Sap,1\nu,Elm,Leaf,1\n"))
    assert data.songs.tolist() == ["Elm — Leaf", "Oak — Sap"]


@pytest.mark.parametrize("missing", ["\\N", "NULL", "#N/A", "NaN"])
def test_a_missing_value_is_no_id_and_no_name(missing):
    rows = ["u,?,Oak,Sap", "u,?,?,Leaf", "u,?,Oak,?", "?,t1,Oak,Bark", "u,t2,?,None"]
    data = recsys.load(
        file_of("\n".join(["user,song_id,artist,title", *rows]).replace("?", missing))
    )
    assert rows_of(data) == [("u", "Leaf", 1), ("u", "Oak — Sap", 1), ("u", "t2", 1)]
    assert (data.artists[2], data.titles[2]) == ("", "None")
    assert data.notes[:2] == (
        "Skipped 1 row with no song.",
        "Skipped 1 row whose listener is marked as missing.",
    )


def test_a_doubtful_spelling_is_an_id_unless_a_title_can_stand_in():
    data = recsys.load(file_of("user,song\nNA,a\nu,null\n"))
    assert rows_of(data) == [("NA", "a", 1), ("u", "null", 1)]
    assert sum("for an ID" in note for note in data.notes) == 2
    named = recsys.load(file_of("user,song_id,title\nu,null,Sap\nu,null,NA\n"))
    assert named.songs.tolist() == ["NA", "Sap"]


def test_rounded_ids_are_refused(tmp_path):
    frame = pd.DataFrame({"user": "u", "song": [7, 1234567890123450]})
    frame.to_excel(tmp_path / "plays.xlsx", index=False)
    floats = frame.assign(song=[7, 2.0**60])
    for source in (file_of("user,song\n1.23457E+15,a\n"), tmp_path / "plays.xlsx", floats):
        with pytest.raises(recsys.SonglabError, match="rounded"):
            recsys.load(source)
    assert len(recsys.load(frame).songs) == 2


def test_a_negative_length_is_no_play():
    data = recsys.load(file_of("user,song,ms_played\nu,a,-5\nu,b,0\n"), min_seconds=0)
    assert rows_of(data) == [("u", "b", 1)]


@pytest.mark.parametrize("header", ["", "user,song,plays\n"])
def test_counts_that_are_not_wanted_raise_no_further_question(write, header):
    rows = "".join(f"u{at % 3},s{at},{40 + 7 * at}\n" for at in range(12))
    data = recsys.load(write("plays.csv", header + rows), columns={"plays": "none"})
    assert data.plays.sum() == 12
