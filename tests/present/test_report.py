import base64
import html
import re
import shlex

from tests.support import MARKUP, PLAYS, markup_names, triplets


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
