"""An answer belongs to the columns that it was given for, whichever way a file is replaced."""

import pytest

import recsys
from recsys import Study
from recsys.study import visitor
from tests.support import rows_of
from tests.unclear import (
    ARTISTS_FIRST,
    NAME_COLUMNS,
    ODD,
    ODD_COLUMNS,
    ROWS,
    SWAPPED,
    TITLES_FIRST,
    first_artist,
    workbook,
)


def rows(study):
    return rows_of(recsys.Run(study).data)


@pytest.fixture
def named(write):
    plays, songs = write("plays.csv", SWAPPED), write("names.csv", TITLES_FIRST)
    return Study(plays=plays, songs=songs, columns=NAME_COLUMNS)


@pytest.mark.parametrize("header", ["", "song,artist,title\n"])
def test_the_next_names_are_read_by_themselves_even_after_a_removal(named, write, header):
    other = {"songs": write("next/names.csv", header + ARTISTS_FIRST)}
    assert first_artist(named.with_values(other)) == "Abba"
    assert first_artist(named.with_values({"songs": None}).with_values(other)) == "Abba"
    assert named.with_values(other).with_values({"songs": named.songs}) == named


@pytest.mark.parametrize(
    ("option", "target", "key"),
    [
        ("test", "test", "song"),
        ("only", "only", "song"),
        ("without", "without", "song"),
        ("listener_info", "listeners", "user"),
        ("lists", "lists", "song"),
    ],
)
def test_answers_go_to_a_copy_and_to_no_other_file(write, option, target, key):
    first, copy = write("first.csv", ODD), write("copy.csv", ODD + "u3,a,1\n")
    study = Study(
        plays="plays", columns=f"{target}:{key}=2", header=f"{target}:yes", **{option: first}
    )
    other = study.with_values({option: write("next/first.csv", SWAPPED)})
    assert (other.columns, other.header) == ((), ())
    target = "copy.csv" if option == "lists" else target
    again = other.with_values({option: copy})
    assert (again.columns, again.header) == ((f"{target}:{key}=2",), (f"{target}:yes",))


def test_what_was_said_of_all_lists_is_not_said_of_a_further_file(write):
    first, second = write("first.csv", ODD), write("second.csv", SWAPPED)
    study = Study(lists=[first], columns="lists:song=2")
    assert study.with_values({"lists": [first, second]}).columns == ("first.csv:song=2",)


def test_other_plays_keep_the_answers_about_a_file_that_stays(write):
    study = Study(plays="a", only=write("only.csv", ODD), columns="only:song=2")
    assert study.with_values({"plays": "b"}).columns == ("only:song=2",)


def test_answers_in_the_same_call_are_about_the_new_file(named, write):
    values = {"songs": write("next.csv", "x,y,z,w\na,-,One,Abba\n"), "header": "songs:yes"}
    values["columns"] = ["songs:song=1", "songs:artist=4", "songs:title=3"]
    assert first_artist(named.with_values(values)) == "Abba"


def test_a_workbook_is_not_asked_for_the_last_ones_sheet(named, write):
    names = "song,artist,title\n" + ARTISTS_FIRST
    first = write("first.xlsx", workbook(Old=SWAPPED, Names=names))
    study = Study(plays=named.plays, songs=first, sheet="songs:Names")
    assert first_artist(study.with_values({"songs": write("b.xlsx", workbook(A=names))})) == "Abba"
    copy = write("copy.xlsx", workbook(Old=ODD, Names=names + "d,Cher,Four"))
    assert study.with_values({"songs": copy}).sheet == ("songs:Names",)


def test_a_copy_in_another_encoding_or_with_other_dates_keeps_the_other_answers(write):
    text = "wer,was,date,event\nu1,Группа крови,02/03/2024,share\n"
    study = Study(
        plays=write("old.csv", text.encode("cp1251")),
        columns={"user": 1, "song": 2},
        encoding="cp1251",
        time_format="%d/%m/%Y",
        events={"share": "play"},
    )
    same = study.with_values({"plays": write("same.csv", text.encode("cp1251"))})
    assert same.guidance == study.guidance
    copy = study.with_values({"plays": write("new.csv", text.replace("02/03/2024", "2024-03-02"))})
    assert (copy.encoding, copy.time_format) == ((), ())
    assert rows(copy) == [("u1", "Группа крови", 1)]


def test_without_a_header_the_form_of_the_cells_tells_the_columns(write):
    study = Study(plays=write("a.txt", "s1 u1 3\ns2 u2 1\n"), columns={"user": 2, "song": 1})
    newer = study.with_values({"plays": write("b.txt", "s77 u30 2\ns1 u1 3\n")})
    assert rows(newer) == [("u1", "s1", 3), ("u30", "s77", 2)]
    assert rows(study.with_values({"plays": write("c.txt", "u1 s1 3\n")})) == [("u1", "s1", 3)]


def test_each_of_several_files_keeps_its_answers_under_another_name(write):
    files = [write("a.csv", SWAPPED), write("odd.csv", ODD)]
    study = Study(plays=files, columns={f"odd.csv:{r}": own for r, own in ODD_COLUMNS.items()})
    assert rows(study.with_values({"plays": write("alone.csv", ODD)})) == ROWS
    assert rows(study.with_values({"plays": [files[0], write("renamed.csv", ODD)]})) == rows(study)


def test_a_settings_file_with_other_files_on_the_command_line(named, write, tmp_path):
    recsys.write_study(named, settings := tmp_path / "study.toml")
    line = f"inspect --settings {settings} --songs"
    with pytest.warns(UserWarning, match="next.csv is laid out otherwise"):
        other = recsys.from_command(f"{line} {write('next.csv', ARTISTS_FIRST)}")
    assert first_artist(other) == "Abba"
    copy = recsys.from_command(f"{line} {write('copy.csv', TITLES_FIRST)} --header songs:no")
    assert (copy.columns, copy.header) == (named.columns, ("songs:no",))


def test_stored_answers_do_not_outlive_the_columns_of_their_file(write, tmp_path):
    study = Study(plays=write("plays.csv", ODD), columns=ODD_COLUMNS).watched()
    recsys.write_study(study, settings := tmp_path / "study.toml")
    link = recsys.to_link(study)
    write("plays.csv", ODD.replace("u1,a,1\n", ""))
    assert recsys.read_study(settings) == recsys.from_link(link) == study
    write("plays.csv", SWAPPED)
    for read, stored in ((recsys.read_study, settings), (recsys.from_link, link)):
        with pytest.warns(UserWarning, match="plays.csv is laid out otherwise"):
            assert rows(read(stored)) == ROWS


@pytest.mark.parametrize("has_stamps", [True, False])
def test_a_rerun_takes_the_answers_only_to_the_same_columns(songlab, write, has_stamps):
    flags = [f"--column={role}={column}" for role, column in ODD_COLUMNS.items()]
    flags += ["--test", write("test.csv", "x,y\nc,u1\n"), "--header=test:yes"]
    flags += ["--column=test:user=2", "--column=test:song=1", "--method=popularity"]
    assert songlab("evaluate", write("march.csv", ODD), *flags, "--save", "March").code == 0
    if not has_stamps:
        stored = recsys.load_run("March")
        recsys.write_study(stored.study, stored.folder / "study.toml")
    assert rows(recsys.load_run("March").on(write("april.csv", ODD))) == ROWS
    other = [write("may.csv", SWAPPED), "--test", write("t.csv", "user,song\nu1,c\n")]
    outcome = songlab("evaluate", *other, "--rerun", "March", "--format=json")
    assert outcome.json[0]["map"] == 1 and "may.csv is laid out otherwise" in outcome.err


def test_a_visitors_answers_stay_with_the_files_that_come_with_them(write):
    first, second = (str(write(f"data/{name}.csv", ODD)) for name in "ab")
    start = Study(only=first, lists=[first], columns=["only:song=1", "lists:song=1"])
    values = {"columns": ["only:song=2", "lists:song=2"], "only": second, "lists": [second]}
    assert visitor.admit(start, values, start) == (Study(**values), [])
