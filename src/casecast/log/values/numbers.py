"""Numbers as text. A column's format is its decimal mark: "." or ","."""

import math
import re

import polars as pl

MARKS = (".", ",")
_CURRENCY = r"[$€£¥₹]|R\$|EUR|USD|GBP|CHF"
_GAPS = " '\u2019\u00a0\u202f\u2009"


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{other}{_GAPS}]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    )
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+\u2212])?(?:(?:{_CURRENCY})[ \u00a0]?(?P<inner>[-\u2212])?)?"
        rf"(?=[{mark}]?\d)(?P<whole>{grouped}|\d*)(?:[{mark}](?P<fraction>\d*))?"
        rf"(?P<power>[eE][-+]?\d+)?(?P<after>-)?"
        rf"(?:[ \u00a0]?(?:{_CURRENCY}|(?P<percent>%)))?(?(open)\))",
        re.ASCII,
    )


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_ACCOUNTING_ZERO = re.compile(rf"(?:{_CURRENCY})\s*-|-\s*(?:{_CURRENCY})")
_ACCOUNTING_LOSS = re.compile(rf"^({_CURRENCY}) ?\(")
_DURATION = re.compile(r"(-?)(\d{1,9}):([0-5]\d):([0-5]\d(?:\.\d+)?)", re.ASCII)
_UNGROUP = str.maketrans("", "", ".," + _GAPS)


def parse_number(text: str, mark: str) -> float | None:
    """The number, or None if the text is none. A duration such as "30:00:00" gives its seconds."""
    if duration := _DURATION.fullmatch(text):
        sign, hours, minutes, seconds = duration.groups()
        return (3600 * int(hours) + 60 * int(minutes) + float(seconds)) * (-1 if sign else 1)
    if _ACCOUNTING_ZERO.fullmatch(text):
        return 0.0
    found = _PATTERNS[mark].fullmatch(_ACCOUNTING_LOSS.sub(r"(\1", text))
    if not found:
        return None
    bracket, sign, inner, whole, fraction, power, after, percent = found.groups("")
    signs = bracket + sign + inner + after
    number = float(f"{whole.translate(_UNGROUP)}.{fraction}0{power}")
    if len(signs) > 1 or not math.isfinite(number):
        return None
    return (number if signs in "+" else -number) / (100 if percent else 1)


def parse_numbers(texts: pl.Series, mark: str) -> pl.Series:
    """`parse_number` for a column. Polars does the plain numbers, which are nearly all."""
    plain = texts
    if mark == ",":
        plain = texts.str.replace_all(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    if not numbers.is_finite().all():
        numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    if numbers.null_count() == texts.null_count():
        return numbers
    others = texts.filter(numbers.is_null()).drop_nulls().unique()
    parsed = pl.Series([parse_number(text, mark) for text in others], dtype=pl.Float64)
    rest = texts.replace_strict(others, parsed, default=None, return_dtype=pl.Float64)
    return numbers.fill_null(rest)


def fits(texts: pl.Series) -> dict[str, pl.Series]:
    """The column as numbers, under each of the marks that fit most of its values."""
    points = parse_numbers(texts, ".")
    # The usual columns need no second pass: "12.5" with no comma in sight, or whole numbers.
    if points.null_count() == texts.null_count() or not _has(texts, ","):
        if _has(texts, r"\.(?:[0-9]{1,2}|[0-9]{4,})$"):
            return {".": points}
        if not _has(texts, "[.,]"):
            return dict.fromkeys(MARKS, points)
    both = {".": points, ",": parse_numbers(texts, ",")}
    fewest = min(numbers.null_count() for numbers in both.values())
    return {mark: numbers for mark, numbers in both.items() if numbers.null_count() == fewest}


def mark_by_zeros(texts: pl.Series) -> str | None:
    """Beside a bare "950", the comma of "1,200" groups: as decimals, that would be "1,2"."""
    if texts.str.contains(r"^-?[1-9][0-9]{0,2}$").any() and not texts.str.contains(r"\d{4}").any():
        for grouping, mark in (",", "."), (".", ","):
            if texts.str.contains(f"[{grouping}][0-9][0-9]0$").any():
                return mark
    return None


def with_clear_point(floats: pl.Series) -> pl.Series:
    """Texts that are known to be floats, with "1.250" as "1.2500", which cannot be 1,250."""
    return floats.str.replace(r"^([-+]?[0-9]{1,3}\.[0-9]{3})$", "${1}0")


def are_codes(texts: pl.Series) -> bool:
    """Whether the values only look like numbers: zeros or last digits would be lost."""
    suspects = texts.filter(texts.str.starts_with("0") | (texts.str.len_bytes() > 15))
    return _has(suspects, r"^(?:0[0-9][0-9.]*|[0-9]{16,})$")


def mix_units(texts: pl.Series) -> bool:
    """Amounts in several currencies do not add up."""
    if not _has(texts.gather_every(len(texts) // 5000 + 1), _CURRENCY):
        return False
    return texts.str.extract(f"({_CURRENCY})").drop_nulls().n_unique() > 1


def _has(texts: pl.Series, pattern: str) -> bool:
    parts = (texts.head(1000), texts) if len(texts) > 1000 else (texts,)
    return any(part.str.contains(pattern).any() for part in parts)
