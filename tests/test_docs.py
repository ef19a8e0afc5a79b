"""The manual's examples run, and its table of parameters is the code's."""

import re
import shlex

import pytest

from recsys.methods.registry import BUILT_IN
from tests.support import ROOT, code_blocks

PAGES = [path.relative_to(ROOT) for path in sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = {
    str(page): lines
    for page in PAGES
    if (lines := re.findall(r"(?m)^songlab (.*)", "".join(code_blocks(page, "sh"))))
}


@pytest.mark.parametrize("page", COMMANDS)
def test_commands(page, songlab, files, data, write, tmp_path, monkeypatch):
    rows = (f"{song},{number % 7},{number % 3}\n" for number, song in enumerate(data.songs))
    write("audio.csv", "song,audio_0,audio_1\n" + "".join(rows))
    monkeypatch.chdir(tmp_path)
    for line in COMMANDS[page]:
        outcome = songlab(*shlex.split(line))
        assert outcome.code == 0, (line, outcome.err)


def test_python(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(code_blocks("docs/python-api.md", "python")), names)
    assert len(names["top"]) == len(names["newcomer"]) == 20
    assert names["best"].name == "user-user"


def test_settings_file(songlab, files, write, monkeypatch):
    monkeypatch.chdir(files[0].parent)
    path = write("settings.toml", code_blocks("docs/studies.md", "toml")[0])
    assert (
        "user-user.sharpness=1.5" in songlab("report", "--settings", path, "--section", "none").out
    )


def parameter_rows():
    for method in BUILT_IN:
        for name, param in method.params().items():
            textbook = getattr(method().preset("textbook"), name)
            cells = [
                f"`{method.name}.{name}`",
                param.label,
                param.on_slider.removeprefix("one of "),
                param.default,
            ]
            cells += [textbook if textbook != param.default else "", param.help]
            yield (
                "| "
                + " | ".join(f"{c:g}" if isinstance(c, float) else str(c) for c in cells)
                + " |"
            )


def test_the_table_of_parameters_is_current():
    table = "\n".join(parameter_rows())
    assert table in (ROOT / "docs/methods.md").read_text("utf-8"), f"It should be:\n{table}"


@pytest.mark.parametrize("page", [*map(str, PAGES), "README.md", "CHANGELOG.md", "data/README.md"])
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", (ROOT / page).read_text("utf-8"))
    assert [target for target in targets if not ((ROOT / page).parent / target).exists()] == []
