import os
from pathlib import Path
from unittest import mock

import pytest

import recsys
from recsys.data.uses import USES
from recsys.formats import export
from recsys.formats.export.timed import write_log
from tests.visit import Visit

CHOICE = "What is the list for?"


@pytest.mark.parametrize("use", ["radio", "given", "releases"])
def test_choosing_a_use_brings_its_methods_and_its_depth_and_can_be_undone(use):
    visit = Visit("compare").set("selectbox", CHOICE, use)
    assert not visit.errors
    assert visit.tab.study.splitter.use == use
    assert tuple(visit.tab.study.method_names) == USES[use].methods
    assert f"A dash is a rank beyond {USES[use].depth}." in visit.text
    visit.set("selectbox", CHOICE, "new")
    assert (visit.tab.study.splitter.use, tuple(visit.tab.study.method_names)) == (
        "new",
        USES["new"].methods,
    )


@pytest.mark.parametrize("use", [{"target": "radio"}, {"given": "3"}, {"target": "releases"}])
def test_every_page_opens_for_every_use(use, write):
    log = recsys.demo(200, 1500)
    with write("log.csv", "").open("wb") as stream:
        write_log(log, stream)
    with write("names.txt", "").open("wb") as names:
        export.write_names(log, names)
    with mock.patch.dict(os.environ, SONGLAB_DATA_DIR=str(Path(stream.name).parent)):
        visit = Visit("compare", v="3", data="folder", plays="log.csv", songs="names.txt", **use)
        assert '"sl-rank"' in visit.html and "log.csv" in visit.text
        for page in ("compare", "evaluate", "scores", "tune", "explore", "data", "report"):
            assert not visit.go_to(page).errors, page
        assert all(method.serves(visit.tab.study.target) for method in visit.tab.study.methods)
