import os

import pytest

from recsys.formats import export
from tests import browser as drive


@pytest.fixture(scope="module")
def chromium():
    if not drive.find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
    with drive.chromium() as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    yield chromium
    for context in chromium.contexts:
        context.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("app")
    (folder / "plays.txt").write_bytes(export.triplets(data))
    with (folder / "names.txt").open("wb") as stream:
        export.write_names(data, stream)
    return folder


@pytest.fixture(scope="module")
def server(folder):
    arguments = [folder / "plays.txt", "--songs", folder / "names.txt"]
    with drive.Server(*arguments, SONGLAB_CACHE_DIR=folder / "cache") as server:
        yield server
        assert "Traceback" not in server.log
