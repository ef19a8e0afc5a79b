import csv
import io

import pandas as pd
import pyarrow as pa
import pytest

from recsys.formats import export

TEXTS = ["=1+1", "+a", "-a", "@a", "\t=a", "\r=a", "\n=a", "plain"]
GUARDED = [*(f"'{text}" for text in TEXTS[:-1]), "plain"]
ARROW_TYPES = [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary()]
COLUMNS = {
    **{kind: pd.Series(TEXTS, dtype=kind) for kind in ("object", "str", "string", "category")},
    **{f"arrow {t}": pd.arrays.ArrowExtensionArray(pa.array(TEXTS, t)) for t in ARROW_TYPES},
    "arrow dictionary": pd.arrays.ArrowExtensionArray(pa.array(TEXTS).dictionary_encode()),
    "bytes": pd.Series([text.encode() for text in TEXTS]),
    "categories of bytes": pd.Categorical([text.encode() for text in TEXTS]),
    "sparse": pd.arrays.SparseArray(TEXTS),
}


def rows(*parts):
    text = export.to_bytes(map(pd.DataFrame, parts), "csv").decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("kind", COLUMNS)
def test_no_kind_of_text_column_holds_a_formula(kind):
    part = {"name": COLUMNS[kind]}
    assert [cell for (cell,) in rows(part, part)] == ["name", *GUARDED, *GUARDED]


@pytest.mark.parametrize("kind", ["object", "category"])
def test_text_among_numbers_is_guarded(kind):
    column = pd.Series([1, "=a", None], dtype=kind)
    assert rows({"mixed": column, "n": 0})[1:] == [["1", "0"], ["'=a", "0"], ["", "0"]]


@pytest.mark.parametrize("kind", ["object", "str", "category"])
def test_no_heading_holds_a_formula(kind):
    headings = pd.Index([*TEXTS, "a\r=b"], dtype=kind)
    assert rows(pd.DataFrame(columns=headings)) == [[*GUARDED, "a\r=b"]]


def test_negative_numbers_stay_numbers():
    part = {"whole": [-1], "real": [-0.5], "category": pd.Categorical([-2])}
    assert rows(part)[1] == ["-1", "-0.5", "-2"]
