"""The report's section "Better for whom"."""

from recsys.engine.report import ReportContent
from recsys.present import breakdowns, charts
from recsys.present.charts import picture


def pictures(content: ReportContent) -> list[dict[str, str]]:
    evaluation = content.evaluation
    lineup, k, title = evaluation.contenders, evaluation.k, evaluation.scoring.title
    found = []
    if (novelty := evaluation.by_novelty())["segment"].nunique() > 1:
        about = breakdowns.by_novelty(novelty, content.verdict)
        found.append(picture(charts.by_novelty(novelty, lineup, k), about))
    if (loyalty := evaluation.by_loyalty())["segment"].nunique() > 1:
        terms = breakdowns.loyalty_terms(evaluation.split)
        about = f"{breakdowns.by_loyalty(loyalty, content.verdict)} {terms}"
        found.append(picture(charts.by_loyalty(loyalty, lineup, title), about))
    return [
        *found,
        picture(
            charts.by_history(evaluation.by_history(), lineup, title),
            "Accuracy for listeners with short and with long histories. Lines are 95% intervals.",
        ),
        picture(
            charts.by_popularity(evaluation.by_popularity(), lineup, k),
            "How many of the hidden songs each method finds, from obscure songs to hits.",
        ),
    ]
