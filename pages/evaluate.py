"""Which method wins, by how much, how surely, and for which listeners and songs?"""

from recsys.ui import cut_chart, shell
from recsys.ui.evaluate import first_songs, overview, rules, trust, whom

SECTIONS = {
    "metrics": "Result",
    "sure": "How sure?",
    "given": "How many songs?",
    "time": "Over time",
    "whom": "Better for whom?",
    "beyond": "Beyond accuracy",
    "rules": "What rules cost",
    "textbook": "Textbook settings",
    "example": "A worked example",
}

page = shell.page(__file__)
field, found, bars = overview.results(page)
applies = {"time": field.split.cut is not None, "given": field.split.rule.given > 0}
section = shell.sections(page, {k: title for k, title in SECTIONS.items() if applies.get(k, True)})
if section == "metrics":
    overview.bar_chart(page, found, bars)
verdict = overview.require_verdict(found)
shortlist = field.only(verdict.shortlist(page.run.contenders))

match section:
    case "metrics":
        overview.context(field, verdict)
        overview.metrics(field)
        overview.depth_and_spread(shortlist)
    case "sure":
        pair = trust.head_to_head(page, field, verdict)
        whom.examples(page, field, verdict, pair)
        trust.over_seeds(page, verdict)
    case "given":
        first_songs.how_many(page, field)
    case "time":
        cut_chart.draw(page)
        trust.over_time(page, field)
    case "whom":
        whom.for_whom(page, field, verdict)
    case "beyond":
        trust.beyond_accuracy(shortlist)
        whom.examples(page, field, verdict)
    case "rules":
        rules.cost(page, verdict)
        rules.curves(page, shortlist)
        rules.variety(shortlist)
    case "textbook":
        overview.textbook(page)
    case "example":
        overview.worked_example(page, shortlist)
