import base64
import html
import re
import shlex
import shutil

import pytest

import recsys
from recsys.engine import launch
from recsys.formats.tables.unpack import File
from tests.support import MARKUP, PLAYS, markup_names, rows_of, triplets
from tests.visit import Visit


def text_of(page):
    return html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.DOTALL))


def pictures(page):
    return [base64.b64decode(svg).decode() for svg in re.findall(r'base64,([^"]+)', page)]


def test_its_figures_are_those_of_evaluate(songlab, files):
    options = [*files, "--holdout", 0.3, "-k", 40, "--seed", 3, "--set", "hpf.factors=4"]
    page, rows = (
        songlab("report", *options).out,
        songlab("evaluate", *options, "--format", "json").json,
    )
    words = " ".join(text_of(page).split())
    for row in rows:
        assert (
            "{map:.4f} {map_low:.4f} to {map_high:.4f} {hit_rate_at_10:.1%} {recall:.1%}".format(
                **row
            )
            in words
        )
        assert f"{row['map']:.4f}" in pictures(page)[0]
    artist = songlab("evaluate", *options, "--method=same-artist", "--format=json").json[0]
    assert f"for {100 * artist['hit_rate_at_10']:.0f} in 100 listeners, against" in words
    assert (page.count('class="listener"'), len(pictures(page))) == (3, 11)


def test_its_command_reproduces_it(songlab, files, data):
    options = [
        "--method",
        "user-user",
        "--preset",
        "textbook",
        "--min-listeners",
        2,
        "--sample",
        99,
        "--seed",
        5,
    ]
    options += [
        "--title",
        "It's $HOME; `x`",
        "--note=-a\nb",
        "--section",
        "accuracy",
        "--section",
        "listeners",
        "--user",
        data.users[4],
    ]
    private = songlab("report", *files, *options).out
    assert str(files[0].parent) not in private and data.users[4] not in private
    page = songlab("report", *files, *options, "--identify=yes").out
    words = shlex.split(html.unescape(re.search(r"<pre>(.*?)</pre>", page, re.DOTALL)[1]))
    assert words[:2] + words[-2:] == ["songlab", "report", "-o", "report.html"]
    assert songlab(*words[1:-2]).out == page
    assert "Better for whom" not in page


def test_the_notes_on_the_files_show_no_listener(songlab, write, tmp_path):
    for user in ("Jürgen Müller", "second"):
        rows = triplets(PLAYS).replace("u3", user)
        write(f"set/shop={user}/plays.txt", f"user\tsong\tplays\n{rows}".encode("cp1252"))
    page = songlab("report", tmp_path / "set", "--holdout", 0.4, "--method", "popularity").out
    assert "Read 2 files" in page and "rgen" not in page


def test_text_stays_text_and_nothing_runs_or_is_fetched(songlab, write):
    user = "<script>alert(1)</script>"
    plays = write("<b>plays.txt", triplets(PLAYS).replace("u3", user))
    lists = write("<i>&'.csv", "user,rank,song\nu1,1,b\n")
    options = ["--songs", write("names.txt", markup_names()), "--lists", lists, "--holdout", 0.4]
    page = songlab(
        "report",
        plays,
        *options,
        "--identify=yes",
        "--user",
        user,
        "--title",
        "<img src=x>",
        "--note",
        "{{ 7 * 7 }}<a href=y>",
    ).out
    tags = set(re.findall(r"<(\w+)", page))
    assert not tags & {"script", "a", "link", "iframe"}
    assert all(source.startswith("data:") for source in re.findall(r'<img src="?([^">]+)', page))
    for typed in (
        user,
        "<b>plays.txt",
        "<img src=x>",
        "{{ 7 * 7 }}<a href=y>",
        "<i>&'",
        *MARKUP[1],
        *MARKUP[2],
    ):
        assert typed in text_of(page)
    assert "&lt;i&gt;&amp;'" in pictures(page)[0]


def test_a_report_on_the_demo_says_so_first(songlab):
    page = songlab("report", "--method", "popularity", "--section", "none").out
    assert text_of(page.partition("<body>")[2]).strip().startswith("This is made-up demo data")


def command_in(page):
    return shlex.split(html.unescape(re.search(r"<pre>(.*?)</pre>", page, re.DOTALL)[1]))


def without_timings(page):
    return re.sub(r"<dt>The cost to run</dt><dd>.*?</dd>", "", page)


@pytest.fixture
def run_elsewhere(songlab, tmp_path_factory, monkeypatch):
    """Lays out files in a new folder, runs a report's command there, and returns the new report."""

    def run(page, files):
        folder = tmp_path_factory.mktemp("elsewhere")
        monkeypatch.chdir(folder)
        monkeypatch.setenv("SONGLAB_CACHE_DIR", str(folder / "cache"))
        for name, source in files.items():
            assert name in command_in(page)
            (folder / name).parent.mkdir(exist_ok=True)
            if isinstance(source, File):
                (folder / name).write_bytes(source.content)
            else:
                shutil.copy(source, folder / name)
        outcome = songlab(*command_in(page)[1:])
        assert outcome.code == 0, outcome.err
        return (folder / "report.html").read_text("utf-8")

    return run


def test_its_private_command_reproduces_it_elsewhere(songlab, files, data, write, run_elsewhere):
    rows, folder = rows_of(data), files[0].parent
    names = [line.split("<SEP>")[1:] for line in files[2].read_text("utf-8").splitlines()]
    suspects = "".join(
        f"ERROR: <{s} T> Right  -  Name  !=  {a}  -  {t}\n" for s, a, t in names[::2]
    )
    inputs = {
        "may/plays.txt": write("secret/may/plays.txt", triplets(rows[::2])),
        "june/plays.txt": write("secret/june/plays.txt", triplets(rows[1::2])),
        "names.txt": files[2],
        "sid_mismatches.txt": write("sid_mismatches.txt", suspects),
    }
    users = [data.users[40], data.users[7]]
    outcome = songlab(
        "report",
        *(inputs["may/plays.txt"], inputs["june/plays.txt"], "--songs", files[2]),
        *("--method=popularity", "--baseline=item-item", "--set=item-item.neighbours=3"),
        *(f"--user={user}" for user in users),
        *("--section=listeners", "--section=accuracy"),
    )
    assert outcome.code == 0, outcome.err
    page = outcome.out
    assert not any(private in page for private in ("secret", folder.name, *users))
    assert "subfolders: may/plays.txt, june/plays.txt" in page
    assert "The mismatch list corrected" in page and "Right" in page
    assert page.count("Chosen by the author") == 2
    assert without_timings(run_elsewhere(page, inputs)) == without_timings(page)
    named = songlab(*command_in(page)[1:-2], "--identify=yes").out
    assert re.findall(r"Listener (\S+)", text_of(named))[:2] == users
    other_data = songlab(*command_in(page)[1:-2], "--min-listeners=3")
    assert other_data.code == 1 and "No listener has the alias" in other_data.err


def test_a_report_from_the_app_is_reproduced_elsewhere(files, data, run_elsewhere, monkeypatch):
    def upload(name, header, rows):
        lines = [header, *(",".join(map(str, row)) for row in rows)]
        return File(name, "\n".join(lines).encode())

    rows, songs = rows_of(data), list(data.songs)
    groups = [(user, "ab"[at % 2]) for at, user in enumerate(data.users)]
    lists = [(user, rank + 1, songs[rank]) for user in data.users for rank in range(5)]
    inputs = {
        "folder-1/log.csv": upload("log.csv", "wer,was,oft", rows[::2]),
        "folder-2/log.csv": upload("log.csv", "wer,was,oft", rows[1::2]),
        "names.txt": File("names.txt", files[2].read_bytes()),
        "live.csv": upload("live.csv", "user,rank,lied", lists),
        "blocked.csv": upload("blocked.csv", "song", [[song] for song in songs[5:40]]),
        "people.csv": upload("people.csv", "user,plan", groups),
    }
    monkeypatch.setattr("recsys.ui.page.is_large", lambda _: True)
    monkeypatch.setattr("recsys.ui.page.LARGE_SAMPLE", 150)
    limits = {"MOST_EVENTS": -1, "MOST_ROWS": -1, "SAMPLE_ROWS": len(rows) * 2 / 3}
    for limit, most in limits.items():
        monkeypatch.setattr(f"recsys.engine.loading.{limit}", most)
    study = recsys.Study(
        plays=[inputs["folder-1/log.csv"], inputs["folder-2/log.csv"]],
        songs=inputs["names.txt"],
        columns=["user=wer", "song=was", "plays=oft", "live.csv:song=lied"],
        methods=["item-item"],
        lists=[inputs["live.csv"]],
        baseline="live",
        without=inputs["blocked.csv"],
        listener_info=inputs["people.csv"],
        by=["plan"],
        sections=["accuracy", "listeners", "segments"],
    )
    user = str(recsys.Run(study.with_values({"listeners": 200})).data.users[3])
    launch.configure(launch.Launch(study, names_data=True))
    visit = Visit("report").set("text_input", "Example listeners", user)
    page = visit.until(lambda: visit.errors or visit.app.get("iframe")).app.get("iframe")[0]
    page = page.proto.srcdoc
    line = " ".join(command_in(page))
    assert "--listeners 200" in line and "--sample 150" in line and "--by plan" in line, line
    assert user not in page and "Chosen by the author" in page
    assert without_timings(run_elsewhere(page, inputs)) == without_timings(page)
