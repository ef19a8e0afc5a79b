"""The table of built-in methods, and plug-ins that try to end the process."""

import subprocess
import sys

import pytest

import recsys
from recsys.methods import BUILT_IN_CLASSES
from recsys.methods.method import can_learn_for_few
from recsys.methods.registry import BUILT_IN, METHODS
from recsys.runtime.cluster import _pickled
from tests.support import ROOT

EXITING = """import sys, recsys
class Mixin:
    def {hook}(self, *arguments):
        {statement}
class Quits(Mixin, recsys.ALS):
    name = "quits"
    block_users = 10
"""
CALLS = {
    "__post_init__": lambda kind, data: kind(),
    "memory": lambda kind, data: kind().fit(data),
    "learn": lambda kind, data: kind().fit(data),
    "weights": lambda kind, data: kind().fit(data),
    "for_sketch": lambda kind, data: kind().for_sketch(),
    "score": lambda kind, data: list(kind(factors=2).fit(data).recommend_all()),
    "explain": lambda kind, data: kind(factors=2).fit(data).explain(data.songs[0], data.users[0]),
    "similar_songs": lambda kind, data: kind(factors=2).fit(data).similar_songs(data.songs[0]),
}


def test_the_table_names_each_class_as_it_names_itself():
    assert list(BUILT_IN_CLASSES) == [kind.name for kind in BUILT_IN]
    assert all(getattr(recsys, kind.__name__) is kind for kind in BUILT_IN)


def test_the_table_needs_no_heavy_import():
    code = "import sys, recsys.methods; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=ROOT)


def test_an_exit_on_loading_names_the_line(write):
    with pytest.raises(recsys.SonglabError, match=r"mine.py failed at line 2: .*exit\('Bye'\)"):
        recsys.load_plugin(write("mine.py", "import sys\nsys.exit('Bye')"))


@pytest.mark.parametrize(
    ("hook", "statement"),
    [*((hook, "sys.exit(3)") for hook in CALLS), ("explain", "yield sys.exit(3)")],
)
def test_an_exit_in_a_hook_names_the_line(write, data, hook, statement):
    recsys.load_plugin(write("mine.py", EXITING.format(hook=hook, statement=statement)))
    with pytest.raises(recsys.SonglabError, match=r"mine.py failed at line 4: .*exit\(3\)"):
        CALLS[hook](METHODS["quits"], data)


def test_the_guard_travels_to_another_process(write):
    recsys.load_plugin(write("mine.py", EXITING.format(hook="memory", statement="sys.exit(3)")))
    code = "import pickle, sys; pickle.load(sys.stdin.buffer).memory()"
    sent = _pickled(METHODS["quits"]())
    done = subprocess.run([sys.executable, "-c", code], input=sent, capture_output=True, cwd=ROOT)
    assert b"SonglabError: The plug-in mine.py failed at line 4" in done.stderr


def test_a_command_says_it_once(songlab, files, write):
    code = EXITING.format(hook="memory", statement="sys.exit()")
    code += "    def learn(self, data, *rest): self.memory(data)\n"
    code += "    def fit(self, data, *rest): self.learn(data)\n"
    outcome = songlab("evaluate", *files, "--plugin", write("mine.py", code), "--method=quits")
    assert outcome.code == 1
    assert outcome.err.count("mine.py failed") == 1 and "at line 4" in outcome.err


def test_a_plugin_has_only_the_abilities_that_it_writes_or_inherits(write):
    code = "import recsys\nclass A(recsys.ItemItem):\n name = 'a'\n"
    code += "class B(A):\n name = 'b'\n def learn_for(self, data, histories): return {}"
    recsys.load_plugin(write("mine.py", code))
    inherits, writes = METHODS["a"](), METHODS["b"]()
    assert inherits.can("similar_songs") and not inherits.can("taste_groups")
    assert can_learn_for_few(writes) and not can_learn_for_few(inherits)
