import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irt_core.exports import csv_bytes, safe_file_name


def cells(frame):
    return list(csv.reader(io.StringIO(csv_bytes(frame).decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\r=1"])
@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_formulas_become_text_in_cells_and_headers(text, dtype):
    frame = pd.DataFrame({text: pd.Series([text], dtype=dtype)})
    assert cells(frame) == [[f"'{text}"], [f"'{text}"]]
    assert frame.iloc[0, 0] == text


def test_everything_else_is_unchanged():
    names = ["007", "-99", 'a,"b"', "two\rlines", "größe", None]
    frame = pd.DataFrame({"name": names, "value": -0.5})
    assert cells(frame)[1:] == [[name or "", "-0.5"] for name in names]


@given(st.text())
def test_a_file_name_is_one_harmless_component(text):
    name = safe_file_name(text)
    assert name and name[0] not in ".-" and len(name.encode()) < 250
    assert not set(name) & set('/\\:*?"<>| \0\n')


def test_file_names_stay_readable():
    names = ["Größe a/b", "../../x", "CON"]
    assert [safe_file_name(name) for name in names] == ["Größe-a-b", "x", "_CON"]
