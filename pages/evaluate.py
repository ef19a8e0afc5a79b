"""Which method wins, by how much, how surely, and for which listeners and songs?"""

from recsys.ui import cut_chart, shell
from recsys.ui.evaluate import overview, rules, trust

SECTIONS = {
    "metrics": "Result",
    "sure": "How sure?",
    "time": "Over time",
    "whom": "Better for whom?",
    "beyond": "Beyond accuracy",
    "rules": "What rules cost",
    "textbook": "Textbook settings",
    "example": "A worked example",
}

page = shell.page(__file__)
evaluation, bars = overview.results(page)
is_cut = evaluation.split.cut is not None
section = shell.sections(page, {k: title for k, title in SECTIONS.items() if is_cut or k != "time"})
if section == "metrics":
    overview.map_chart(page, evaluation, bars)
overview.require_results(evaluation)

match section:
    case "metrics":
        overview.context(evaluation)
        overview.metrics(evaluation)
        overview.depth_and_spread(evaluation)
    case "sure":
        pair = trust.head_to_head(page, evaluation)
        trust.examples(page, evaluation, pair)
        trust.over_seeds(page)
    case "time":
        cut_chart.draw(page)
        trust.over_time(page, evaluation)
    case "whom":
        trust.for_whom(evaluation)
        trust.examples(page, evaluation)
    case "beyond":
        trust.beyond_accuracy(evaluation)
        trust.examples(page, evaluation)
    case "rules":
        rules.cost(page, evaluation)
        rules.curves(page, evaluation)
        rules.variety(evaluation)
    case "textbook":
        overview.textbook(page)
    case "example":
        overview.worked_example(page, evaluation)
