import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casecast
from casecast.log.event_log import ACTIVITY
from casecast.log.values.numbers import parse_number, parse_numbers
from casecast.log.values.texts import join_names, split_name
from tests.log.samples import csv_text, noted


@pytest.fixture
def column(read):
    def column(*values, separator=",", **others):
        table = pl.DataFrame({"x": values} | others)
        table = table.with_columns(case=1, activity=pl.lit("a"), time=pl.lit("2024-01-01"))
        return read(csv_text(table, separator))

    return column


def test_whole_floats_are_whole_ids():
    table = pl.DataFrame({"case": [7.0, 7.0], "activity": [1, 2], "time": ["2024-01-01"] * 2})
    assert casecast.read_log(table).case_ids.to_list() == ["7"]


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,5", "1.234,5", "2"], [1.5, 1234.5, 2]),
        (["1,234.5", "1,234"], [1234.5, 1234]),
        (["1 234,5", "\u22122,5", "(3)"], [1234.5, -2.5, -3]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["950", "1,200"], [950, 1200]),
        (["12,34,567", "1e3", ".5"], [1234567, 1000, 0.5]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["12%", "nan", "NA", "inf"], [0.12, None, None, None]),
        (["007", "7"], ["007", "7"]),
        (['="007"', "x"], ["007", "x"]),
        (["12345678901234567", "1"], ["12345678901234567", "1"]),
        (["True", "FALSE", "nan"], ["true", "false", None]),
        (["NA", "EU", "None"], ["NA", "EU", "None"]),
        (['5" disk', 'a "b"\nc'], ['5" disk', 'a "b"\nc']),
    ],
)
def test_values(texts, values, column):
    assert column(*texts).events["x"].to_list() == values


@pytest.mark.parametrize(
    ("texts", "separator", "words"),
    [
        (["1,234", "5,678"], ",", "two ways"),
        (["1.234", "5.678"], ";", "two ways"),
        (["1", "2", "about 3"], ",", '"about 3" in row 4'),
        (["1,5", "2.5", "3,5"], ";", "1 value"),
        (["€1", "$2"], ",", "currencies"),
        (["01/02/2024", "03/04/2024"], ",", "two ways"),
    ],
)
def test_an_undecided_column_stays_text(texts, separator, words, column):
    log = column(*texts, separator=separator)
    assert log.events["x"].to_list() == texts
    noted(log, words, "stays text")


def test_another_column_proves_the_decimal_mark(column):
    assert column("1.234", "5.678", y=["1,5", "2"], separator=";").events["x"][0] == 1234
    assert column("1.234", "5.678", y=["1.5", "2"], separator=";").events["x"][0] == 1.234


def test_replaced_values_are_counted(column):
    noted(column("1", "nan", "NULL"), "2 words", '"x"', "missing")
    noted(column(" a", "b ", "c"), "spaces around 2 values")


def test_a_stray_quote_is_a_letter(read):
    log = read('case,activity,time\n1,5" disk,2024-01-01\n1,3" disk,2024-01-02\n')
    assert log.events[ACTIVITY].to_list() == ['5" disk', '3" disk']


def test_a_field_or_a_title_may_begin_with_a_word_in_quotes(read):
    log = read('"Claims" of May\ncase,activity,time\n' + '1,"Big" deal,2024-01-01\n' * 2)
    assert log.events[ACTIVITY].to_list() == ['"Big" deal'] * 2


@pytest.mark.parametrize("word", ["\u22122", "抖粗晋讲", "é", "😀"])
def test_a_little_utf_8_is_utf_8(word, column):
    assert column(f"a{word}", *["b"] * 200).events["x"][0] == f"a{word}"


@given(
    st.lists(st.text("0123456789.,-+e _nif", min_size=1, max_size=7).map(str.strip).filter(bool))
)
def test_a_column_of_numbers_is_read_as_each_alone(texts):
    for mark in ".,":
        expected = [parse_number(text, mark) for text in texts]
        assert parse_numbers(pl.Series(texts, dtype=pl.String), mark).to_list() == expected


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_numbers_come_back(number):
    assert parse_number(repr(number), ".") == number
    grouped = f"{number:,.3f}".translate(str.maketrans(",.", ".,"))
    assert parse_number(grouped, ",") == float(f"{number:.3f}")


@given(st.lists(st.text("a+\\\n", max_size=4), min_size=2, max_size=3).filter(any))
def test_joined_names_come_apart(parts):
    assert split_name(join_names(parts), len(parts)) == parts
