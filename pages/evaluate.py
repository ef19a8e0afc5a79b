"""Which method wins, by how much, how surely, and for which listeners and songs?"""

from recsys.ui import evaluate, shell, trust

SECTIONS = {
    "metrics": "Metrics",
    "sure": "How sure?",
    "whom": "Better for whom?",
    "beyond": "Beyond accuracy",
    "textbook": "Textbook settings",
    "example": "A worked example",
}

lab = shell.lab(__file__)
comparison = evaluate.results(lab)
evaluate.context(comparison)

match shell.sections(lab, SECTIONS):
    case "metrics":
        evaluate.metrics(lab, comparison)
        evaluate.depth_and_spread(lab, comparison)
    case "sure":
        pair = trust.head_to_head(lab, comparison)
        trust.examples(lab, comparison, pair)
        trust.over_seeds(lab)
    case "whom":
        trust.for_whom(lab, comparison)
        trust.examples(lab, comparison)
    case "beyond":
        trust.beyond_accuracy(lab, comparison)
        trust.examples(lab, comparison)
    case "textbook":
        evaluate.textbook(lab)
    case "example":
        evaluate.worked_example(lab, comparison)
