"""Two saved runs, in words and tables."""

import pandas as pd

from recsys.evaluation.metrics import METRICS
from recsys.present.tables import COLUMNS, VARIETY
from recsys.saved.changes import Changes
from recsys.words import count


def summary(changes: Changes) -> str:
    """Says what became of the method that is best in the later run, of those in both."""
    rows = changes.figures[changes.figures["figure"] == changes.metric].set_index("method")
    if rows.empty:
        return "The two runs have no method in common."
    name = rows["after"].idxmax()
    own, lists = rows.loc[name], changes.lists.set_index("method").loc[name]
    subject = f"{METRICS[changes.metric]} of {changes.after.figures['label'][name]}"
    before, after = (f"“{run.name}”" for run in (changes.before, changes.after))
    if changes.not_comparable:
        return (
            f"The {subject} is {own['before']:.4f} in {before} and {own['after']:.4f} in {after}. "
            f"The figures are not comparable, as {'; and '.join(changes.not_comparable)}."
        )
    verdict = "no clear change"
    if own["low"] > 0 or own["high"] < 0:
        verdict = "clearly higher" if own["change"] > 0 else "clearly lower"
    sentence = (
        f"From {before} to {after}, the {subject} went from {own['before']:.4f} to "
        f"{own['after']:.4f}: {verdict}."
    )
    if not lists["users"]:
        return f"{sentence} No listener is in both runs."
    return (
        f"{sentence} For the {count(int(lists['users']), 'listener')} in both runs, "
        f"{lists['kept']:.0%} of the songs in its top 20 have stayed."
    )


def figures(changes: Changes, only: tuple[str, ...] = ()) -> pd.DataFrame:
    rows, labels = [], changes.after.figures["label"]
    for row in changes.figures.dropna(subset=["before", "after"]).itertuples():
        if not only or row.figure in only:
            title, form = (COLUMNS | VARIETY)[row.figure]
            rows.append(
                {
                    "Method": labels[row.method],
                    "Figure": title,
                    "Before": form.format(row.before),
                    "After": form.format(row.after),
                    "Change": _change(form, row.change, row.low, row.high),
                    "Same listeners": _change(
                        form, row.paired_change, row.paired_low, row.paired_high
                    ),
                }
            )
    table = pd.DataFrame(rows)
    if rows and changes.not_comparable:
        return table.drop(columns=["Change", "Same listeners"])
    adds_nothing = all(row["Same listeners"] in ("", row["Change"]) for row in rows)
    return table.drop(columns="Same listeners") if rows and adds_nothing else table


def _change(form: str, change: float, low: float, high: float) -> str:
    signed = form.replace("{:", "{:+").format
    if pd.isna(change):
        return ""
    return signed(change) if pd.isna(low) else f"{signed(change)} ({signed(low)} to {signed(high)})"


def lists(changes: Changes) -> pd.DataFrame:
    table = changes.lists[changes.lists["users"] > 0]
    return pd.DataFrame(
        {
            "Method": table["method"].map(changes.after.figures["label"]),
            "Listeners in both": table["users"].map("{:,}".format),
            "Top 20 that stayed": table["kept"].map("{:.0%}".format),
        }
    )
