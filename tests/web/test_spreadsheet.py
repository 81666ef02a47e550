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
        ("to do:\n- sand it (left)\n- oil it", "to do:\n- sand it (left)\n- oil it"),
        ("x +0.2, -0.3; @ben", "x +0.2, -0.3; @ben"),
        ("a, -2+SUM(A1)", "a,' -2+SUM(A1)"),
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


@given(st.text(alphabet='=+-@,;\t\n" a1(|'))
def test_no_cell_runs_a_call_or_a_link_whichever_separator_splits_it(text):
    first, *others = (cell.lstrip(' "') for cell in re.split(r"[,;\t\n]", as_text(text)))
    assert not first.startswith(("=", "+", "-", "@"))
    assert not any(re.match(r"=|[+@-].*(a\(|\|)", cell) for cell in others)
