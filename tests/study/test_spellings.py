"""A Study as a settings file, a link and a command line."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

import recsys
from recsys import Study
from recsys.formats.tables.unpack import File
from recsys.methods.registry import BUILT_IN
from recsys.study import file, link, options, visitor
from recsys.study.declared import RANDOM, SECTIONS
from tests.support import PLAYS, example_plugin, triplets

SAMPLES = Path(__file__).parents[1] / "released" / "0.2"

texts = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=8)
texts |= st.sampled_from(["-", "--", "-k", "--seed=1", "none", "a,b", "a=b", "&v=1", "'", " x "])
paths = st.lists(st.sampled_from([*"ab /.&=%#é'\"$", "-x"]), min_size=1, max_size=5).map("".join)


def values_of(param):
    if param.options:
        return st.sampled_from(list(param.options))
    numbers = st.integers if isinstance(param.default, int) else st.floats
    return st.just(param.default) | numbers(param.low, param.high)


def settings_of(method):
    return st.builds(method, **{name: values_of(param) for name, param in method.params().items()})


any_method = st.one_of(*map(settings_of, BUILT_IN))
KINDS = {
    options.TEXT: texts,
    options.ID: texts,
    options.FILE: paths,
    options.DATE: st.datetimes(datetime(1970, 1, 1), datetime(2100, 1, 1)),
    options.METHOD: any_method,
    options.PIN: any_method,
    Study.options()["sections"].kind: st.sampled_from(list(SECTIONS)),
}


targets = st.sampled_from(["", "test:", "songs:", "my file.csv:"])
words = texts.filter(lambda text: ":" not in text)
ANSWERS = {
    "columns": st.tuples(targets, st.sampled_from(["user=", "song="]), texts),
    "header": st.tuples(targets, st.sampled_from(["yes", "no"])),
    "events": st.tuples(targets, st.sampled_from(["share=ignore", "7=play", "=skip"])),
    "time_format": st.tuples(targets, st.sampled_from(["%d/%m/%Y %H:%M", "%s"])),
}


def one_value(name, option):
    if name in Study.params():
        return values_of(Study.params()[name])
    if option.kind is options.ANSWER:
        return ANSWERS.get(name, st.tuples(targets, words)).map("".join)
    return KINDS[option.kind]


@st.composite
def studies(draw):
    """From the declarations, so that a new option is covered without a word here."""
    values = {"resting": draw(st.lists(any_method, max_size=3))}
    rules = {name: values_of(param) for name, param in recsys.Rules.params().items()}
    values["rules"] = draw(
        st.builds(recsys.Rules, **rules | {"to_year": st.sampled_from([0, 3000])})
    )
    for name, option in Study.options().items():
        one = one_value(name, option)
        many = st.lists(one, max_size=3, unique_by=lambda value: getattr(value, "name", value))
        needs_plays = option.of_data and name not in ("plays", "lists", "examples")
        if draw(st.booleans()) and not (needs_plays and not values.get("plays")):
            values[name] = draw(many if option.many else one)
    if values.get("test") or values.get("split_by") in RANDOM:
        values |= {"cut": "", "until": "", "windows": 1}
    return Study(**values)


@given(studies())
def test_any_study_comes_back_from_a_file(tmp_path, study):
    recsys.write_study(study, tmp_path / "study.toml")
    assert recsys.read_study(tmp_path / "study.toml") == study


@given(studies())
def test_any_study_comes_back_from_a_link(study):
    assert recsys.from_link(recsys.to_link(study)) == study


@given(studies())
def test_any_study_comes_back_from_a_command_line(study):
    assert recsys.from_command(recsys.to_command(study)) == study


@given(studies(), studies())
def test_a_visitors_link_means_the_same_whatever_the_app_was_started_with(start, other):
    shared = {n: getattr(other, n) for n, option in Study.options().items() if not option.of_data}
    shared |= {"only": start.only, "without": None}  # A visitor can name no other file.
    study = start.with_values(shared).with_settings(*other.settings.values())
    study = replace(study, rules=other.rules)
    view = link.View(n=5, user="007", section="whom", score_all=True)
    assert link.from_query(link.to_query(study, view, start), start) == (study, view, [])


def test_a_study_with_a_plugin_comes_back(write, tmp_path):
    recsys.load_plugin(plugin := write("mine.py", example_plugin()))
    study = Study(methods=["two-steps"]).with_values({"two-steps.damping": 0.4})
    recsys.write_study(study, tmp_path / "study.toml")
    assert f"--plugin {plugin}" in recsys.to_command(study)
    assert recsys.from_command(recsys.to_command(study)) == study
    assert (
        recsys.from_link(recsys.to_link(study))
        == recsys.read_study(tmp_path / "study.toml")
        == study
    )


@pytest.mark.parametrize("spell", [recsys.to_link, recsys.to_command, file.to_toml])
def test_a_method_that_its_name_does_not_stand_for_is_not_spelled_as_another(spell):
    class Mine(recsys.ItemItem):
        pass

    for method in (Mine(), recsys.Blend(without=("als",))):
        with pytest.raises(recsys.SonglabError, match="cannot be written down"):
            spell(Study(methods=[method]))


def test_the_samples_of_version_2_open_whole():
    expected = Study(
        plays="logs/plays.csv",
        songs="logs/names.csv",
        columns={"user": "customer", "plays": "none"},
        header="songs:yes",
        encoding="songs:cp1251",
        time_format="%d/%m/%Y",
        events={"share": "ignore"},
        min_seconds=20,
        listeners=500,
        min_songs=5,
        min_listeners=2,
        holdout=0.3,
        split_by="row",
        score_on="repeats",
        seed=7,
        k=100,
        sample=2000,
        methods=[recsys.UserUser(neighbours=40, rarity=0, listeners_per_song=0), "popularity"],
        resting=[recsys.SameArtist(shrinkage=3)],
        pins=[recsys.Popularity(by="plays")],
        lists=["mine.csv"],
        title="Spring review",
        note="Two lines,\nas typed.",
        sections=["accuracy", "listeners"],
        examples=["007"],
        rules=recsys.Rules(fill="popular"),
    )
    assert recsys.read_study(SAMPLES / "settings-2.toml") == expected
    assert recsys.from_link((SAMPLES / "link-2.txt").read_text("utf-8").strip()) == expected


def test_a_link_of_version_2_keeps_the_leave_one_out_fit():
    study = recsys.from_link("/?v=2&data=demo&pins=hpf,restarts:2")
    assert study.settings["hpf"] == recsys.HPF(inference="leave-one-out", iterations=50)
    assert study.pins == (study.settings["hpf"].with_values({"restarts": 2}),)


def test_a_pin_of_an_older_version_searches_all_listeners():
    pins = (recsys.UserUser(neighbours=5, rarity=0, listeners_per_song=0),)
    text = 'version = 2\n[study]\npins = ["user-user,neighbours:5"]'
    assert recsys.read_study(File("s", text.encode())).pins == pins
    for query in ("v=2&data=demo&pins=", "data=demo&pin1="):
        assert recsys.from_link(f"http://localhost/?{query}user-user,neighbours:5").pins == pins


def test_what_a_file_leaves_out_stays_as_it_was():
    start = Study(seed=3).with_preset("textbook")
    study = recsys.read_study(File("s", "\ufeffversion = 1\n[ALS]\nfactors = 7".encode()), start)
    assert study == start.with_values({"als.factors": 7, "rules.fill": "popular"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 4", "is of version 4"),
        ("[hpf]", "has no version"),
        ("version = 1\n[hpf", "not a settings file"),
        ("version = 1\n[knn]", "no method 'knn'"),
        ("version = 1\n[study]\nseed = 1", "no method 'study'"),
        ("version = 1\nhpf = 3", "should be a table"),
        ("version = 1\n[hpf]\nk = 3", r"no parameter hpf\.k"),
        ("version = 1\n[hpf]\nfactors = [1]", "must be a whole number"),
        ("version = 2\n[study]\nsed = 1", "no option 'sed'"),
        ("version = 2\n[study]\nplays = 1", "must be a file's path"),
        ("version = 2\n[study]\nmethods = [1]", "a method or its name"),
        ("version = 2\n[study]\ncolumns = [1]", "must be text"),
    ],
)
def test_a_bad_settings_file_is_named_with_its_fault(text, message):
    with pytest.raises(recsys.SonglabError, match=rf"s\.toml.*{message}"):
        recsys.read_study(File("s.toml", text.encode()))


def test_other_plays_leave_behind_what_went_with_the_old():
    study = Study(plays="a", songs="n", test="t", lists=["l"], examples=[7], seed=2)
    assert study.with_values({"plays": "b"}) == Study(plays="b", seed=2)
    assert study.with_values({"plays": "./a"}).songs == "n"


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"holdout": 0.3}, {"split_by": "row"}, {"min_songs": 2}]
)
def test_another_split_leaves_the_lists_behind(change):
    study = Study(plays="a", lists=["l"])
    assert study.with_values(change).lists == ()
    assert study.with_values({"k": 5, "songs": "n", "score_on": "repeats"}).lists == ("l",)


def test_nothing_of_an_upload_is_in_its_link():
    upload = File("secret.csv", b"")
    study = Study(plays=upload, columns={"user": "secret"}, examples=["secret"], lists=[upload])
    query = link.to_query(study, link.View(user="secret"), Study())
    assert query == {"v": ["3"], "data": ["upload"]}


@pytest.mark.parametrize("role", ["plays", "songs", "test", "mismatches", "lists"])
def test_a_visitor_can_name_only_files_on_offer(role, write):
    offered, hidden = (str(write(name, triplets(PLAYS))) for name in ("data/a.txt", "b.txt"))
    start = Study(plays=offered)
    assert not visitor.admit(start, {role: offered}, start)[1]
    for path in (hidden, offered.replace("a.txt", "../b.txt")):
        study, problems = visitor.admit(start, {role: path, "k": 5}, start)
        assert study == start.with_values({"k": 5})
        assert problems == ["b.txt is neither open here nor in the data folder."]


def test_sliders_bind_a_visitor_unless_the_app_was_started_beyond_them():
    wide = Study(methods=[recsys.ALS(factors=512)], pins=[recsys.ALS(factors=600)], k=5000)
    query = parse_qs(urlsplit(recsys.to_link(wide)).query)
    study, _, problems = link.from_query(query, Study())
    assert (study, len(problems)) == (Study(methods=["als"]), 3)
    assert link.from_query(query, wide) == (wide, link.View(), [])


def test_a_link_of_a_later_version_is_named_and_not_guessed_at():
    study, _, problems = link.from_query({"v": ["4"], "seed": ["1"]}, Study())
    assert study == Study() and "version 4" in problems[0]


def test_a_link_of_version_1_keeps_its_random_split_on_data_with_times():
    assert recsys.from_link("http://localhost:8501/?data=demo").split_by == "user"
    assert recsys.from_link("http://localhost:8501/?v=2&data=demo").split_by == "auto"


def test_a_share_replaces_a_cut_and_a_random_split_all_that_goes_by_time():
    study = Study(cut="2025-06-01T02:00+02:00", until="2025-07-01", windows=3)
    assert study.cut == "2025-06-01"
    assert study.with_values({"holdout": 0.3}).values_of_time.keys() == {"until", "windows"}
    assert study.with_values({"split_by": "row"}) == Study(split_by="row")
