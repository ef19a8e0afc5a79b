"""Result tables under readable headings, with their numbers formatted."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from recsys.engine.evaluation import Evaluation
from recsys.evaluation.checks import Checks
from recsys.evaluation.metrics import heading
from recsys.evaluation.result import named_after
from recsys.methods.method import Method

COLUMNS = {
    "map": ("MAP", "{:.4f}"),
    "hit_rate_at_10": ("Hit in top 10", "{:.1%}"),
    "hit_rate": ("Hit rate", "{:.1%}"),
    "mrr": ("MRR", "{:.3f}"),
    "precision": ("Precision", "{:.2%}"),
    "recall": ("Recall", "{:.1%}"),
    "ndcg": ("NDCG", "{:.3f}"),
    "coverage": ("Coverage", "{:.1%}"),
    "novelty": ("Novelty", "{:.1f}"),
    "fit_seconds": ("Fit", "{:.2f} s"),
    "evaluate_seconds": ("Scoring", "{:.2f} s"),
}
VARIETY = {
    "artists_per_list": ("Artists per list", "{:.1f}"),
    "largest_artist_share": ("Largest artist", "{:.0%}"),
    "crowded_share": ("Crowded lists", "{:.0%}"),
    "new_artist_share": ("New artists", "{:.0%}"),
    "evenness": ("Evenness", "{:.3f}"),
}


def variety(evaluation: Evaluation, figures: pd.DataFrame) -> pd.DataFrame:
    """Without the figures that need artists, where there are none."""
    known = {name: look for name, look in VARIETY.items() if figures[name].notna().any()}
    columns = {title: figures[name].map(form.format) for name, (title, form) in known.items()}
    return pd.DataFrame({"Method": figures["method"].map(evaluation.label), **columns})


def number(value: float) -> str:
    if pd.isna(value):
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def metrics(evaluation: Evaluation, summary: pd.DataFrame) -> pd.DataFrame:
    """Formats a summary, with the chosen metric and its interval first."""
    metric = evaluation.scoring.metric
    bounds = zip(summary[f"{metric}_low"], summary[f"{metric}_high"], strict=True)
    columns = {
        "Method": summary["method"].map(evaluation.label),
        heading(metric): summary[metric].map("{:.4f}".format),
        "95% interval": [f"{low:.4f} to {high:.4f}" for low, high in bounds],
    }
    if "to_another_artist" in summary:
        columns["To another artist"] = summary["to_another_artist"].map("{:.4f}".format)
    others = (own for own in COLUMNS.items() if own[0] != metric)
    return pd.DataFrame(
        columns | {title: summary[n].map(form.format) for n, (title, form) in others}
    )


def score_checks(checks: Mapping[str, Checks]) -> pd.DataFrame:
    """`checks` is by label."""
    rows = []
    for label, own in checks.items():
        found = own.summary
        kendall = f"{found['kendall_mean']:.2f} ± {found['kendall_spread']:.2f}"
        rows.append(
            {
                "Method": label,
                "Held-out wins": f"{found['win_chance']:.1%}",
                "Mean, held-out": number(found["held_out_mean"]),
                "Mean, random": number(found["random_mean"]),
                "Pearson": "n/a" if pd.isna(found["pearson"]) else f"{found['pearson']:.2f}",
                "Kendall": kendall if found["kendall_users"] else "n/a",
                "Listeners in Kendall": f"{found['kendall_users']:,}",
            }
        )
    return pd.DataFrame(rows)


def zero_scores(checks: Checks) -> str:
    held, random = (float((scores == 0).mean()) for scores in (checks.scores, checks.random_scores))
    if not held and not random:
        return "No song scores zero."
    return f"Not drawn: {held:.1%} of held-out and {random:.1%} of random songs score zero."


def settings_text(method: Method, names: Mapping[str, object] | None = None) -> str:
    """A method's settings in words: all that apply, or only the named ones."""
    params = {
        n: p
        for n, p in method.params().items()
        if method.applies(n) and (getattr(method, n) or not p.needs_times)
    }
    chosen = [name for name in params if names is None or name in names]
    return "; ".join(f"{params[n].label}: {params[n].show(getattr(method, n))}" for n in chosen)


def by_window(windows: pd.DataFrame) -> pd.DataFrame:
    """Returns a row per cut, with each method's metric."""
    values = windows.pivot(index="cut", columns="method", values="value")
    shown = values[windows["method"].unique()].map("{:.4f}".format, na_action="ignore")
    return shown.fillna("n/a").rename_axis(index="Cut", columns=None).reset_index()


def with_windows(
    summary: pd.DataFrame, windows: pd.DataFrame, metric: str, flat: bool
) -> pd.DataFrame:
    """Adds a list of its windows to each method's row or, if `flat`, a column for each window."""
    if flat:
        values = windows.pivot(index="method", columns="cut", values="value")
        return summary.join(values.add_prefix(f"{metric}_from_"), on="method")
    rows = named_after(metric, windows[["cut", "until", "value", "low", "high", "users"]])
    own = [rows[windows["method"] == name].replace(np.nan, None) for name in summary["method"]]
    return summary.assign(windows=[part.to_dict("records") for part in own])
