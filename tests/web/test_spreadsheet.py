import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspector.web.spreadsheet import as_text


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("side-left", "side-left"),
        ("Tür 720, links", "Tür 720, links"),
        ("=1+1", "'=1+1"),
        (" @SUM(A1)", "' @SUM(A1)"),
        ("-5", "'-5"),
        ("a;=1+1", "a;'=1+1"),
        ("007", "'007"),
        ("4006381333931", "'4006381333931"),
        ("12E3", "'12E3"),
        ("10-12", "'10-12"),
        ("MAR-1", "'MAR-1"),
        (None, ""),
    ],
)
def test_text_stays_text(text, cell):
    assert as_text(text) == cell


@given(st.text(alphabet='=+-@,;\t\n" a1'))
def test_no_cell_starts_a_formula_whichever_separator_splits_it(text):
    for cell in re.split(r"[,;\t\n]", as_text(text)):
        assert not cell.lstrip(' "').startswith(("=", "+", "-", "@"))
