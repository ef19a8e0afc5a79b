"""Words and draws the results for first songs given."""

import altair as alt
import pandas as pd

from recsys.dataset import Split
from recsys.engine.first_songs import ByGiven
from recsys.present.charts import Chart, Lineup, base, colours, labelled, tips
from recsys.words import count, listing


def how_split(split: Split) -> str:
    """Says who is held out, and what the methods see of them."""
    users = f"{split.whole.noun}s"
    who = f"a random {split.rule.share:.0%} of the {users}"
    if split.has_test_file:
        who = f"the {users} that only the test data has"
    elif split.cut is not None:
        who = f"the {users} that first appear from {split.cut_in_words} on"
    return (
        f"The methods learn nothing from {who}. "
        f"They are given {count(split.rule.given, 'song')} of each, and the rest are held out."
    )


def from_how_many(found: ByGiven) -> str:
    """Says in one sentence from how many songs on each method clearly beats the charts."""
    labels: dict[int | None, list[str]] = {}
    for own in found.lineup:
        if own.name != found.charts:
            labels.setdefault(found.enough(own.name), []).append(own.label)
    most, behind = count(found.table["given"].max(), "song"), labels.pop(None, [])
    if not labels:
        return f"No method clearly beats the charts after {most}."
    clauses = [
        f"from {count(given, 'song')} on by {listing(labels[given])}"
        for given in sorted(filter(None, labels))
    ]
    if behind:
        clauses.append(f"but not after {most} by {listing(behind)}")
    return f"The charts are clearly beaten {'; '.join(clauses)}."


def scope(found: ByGiven, split: Split) -> str:
    """Says on whom the steps were scored."""
    users, most = found.table["users"].min(), found.table["given"].max()
    charts = next(own.label for own in found.lineup if own.name == found.charts)
    return (
        f"Every step has the same fits and the same {count(users, split.whole.noun)}, those with "
        f"more than {count(most, 'song')}. {charts} stands for the charts."
    )


def by_given(table: pd.DataFrame, lineup: Lineup, metric: str) -> Chart:
    """Columns: method, value and given."""
    axis = alt.Axis(values=sorted(set(table["given"].tolist())), grid=False, format="d")
    return (
        base(labelled(table, lineup), 320)
        .mark_line(point=True)
        .encode(
            x=alt.X("given:Q", title="Songs given", scale=alt.Scale(zero=False), axis=axis),
            y=alt.Y("value:Q", title=metric),
            color=colours(lineup),
            tooltip=tips("value", metric, ".4f", "method", "given"),
        )
    )
