import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import casecast
from casecast.cohort.label_table import verdicts_from_table


def log_with(*cases):
    return casecast.read_log(
        pl.DataFrame({"case": sorted(cases * 2, key=cases.index)}).with_columns(
            activity=pl.lit("a"), time=pl.date(2024, 1, 1)
        )
    )


@pytest.mark.parametrize("table", [pl.DataFrame, pd.DataFrame, pa.table])
def test_ids_that_became_floats_are_the_same_cases(table):
    labels = table({"case": [1001.0, None, 7.0], "label": [True, True, False]})
    assert verdicts_from_table(labels, log_with("1001", "007", "7")).tolist() == [1, -1, 0]


def test_ids_are_spelt_as_in_a_log():
    labels = {" A1 ": True, "e\u0301": False, '="007"': True, "5.0": False}
    assert verdicts_from_table(labels, log_with("A1", "é", "007", "5")).tolist() == [1, 0, 1, 0]


def test_two_spellings_of_one_case_must_agree():
    with pytest.raises(casecast.InputError, match="two different labels"):
        verdicts_from_table({"5": True, "5.0": False}, log_with("5"))
