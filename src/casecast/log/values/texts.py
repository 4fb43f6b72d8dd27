"""Ids, activities and text attributes."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import date, time
from decimal import Decimal

import numpy as np
import polars as pl

# What programs write for a missing value. "NA" and "None" are also real categories.
MISSING_TEXT = frozenset(("nan", "NaN", "NaT", "<NA>", "null", "NULL", "#N/A", "#NV", "\\N"))
# Where a number or a time is due, these are no value either.
MISSING_VALUE = MISSING_TEXT | {
    *("NA", "na", "N/A", "n/a", "n.a.", "None", "none", "NAN", "Null", "(null)", "-", "--", "?"),
    *("\u2013", "\u2014", "inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
    *("#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#NOMBRE!", "#NOM?", "#WAARDE!", "#DEEL/0!"),
}
# Python's str.strip and Polars differ on what a space is, so both are told.
SPACES = " \t\r\n\u00a0\u202f\u3000\ufeff"
_BOOLEANS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
_EXACT_FLOATS = 2.0**53
# As pandas or a database writes a whole number. "1.000" may be a thousand.
WHOLE_FLOAT = re.compile(r"(0|-?[1-9][0-9]*)\.(?:00?|0{4,})")
_JOINED_PART = re.compile(r"(?:^|\+)((?:[^\\+]|\\.)*)", re.DOTALL)

type Spelling = Callable[[str], str | None]


def as_text(value: object) -> str | None:
    """A Python or JSON value as a cell of a file would have it. Blank is None."""
    if isinstance(value, str):
        return value.strip(SPACES) or None
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating | Decimal):
        number = float(value)
        # pandas turns whole numbers into floats as soon as one is missing.
        if number.is_integer() and abs(number) <= _EXACT_FLOATS:
            return str(int(number))
        return None if number != number else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return json.dumps(value, default=str) if isinstance(value, list | dict) else str(value)


def name_of(text: str) -> str:
    """An activity or another name. Accents and no-break spaces that look the same are the same."""
    if text[0] == "=" and text[1:2] == '"' == text[-1] and text[2:-1].strip(SPACES).isalnum():
        text = text[2:-1].strip(SPACES)  # ="007" is how exports keep Excel from dropping zeros
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\u00a0", " ")


def case_id_of(text: str) -> str | None:
    """Case "1001.0" is case "1001", but "007" is not "7". "NULL" and the like are no id."""
    text = name_of(text)
    whole = WHOLE_FLOAT.fullmatch(text)
    return None if text in MISSING_TEXT else whole[1] if whole else text


def category_of(text: str) -> str | None:
    text = name_of(text)
    return None if text in MISSING_TEXT else _BOOLEANS.get(text, text)


def person_of(text: str) -> str | None:
    """pandas writes person 112 as "112.0" as soon as another is missing."""
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else category_of(text)


def respell(cells: pl.Series, spelling: Spelling) -> pl.Series:
    """Apply one of the four above to each distinct text that it could change."""
    unusual = cells.str.starts_with("=") | (cells.str.len_chars() < cells.str.len_bytes())
    if spelling is not name_of:
        unusual |= cells.is_in([*MISSING_TEXT, *_BOOLEANS])
    if spelling in (person_of, case_id_of):
        unusual |= cells.str.ends_with(".0") | cells.str.ends_with("00")
    distinct = cells.filter(unusual).unique().to_list()
    changes = {text: new for text in distinct if (new := spelling(text)) != text}
    return cells.replace(changes) if changes else cells


def first_of_same(texts: pl.Series) -> np.ndarray:
    """For each text, the position of the first that equals it."""
    rows = texts.alias("text").to_frame().with_row_index()
    return rows.select(pl.col("index").first().over("text")).to_series().to_numpy()


def join_names(parts: Sequence[str | None], spelling: Spelling = name_of) -> str | None:
    """ "Check" and "start" give "Check+start". Different parts never give the same name."""
    names = [(part and spelling(part)) or "" for part in parts]
    if len(names) == 1 or not any(names):
        return names[0] or None
    return "+".join(name.replace("\\", "\\\\").replace("+", "\\+") for name in names)


def split_name(name: str, parts: int) -> list[str]:
    """The inverse of `join_names`."""
    if parts == 1:
        return [name]
    found = _JOINED_PART.findall("+" + name if name[0] == "+" else name)
    return [re.sub(r"\\(.)", r"\1", part) for part in found[-parts:]]
