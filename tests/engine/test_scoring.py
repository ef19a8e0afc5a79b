"""Every setting has one owner, and figures follow from a split's questions alone."""

import numpy as np
import pandas as pd
import pytest

import recsys
from recsys.methods.registry import METHODS
from tests.logs import rows_of_log
from tests.support import example_plugin


def test_another_depth_holds_for_all_that_follows(log, write):
    file = write("log.csv", rows_of_log(log).to_csv(index=False))
    study = recsys.Study(plays=file, methods=["popularity", "item-item"], windows=2)
    shallow = recsys.Run(study).evaluate().at(10)
    direct = recsys.Run(study.with_values({"k": 10})).evaluate()
    assert shallow.study == direct.study
    pd.testing.assert_frame_equal(shallow.tighten(), direct.tighten())
    assert recsys.report(shallow).html == recsys.report(direct).html
    saved = recsys.save_run(shallow, "Shallow")
    assert saved.study.k == 10 and saved.figures["map"].tolist() == direct.maps()["map"].tolist()
    assert shallow.with_rules(recsys.Rules(per_artist=1)).k == 10


def test_a_listener_with_many_questions_counts_once(log):
    steps = log.split(0.05, target="radio")
    evaluation = recsys.evaluate(steps, [recsys.Follows(), recsys.Popularity()])
    questions, found = steps.questions, evaluation.results["follows"].ranks
    ranks = [1 / rank if 0 < rank <= 20 else 0 for rank in found]
    expected = pd.Series(ranks).groupby(questions.listeners).mean()
    assert len(ranks) > 2 * len(expected) and expected.any()
    np.testing.assert_allclose(evaluation.ap("follows"), expected)
    assert evaluation.summary()["users"].tolist() == [len(expected)] * 2
    assert evaluation.per_user()["held_out"].sum() == 2 * len(ranks)
    assert evaluation.by_history()["size"].sum() == 2 * len(expected)
    assert evaluation.by_novelty()["size"].sum() == 2 * len(ranks)
    assert len(evaluation.examples("follows", "popularity", evaluation.groups()[-1]))
    assert len(recsys.evaluate(steps, recsys.Follows(), sample=7).ap("follows")) == 7


def test_a_pasted_command_line_runs_no_plugin(write, tmp_path):
    ran = tmp_path / "ran"
    plugin = write("mine.py", f"open({str(ran)!r}, 'a').write('x')\n{example_plugin()}")
    line = f"songlab evaluate --demo --plugin {plugin} --method two-steps"
    with pytest.raises(recsys.SonglabError, match=r"give it to recsys\.load_plugin"):
        recsys.from_command(line)
    assert not ran.exists() and "two-steps" not in METHODS
    recsys.load_plugin(plugin)
    assert recsys.from_command(line).method_names == ["two-steps"] and ran.read_text() == "x"
