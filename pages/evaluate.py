"""Which method wins, by how much, how surely, and for which listeners and songs?"""

from recsys.ui import shell
from recsys.ui.evaluate import overview, trust

SECTIONS = {
    "metrics": "Metrics",
    "sure": "How sure?",
    "whom": "Better for whom?",
    "beyond": "Beyond accuracy",
    "textbook": "Textbook settings",
    "example": "A worked example",
}

page = shell.page(__file__)
evaluation = overview.results(page)
overview.context(evaluation)

match shell.sections(page, SECTIONS):
    case "metrics":
        overview.metrics(evaluation)
        overview.depth_and_spread(evaluation)
    case "sure":
        pair = trust.head_to_head(page, evaluation)
        trust.examples(page, evaluation, pair)
        trust.over_seeds(page)
    case "whom":
        trust.for_whom(evaluation)
        trust.examples(page, evaluation)
    case "beyond":
        trust.beyond_accuracy(evaluation)
        trust.examples(page, evaluation)
    case "textbook":
        overview.textbook(page)
    case "example":
        overview.worked_example(page, evaluation)
