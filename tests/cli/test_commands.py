import csv
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.cli.serve import server_options
from recsys.data.uses import CORE
from recsys.methods.registry import METHODS
from tests.support import (
    MARKUP,
    ODD_DATA,
    PLAYS,
    QUICK,
    average_precision,
    dataset,
    example_plugin,
    markup_names,
    rows_of,
    triplets,
)

EVERY = [f"--method={name}" for name in METHODS]
EVERY += [
    f"--set={m}.{name}={value}" for m, values in QUICK.items() for name, value in values.items()
]


def test_inspect(songlab, tiny_file):
    expected = {"users": 3, "songs": 5, "rows": 8, "plays": 1518, "named_songs": 0, "notes": []}
    expected |= {"songs_with_features": None}
    uses = {"1": "listener", "2": "song ID", "3": "play count"}
    expected["columns"] = [
        {"file": "plays.txt", "column": c, "use": use} for c, use in uses.items()
    ]
    expected |= {"first_time": None, "last_time": None}
    assert songlab("inspect", tiny_file, "--format", "json").json == expected
    assert "1,518" in songlab("inspect", tiny_file).out


def test_without_files_it_is_the_demo_and_says_so(songlab):
    outcome = songlab("recommend", "--user", "demo-00007", "--method", "popularity")
    assert outcome.code == 0
    assert "made-up" in outcome.err


def test_the_kaggle_files_in_the_data_folder_are_the_default(songlab, write):
    write("data/kaggle_visible_evaluation_triplets.txt", triplets(PLAYS))
    write("data/unique_tracks.txt", markup_names())
    assert songlab("inspect", "--format", "json").json["named_songs"] == 5
    assert songlab("inspect", "--demo", "--format", "json").json["users"] == 20_000


def test_recommend_as_json_and_as_a_table(songlab, tiny_file):
    rows = songlab("recommend", tiny_file, "--user", "u3", "-n", 2, "--format", "json").json
    assert [row["method"] for row in rows[::2]] == list(CORE)
    assert rows[0] == {
        "user": "u3",
        "method": "popularity",
        "rank": 1,
        "song": "c",
        "artist": "",
        "title": "",
        "score": 2,
        "source": "model",
    }
    assert songlab("recommend", tiny_file, "--user", "u3").out.count("popularity") == 3


def test_map_from_the_lists_is_the_map_of_evaluate(songlab, files, tmp_path):
    assert songlab("split", *files, "-o", tmp_path / "split").code == 0
    train, test, names = (
        tmp_path / "split" / name for name in ("train.txt", "test.txt", "songs.txt")
    )
    reported = songlab(
        "evaluate", train, "--test", test, "--songs", names, "-k", 50, *EVERY, "--format", "json"
    ).json
    songlab(
        "recommend",
        train,
        "--songs",
        names,
        "--all",
        "-n",
        50,
        *EVERY,
        "-o",
        tmp_path / "lists.parquet",
    )
    lists = (
        pd.read_parquet(tmp_path / "lists.parquet").groupby(["method", "user"])["song"].agg(list)
    )
    hidden = pd.read_csv(test, sep="\t", header=None).groupby(0)[1].agg(set)
    direct = songlab("evaluate", *files, "-k", 50, *EVERY, "--format", "json").json
    for row, same in zip(reported, direct, strict=True):
        aps = [
            average_precision(lists[row["method"], user], songs, 50)
            for user, songs in hidden.items()
        ]
        assert row["map"] == pytest.approx(np.mean(aps), rel=1e-12) == same["map"]
        assert row["map_low"] < row["map"] < row["map_high"]
        assert row["users"] == len(hidden)


def test_lists_made_elsewhere_are_scored_alike(songlab, files, tmp_path):
    songlab("split", *files, "-o", tmp_path / "split")
    songlab(
        "recommend",
        tmp_path / "split/train.txt",
        "--all",
        "-n",
        500,
        "--method",
        "item-item",
        "-o",
        tmp_path / "mine.csv",
    )
    ours, mine = songlab(
        "evaluate",
        *files,
        "--method",
        "item-item",
        "--lists",
        tmp_path / "mine.csv",
        "--format",
        "json",
    ).json
    assert (mine["method"], mine["map"]) == ("mine", ours["map"])


def test_given_lists_lose_played_and_repeated_songs_and_say_so(songlab, tiny_file, write):
    lists = write("mine.csv", "Rank;User;Song\n5;u3;d\n0;u3;a\n1;u3;nowhere\n2;u3;e\n7;u3;e\n")
    outcome = songlab(
        "recommend",
        tiny_file,
        "--user",
        "u3",
        "--method",
        "popularity",
        "--lists",
        lists,
        "--format",
        "json",
    )
    assert [(r["song"], r["source"]) for r in outcome.json[3:]] == [
        ("nowhere", "model"),
        ("e", "model"),
        ("d", "model"),
        ("c", "fill"),
    ]
    assert "1 row repeating a song" in outcome.err
    assert (
        "line 3 repeats"
        in songlab(
            "evaluate", tiny_file, "--lists", write("two.csv", "user,rank,song\nu3,1,c\nu3,1,d\n")
        ).err
    )


def test_split_writes_any_id_so_that_it_reads_back(songlab, tmp_path):
    rows = [
        (user, song, 1)
        for user in ('"quoted"', "a,b", "=1")
        for song in ('5" disc', "x\ty", "007", "song")
    ]
    pd.DataFrame(rows, columns=["user", "song", "plays"]).to_csv(tmp_path / "odd.csv", index=False)
    assert songlab("split", tmp_path / "odd.csv", "-o", tmp_path).code == 0
    expected = dataset(rows).split()
    assert rows_of(recsys.load(tmp_path / "train.txt")) == rows_of(expected.train)
    assert rows_of(recsys.load(tmp_path / "test.txt")) == rows_of(expected.test)


def test_a_history_file(songlab, tiny_file, write):
    names = write("names.csv", "song,artist,title\na,Band,One\nb,Band,Two\nc,Other,Three\n")
    history = write(
        "mine.json",
        '[{"artistName": "BAND", "trackName": "one", "msPlayed": 90000}, '
        '{"artistName": "X", "trackName": "Y", "msPlayed": 90000}]',
    )
    outcome = songlab(
        "recommend",
        tiny_file,
        "--songs",
        names,
        "--history",
        history,
        "--method",
        "same-artist",
        "--format",
        "json",
    )
    assert (outcome.json[0]["title"], len(outcome.json)) == ("Two", 4)
    assert "Matched 1 of the history's 2 songs" in outcome.err
    assert "Not matched:\n  Y · X (1 play)" in outcome.err


def test_tune_writes_a_file_that_settings_reads(songlab, files, tmp_path):
    path, textbook = tmp_path / "settings.toml", ["--method", "item-item", "--preset", "textbook"]
    assert songlab("tune", *files, *textbook, "--seconds", 3, "-o", path).code == 0
    before, after = (
        songlab("evaluate", *files, *textbook, *more, "--format", "json").json[0]
        for more in ([], ["--settings", path])
    )
    assert after["map"] > before["map"]


def test_names_are_exact_in_json_and_never_a_formula_in_csv(songlab, tiny_file, write):
    arguments = ["recommend", tiny_file, "--songs", write("names.txt", markup_names()), "--all"]
    assert {(r["artist"], r["title"]) for r in songlab(*arguments, "--format", "json").json} == set(
        MARKUP
    )
    cells = {
        cell
        for row in csv.reader(io.StringIO(songlab(*arguments, "--format", "csv").out))
        for cell in row
    }
    assert {"'=2*3", "'@cell", "'-Dash-", "'+7", ":tada:"} <= cells
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_a_file_cannot_steer_the_terminal(songlab, write):
    path = write("plays.txt", "u\t\x1b[2Jsong\t1\nv\tb\t1\n")
    assert "\x1b" not in songlab("recommend", path, "--user", "v").out
    assert (
        "\x1b" not in songlab("inspect", write("bad.txt", "u\ta\t1\nu\tb\t2\nu\tc\t\x1b[2J\n")).err
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect gone.txt", "no file gone.txt"),
        ("recommend PLAYS --user nobody", "no user 'nobody'"),
        ("recommend PLAYS --user u", "Ids that start so: u1, u2, u3"),
        ("recommend PLAYS", "--user ID, --all, --history"),
        ("recommend PLAYS --all -n 0", "above 0"),
        ("evaluate PLAYS --method knn", "Choose from: popularity"),
        ("evaluate PLAYS --set als.factors=0", "als.factors must be a whole number above 0"),
        ("evaluate PLAYS --set als.k=3", "Choose from: factors"),
        ("evaluate PLAYS --set factors", "should look like"),
        ("evaluate PLAYS --holdout 1.5", "holdout must be"),
        ("evaluate PLAYS --seed -1", "seed must be"),
        ("evaluate PLAYS -k -1", "k must be"),
        ("evaluate PLAYS --preset best", "no preset 'best'"),
        ("evaluate PLAYS --test PLAYS", "nothing to evaluate"),
        ("evaluate PLAYS --test PLAYS --holdout 0.3", "not both"),
        ("evaluate PLAYS --method none", "at least one method"),
        ("tune PLAYS", "one --method"),
        ("evaluate PLAYS -o nowhere/out.csv", "no folder nowhere"),
        ("evaluate --test PLAYS", "go with a PLAYS file"),
        ("inspect PLAYS --column colour=1", "no column role"),
        ("report PLAYS --user nobody", "no user 'nobody'"),
        ("gone.txt", "no file gone.txt"),
    ],
)
def test_a_mistake_is_a_short_message(songlab, tiny_file, arguments, message):
    outcome = songlab(*(tiny_file if word == "PLAYS" else word for word in arguments.split()))
    assert outcome.code != 0
    assert message in outcome.err
    assert not outcome.out


@pytest.mark.parametrize(
    "command", ["inspect", "recommend --all", "evaluate", "tune --method hpf", "report", "split"]
)
def test_no_command_overwrites_its_input(songlab, write, tmp_path, command):
    path = write("train.txt", triplets(PLAYS))
    (tmp_path / "link").symlink_to(path)
    outcome = songlab(
        *command.split(), path, "-o", tmp_path if command == "split" else tmp_path / "link"
    )
    assert "is an input" in outcome.err
    assert path.read_text() == triplets(PLAYS)


def test_tune_leaves_the_choice_of_methods_open(songlab, files, tmp_path):
    songlab("tune", *files, "--method", "popularity", "--seed", 4, "-o", tmp_path / "s.toml")
    study = recsys.read_study(tmp_path / "s.toml")
    assert (study.method_names, study.seed) == (list(CORE), 4)


@pytest.mark.parametrize("rows", ODD_DATA.values(), ids=ODD_DATA)
def test_odd_data_on_every_command(songlab, write, tmp_path, rows):
    path, data = write("plays.txt", triplets(rows)), dataset(rows)
    lists = songlab("recommend", path, "--all", "-n", 99, *EVERY, "--format", "json").json
    assert len(lists) == len(METHODS) * (len(data.users) * len(data.songs) - data.plays.nnz)
    assert songlab("recommend", path, "--user", data.users[0]).code == 0
    for command in (
        ["evaluate", "-k", 10**6, *EVERY],
        ["report"],
        ["tune", "--method", "popularity"],
        ["split", "-o", tmp_path / "s"],
    ):
        outcome = songlab(command[0], path, *command[1:])
        assert outcome.code == 0 or "nothing to evaluate" in outcome.err
        assert "nan" not in outcome.out.lower().split()


def test_lists_made_elsewhere_count_for_listeners_without_a_past(songlab, tiny_file, write):
    test = write("test.txt", triplets([("u1", "b", 1), ("newcomer", "e", 1), ("=other", "d", 1)]))
    lists = write("mine.csv", "user,rank,song\nu1,1,b\nnewcomer,1,e\n'=other,1,d\n")
    rows = songlab("evaluate", tiny_file, "--test", test, "--lists", lists, "--format", "json").json
    assert (rows[-1]["method"], rows[-1]["map"], rows[-1]["users"]) == ("mine", 1, 3)


def test_a_settings_file_brings_its_data_and_split_unless_flags_say_otherwise(
    songlab, files, write
):
    study = recsys.Study(plays=files[0], songs=files[2], holdout=0.4, seed=5, k=7)
    path = write("study.toml", "")
    recsys.write_study(study.with_values({"methods": ["same-artist"]}), path)

    def maps(*arguments):
        return [row["map"] for row in songlab("evaluate", *arguments, "--format", "json").json]

    flags = [*files, "--holdout", 0.4, "-k", 7, "--method", "same-artist"]
    assert maps("--settings", path) == maps(*flags, "--seed", 5)
    assert maps("--settings", path, "--seed", 6) == maps(*flags, "--seed", 6)
    other = songlab("inspect", write("other.txt", triplets(PLAYS)), "--settings", path)
    assert "Its other files are not used" in other.err
    assert "No song id" not in other.out


def test_the_lists_of_a_settings_file_stay_with_their_split(songlab, tiny_file, write):
    lists, path = write("mine.csv", "user,rank,song\nu1,1,b\n"), write("study.toml", "")
    recsys.write_study(recsys.Study(plays=tiny_file, lists=[lists]), path)
    assert "mine" in songlab("evaluate", "--settings", path, "-k", 3).out
    moved = songlab("evaluate", "--settings", path, "--seed", 1)
    assert "mine" not in moved.out and "made for another split" in moved.err


def test_the_documented_plugin_works_on_every_command(songlab, files, write):
    plugin = ["--plugin", write("mine.py", example_plugin())]
    assert len(example_plugin().splitlines()) < 40
    rows = songlab(
        "evaluate", *files, *plugin, "--set", "two-steps.damping=0.3", "--format", "json"
    ).json
    assert rows[-1]["method"] == "two-steps"
    assert rows[-1]["map"] > rows[0]["map"]
    for command in (["recommend", "--all"], ["tune", "--seconds", 0.3], ["report"]):
        assert (
            "two-steps"
            in songlab(command[0], *files, *plugin, "--method", "two-steps", *command[1:]).out
        )


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1", "defines no subclass"),
        ("\n1 / 0", "failed at line 2: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("import recsys\nclass A(recsys.HPF):\n name = 'a'\n learn = print", "must return a dict"),
        ("import recsys\nclass A(recsys.Method):\n name = 'hpf'", "is taken"),
        ("import recsys\nclass A(recsys.Method):\n name = 'a'", "must define learn"),
        (
            "import recsys\nclass A(recsys.Popularity):\n name "
            "= 'a'\n def score(*_):\n  return {}[1]",
            "at line 5: KeyError",
        ),
    ],
)
def test_a_broken_plugin_is_a_message(songlab, files, write, code, message):
    outcome = songlab("evaluate", *files, "--plugin", write("mine.py", code))
    assert outcome.code == 1
    assert message in outcome.err


def test_help_and_import_load_nothing_heavy():
    code = (
        "import sys, recsys.cli as c; c.parse(['inspect']); "
        "print({'numpy', 'streamlit'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_server_is_local_unless_told_and_never_answers_to_any_name():
    local, shared = (
        server_options("127.0.0.1", None, []),
        server_options("0.0.0.0", 80, ["lab.example"]),
    )
    assert "--server.address=127.0.0.1" in local
    assert {"--server.allowedHosts=lab.example", "--browser.serverAddress=localhost"} <= set(shared)
    assert "--server.allowedHosts=*" not in local + shared
