import pytest

import recsys
from recsys.methods.registry import BUILT_IN


@pytest.mark.parametrize("owner", [*BUILT_IN, recsys.Study])
def test_every_stop_of_every_slider_is_allowed_and_the_default_is_one(owner):
    for name, param in owner.params().items():
        assert [param.check(str(stop), name) for stop in param.stops()] == param.stops()
        assert param.default in param.stops()


@pytest.mark.parametrize("value", [0, -1, 2.5, "many", "nan", "inf", True, None, 10**400, [1]])
def test_a_bad_value_names_the_parameter_and_its_limit(value):
    with pytest.raises(
        recsys.SonglabError, match=r"als\.factors must be a whole number (above|of)"
    ):
        recsys.ALS(factors=value)


def test_beyond_its_slider_a_value_needs_only_to_make_sense():
    assert recsys.ALS(factors=512, regularization=1e-9).factors == 512
    for values in ({"shrinkage": -1}, {"neighbours": 0}):
        with pytest.raises(recsys.SonglabError, match="must be"):
            recsys.ItemItem(**values)
    with pytest.raises(recsys.SonglabError, match="at most 1700"):
        recsys.UserUser(combine="walk", neighbours=5000)


def test_presets():
    textbook, dot = (
        recsys.Study().with_preset(name).settings for name in ("textbook", "textbook-dot")
    )
    assert textbook["item-item"] == recsys.ItemItem(
        weighting="relative", neighbours=500, asymmetry=0.5, shrinkage=0, combine="max"
    )
    assert dot["user-user"] == recsys.UserUser(
        weighting="relative", combine="walk", similarity="dot", rarity=0, listeners_per_song=0
    )
    assert dot["hpf"] == recsys.HPF(
        inference="paper",
        factors=30,
        tolerance=1e-5,
        weighting="raw",
        user_shape=0.3,
        song_shape=0.3,
    )
    assert dot["popularity"].by == "plays"


@pytest.mark.parametrize("method", BUILT_IN)
def test_a_misspelled_preset_is_refused(method):
    with pytest.raises(recsys.SonglabError, match=r"no preset 'recomended'.*recommended"):
        method().preset("recomended")
