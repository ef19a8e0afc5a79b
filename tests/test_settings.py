import pytest

import recsys
from recsys import settings
from recsys.data.unpack import File
from recsys.methods.registry import BUILT_IN


@pytest.mark.parametrize("owner", [*BUILT_IN, settings.Protocol])
def test_every_stop_of_every_slider_is_allowed_and_the_default_is_one(owner):
    for name, param in owner.params().items():
        assert [
            getattr(owner(**{name: str(stop)}), name) for stop in param.stops()
        ] == param.stops()
        assert param.default in param.stops()


@pytest.mark.parametrize("value", [0, 201, 2.5, "many", "nan", "inf", True, None, 10**400])
def test_a_bad_value_names_the_parameter_and_its_range(value):
    with pytest.raises(
        recsys.SonglabError, match=r"hpf\.factors must be a whole number from 1 to 200"
    ):
        recsys.HPF(factors=value)


def test_presets():
    textbook, dot = settings.preset("textbook"), settings.preset("textbook-dot")
    assert textbook["item-item"] == recsys.ItemItem(
        weighting="relative", neighbours=500, asymmetry=0.5, shrinkage=0, combine="max"
    )
    assert dot["user-user"] == recsys.UserUser(
        weighting="relative", combine="walk", similarity="dot"
    )
    assert dot["hpf"] == recsys.HPF(weighting="raw", user_shape=0.3, song_shape=0.3)
    assert dot["popularity"].by == "plays"


def test_a_settings_file_round_trips():
    chosen = settings.assign(settings.preset("textbook"), ["hpf.tolerance=2e-6", "ALS.Factors=7"])
    text = settings.to_toml(chosen.values())
    assert settings.from_toml(File("s.toml", text.encode("utf-8-sig")), settings.preset()) == chosen


def test_a_version_1_file_opens():
    text = b'version = 1\n[item-item]\nneighbours = 50\nshrinkage = 5.0\nweighting = "log"\n'
    found = settings.from_toml(File("s.toml", text), settings.preset())
    assert found == {"item-item": recsys.ItemItem(neighbours=50, shrinkage=5, weighting="log")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "is of version 2"),
        ("[hpf]", "has no version"),
        ("version = 1\n[hpf", "not a settings file"),
        ("version = 1\n[knn]", "no method 'knn'"),
        ("version = 1\nhpf = 3", "should be a table"),
        ("version = 1\n[hpf]\nk = 3", r"no parameter hpf\.k"),
        ("version = 1\n[hpf]\nfactors = [1]", "must be a whole number"),
    ],
)
def test_a_bad_settings_file_is_named_with_its_fault(text, message):
    with pytest.raises(recsys.SonglabError, match=rf"s\.toml.*{message}"):
        settings.from_toml(File("s.toml", text.encode()), settings.preset())
