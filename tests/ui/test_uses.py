import pytest

from recsys.data.uses import USES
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
