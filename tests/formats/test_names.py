import pytest

import recsys
from recsys.data.history import match
from recsys.data.search import by_artist, search
from recsys.formats.tables.unpack import File
from tests.support import PLAYS, triplets


def names_of(data):
    return {
        s: (a, t) for s, a, t in zip(data.songs, data.artists, data.titles, strict=True) if a or t
    }


def named(text, file="names"):
    return recsys.load(File("plays", triplets(PLAYS).encode()), File(file, text.encode()))


def test_unique_tracks_keeps_the_first_name_and_every_character():
    data = named(
        'T1<SEP>a<SEP>"Big" Tuba<SEP>Don\x19t\tStop\n<SEP>b<SEP>NA<SEP>None\n'
        'T3<SEP>a<SEP>Second<SEP>Name\nT4<SEP>c<SEP>"Whole"<SEP>"Half\nT5<SEP>z<SEP>Not<SEP>Played\n'
    )
    assert names_of(data) == {
        "a": ('"Big" Tuba', "Don't Stop"),
        "b": ("NA", "None"),
        "c": ('"Whole"', '"Half'),
    }
    assert data.summary()["named_songs"] == 3
    assert data.catalogue.label(3) == "d"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('song_id,title,release,artist_name,year\na,"Yes, No",LP,Band,0\n', ("Band", "Yes, No")),
        ('id\tname\turl\tpictureURL\na\t"Odd" Band\tx\ty\nb\t9" Band\tx\ty\n', ('"Odd" Band', "")),
        ("Songs\n\nArtist;Title;Song ID\n Band ; Tune ; a \n", ("Band", "Tune")),
        ("song,artist,title\na,Band,Tune\n", ("Band", "Tune")),
        ("T\ta\tBand\tTune\n", ("Band", "Tune")),
    ],
)
def test_other_layouts(text, expected):
    assert names_of(named(text))["a"] == expected


def test_a_names_file_that_fits_nothing_or_is_no_names_file():
    assert "No song id in names" in named("T<SEP>q<SEP>A<SEP>B\n").notes[0]
    with pytest.raises(recsys.SonglabError, match="does not look like song names"):
        named(triplets(PLAYS))
    with pytest.raises(recsys.SonglabError, match="line 3 should have 4 fields"):
        named("T<SEP>a<SEP>A<SEP>B\nT<SEP>b<SEP>A<SEP>B\nT<SEP>c")


def test_the_mismatch_list_beside_the_names_file(write, tiny_file):
    tracks = ["T1<SEP>a", "<SEP>b", "T3<SEP>c", "T4<SEP>d", "T5<SEP>e"]
    names = write(
        "n.txt",
        "".join(f"{t}<SEP>Wrong<SEP>Tune\n" for t in tracks) + "T6<SEP>d<SEP>Other<SEP>Track\n",
    )
    own = {
        "a T1": "Own  -  Song",
        "b T2": "Own  -  Two",
        "c T3": "  -  ",
        "d T4": "  -  ",
        "e T9": "X  -  Y",
    }
    write(
        "sid_mismatches.txt",
        "".join(f"ERROR: <{k}> {v}  !=  Wrong  -  Tune\n" for k, v in own.items()),
    )
    assert names_of(recsys.load(tiny_file, names)) == {
        "a": ("Own", "Song"),
        "b": ("Own", "Two"),
        "c": ("Wrong", "Tune (name doubtful)"),
        "d": ("Other", "Track"),
        "e": ("Wrong", "Tune"),
    }


@pytest.mark.parametrize("text", ["", "\n \r\n", "ERROR: <zz T1> A  -  B  !=  C  -  \r\n"])
def test_a_mismatch_list_with_nothing_about_the_data_changes_nothing(write, tiny_file, text):
    names = write("n.txt", "T1<SEP>a<SEP>Band<SEP>Tune\n")
    write("sid_mismatches.txt", text)
    assert names_of(recsys.load(tiny_file, names))["a"] == ("Band", "Tune")


def test_a_broken_line_of_the_mismatch_list_is_named(write, tiny_file):
    names = write("n.txt", "T1<SEP>a<SEP>Band<SEP>Tune\n")
    write("sid_mismatches.txt", "ERROR: <a T1> A  -  B  !=  C  -  D\n\nERROR: <a T1> A")
    with pytest.raises(recsys.SonglabError, match=r"sid_mismatches\.txt, line 3"):
        recsys.load(tiny_file, names)


CATALOGUE = (
    "song,artist,title\na,Beyønd Café,Ćma (Live)\nb,!!!,Don't Go\nc,Łoś,Go\nd,Łoś,Go (Remix)\n"
)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("CAFE beyond", "a"),
        ("cma", "a"),
        ("dont", "b"),
        ("!!!", "b"),
        ("go", "bcd"),
        ("łos go", "cd"),
        ("(.*", ""),
        (" ", ""),
    ],
)
def test_search_ignores_case_accents_and_punctuation(query, expected):
    data = named(CATALOGUE)
    assert "".join(data.songs[search(data, query)]) == expected


def test_search_by_id_and_by_artist():
    data = named(CATALOGUE)
    assert data.songs[search(data, "e")[0]] == "e"
    assert by_artist(data, "LOS").tolist() == [False, False, True, True, False]
    assert not by_artist(data, "go").any()


def test_a_history_is_matched_by_name_or_by_another_version():
    text = (
        "time,artist,title\n1,los,GO (Remix)\n2,Beyond Cafe,Cma - "
        "2009 Remaster\n3,Beyond Cafe,Cma\n4,Nobody,Go\n"
    )
    assert match(named(CATALOGUE), recsys.load(File("mine", text.encode())))[:3] == (
        {0: 2, 3: 1},
        3,
        ["Nobody — Go"],
    )


def test_a_history_is_matched_by_the_lead_artist_and_its_skips_are_not_offered():
    data = named("song,artist,title\na,Lady X / Guest,Dance\nb,Duo feat. Y,Two\nc,Solo,Three\n")
    rows = ["Lady X,Dance,200", "Duo,Two (Live),200", "Solo,Three,2", "Lady,Dance,200"]
    own = recsys.load(
        File("mine", "\n".join(["artist,title,seconds_played", *rows]).encode()),
        columns={"user": "none"},
    )
    assert match(data, own)[:3] == ({0: 1, 1: 1, 2: 0}, 2, ["Lady — Dance"])
    with pytest.warns(UserWarning, match="Skipped 1 song"):
        assert set(recsys.Popularity().fit(data).recommend(history=own)["song"]) == {"d", "e"}


def test_album_year_and_genre():
    data = named("song_id,title,release,artist_name,year,genre\na,T,LP,B,1999,Pop\nb,U,,B,0,\n")
    details = data.catalogue.table()[["album", "year", "genre"]].to_numpy().tolist()
    assert details[:3] == [["LP", "1999", "Pop"], ["", "", ""], ["", "", ""]]


def test_artist_and_title_are_never_swapped_in_silence():
    rows = "a,Sap,Choir\nb,Sky,Ferry\nc,Leaf,Choir\n"
    assert names_of(named("Code,Name of song,Singer\n" + rows))["a"] == ("Choir", "Sap")
    with pytest.raises(recsys.SonglabError, match=r"'songs:title': '2', 'songs:artist': '3'"):
        named(rows)


@pytest.mark.parametrize(
    ("content", "answers"),
    [
        (
            "song,artist,title\na,Тихая река,Первый снег\nb,Старый мост,Вечерний звон\n".encode(
                "cp1251"
            ),
            {},
        ),
        (
            "song,artist,title\na,Тихая река,Первый снег\n".encode("koi8-r"),
            {"encoding": "songs:koi8-r"},
        ),
        (
            "song,artist,title\na,Тихая река,Первый снег\n".encode() + b"b,Caf\xe9,Nord\n",
            {"encoding": "songs:cp1252"},
        ),
    ],
    ids=["found", "named", "mixed"],
)
def test_other_encodings(tiny_file, content, answers):
    data = recsys.load(tiny_file, File("names", content), **answers)
    assert names_of(data)["a"] == ("Тихая река", "Первый снег")
