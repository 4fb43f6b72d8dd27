"""Time formats, and where they find the fields in a text of a given shape.

A shape is a text with every digit made 0. A column has few shapes, so the pattern is matched once
for each, and the rest is arithmetic on digits.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from casecast.errors import InputError
from casecast.log.wording import quoted

ISO = "%Y-%m-%d"
EPOCH = "%s"  # seconds, or thousandths, millionths or billionths of them: the length tells
SERIAL = "serial"  # a spreadsheet's days since 1899-12-30
LONGEST = 80

_MONTH_NAMES = (  # English, German, Dutch, French, Spanish, Portuguese and Italian
    "january januar jän januari janvier janv enero ene janeiro gennaio gen",
    "february februar februari février févr fév febrero fevereiro fev febbraio",
    "march märz mär mrz maart mrt mars marzo março",
    "april avril avr abril abr aprile",
    "may mai mei mayo maio maggio mag",
    "june juni juin junio junho giugno giu",
    "july juli juillet juil julio julho luglio lug",
    "august augustus août agosto ago",
    "september sept septembre septiembre setembro settembre set",
    "october oktober okt octobre octubre outubro out ottobre ott",
    "november novembre noviembre novembro",
    "december dezember dez décembre déc diciembre dic dezembro dicembre",
)
MONTHS = {
    name: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in (names[:3], *names.split())
}
# Hours from UTC. Names that several zones share, such as CST, IST and BST, are not here.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1}
_ZONES |= {"mesz": 2, "eet": 2, "eest": 3, "est": -5, "edt": -4, "pst": -8, "pdt": -7, "jst": 9}

_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?"
_OFFSET = (
    rf"(?P<zone>{'|'.join(_ZONES)})?(?:(?P<sign>[-+])(?P<zh>00?)(?::?(?P<zm>00)(?::(?P<zs>00))?)?)?"
    r"(?: ?\[[\w/+-]+\]| \([\w ]+\)| utc)?"
)
_HALF = r"(?P<half>[ap])\.? ?m\.?"
# Any format that ends with its date takes any of these clocks after it, or none.
_CLOCK = (
    r"(?:(?:t|,? +|[:_-]| (?:at|à|um|-) )(?P<H>00?)(?::|(?:\.| ?h ?)(?=00))(?P<M>00?)"
    r"(?:[:.](?P<S>00?)(?:[.,:](?P<f>0+))?)?"
    rf"(?: ?{_HALF}| uhr)? ?{_OFFSET}|z)?"
)
# A clock kept as a number has lost its leading zeros, so it is read from the right.
_PACKED = {
    "%H%M%S": r"(?!00?[.,]00)(?P<H>0{0,2}?)(?P<M>0{0,2}?)(?P<S>00?)(?:[.,](?P<f>0+))?" + _OFFSET,
    "%H%M": r"(?P<H>0{0,2}?)(?P<M>00?)",
}
_USUAL_CLOCK = re.compile(r"(?:T|,? )%[HI]:%M(?::%S(?:[.,]%f|%\.f)?)?(?: ?%p)?(?: ?%:?[zZ]|Z)?$")
_FIELDS = {
    "%Y": "(?P<Y>0000)",
    "%y": "(?P<y>00)",
    "%m": "(?P<m>00?)",
    "%d": "(?P<d>00?)(?:st|nd|rd|th)?",
    "%b": r"(?P<month>[^\W\d_]{3,10})\.?",
    "%H": "(?P<H>00?)",
    "%M": "(?P<M>00?)",
    "%S": "(?P<S>00?)",
    "%f": "(?P<f>0+)",
    ".%f": r"(?:\.(?P<f>0+))?",
    "%p": _HALF,
    "%z": _OFFSET,
    "%a": _WEEKDAY,
    "%%": "%",
}
_SYNONYMS = {"%B": "%b", "%I": "%H", "%e": "%d", "%A": "%a", "%Z": "%z", "%:z": "%z", "%.f": ".%f"}
_TOKEN = re.compile(r"(?<!%d)%H%M(?:%S)?$|\.%f|%[.:-]?.|\s+|.", re.DOTALL)
_NUMERIC = ("%Y", "%y", "%m", "%d", "%H", "%M", "%S")
_WHOLE = {
    EPOCH: r"(?P<epoch>0{9,10})(?:\.|(?=(?:000){0,3}(?:\.|$)))(?P<f>0*)(?:\.0+)?",
    SERIAL: r"(?P<days>00000)(?:[.,](?P<part>0+))?",
}


class Layout(NamedTuple):
    spans: dict[str, tuple[int, int]]  # of each field of digits, in bytes
    month: int  # where it is named; else 0
    afternoon: bool | None  # None on a 24-hour clock
    zone: int | None  # seconds from UTC, before any digits of an offset; None without an offset
    sign: int


@lru_cache(maxsize=256)
def pattern_of(format: str) -> re.Pattern[str]:
    if format in _WHOLE:
        return re.compile(_WHOLE[format])
    spelt = format.replace("%F", ISO).replace("%T", "%H:%M:%S").replace("%-", "%")
    tokens = [_SYNONYMS.get(it, it) for it in _TOKEN.findall(_USUAL_CLOCK.sub("", spelt))]
    fields = [token for token in tokens if "%" in token and token != "%%"]
    named = re.findall("%(.)", "".join(fields).replace("%y", "%Y").replace("%b", "%m"))
    known = all(field in _FIELDS or field in _PACKED for field in fields)
    if len(format) > LONGEST or not known or len(set(named)) < len(named) or {*"Ymd"} - {*named}:
        raise InputError(
            f"{quoted(format)} is not a time format. Name the day, the month and the year once "
            "each, as in '%d/%m/%Y %H:%M'. The fields are %Y %y %m %b %d %H %I %M %S %f %p %z %a."
        )
    parts = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token in _NUMERIC and (before in _NUMERIC or after in _NUMERIC):
            parts.append(_FIELDS[token].replace("00?", "00"))
        elif token in _FIELDS or token in _PACKED:
            parts.append(_FIELDS.get(token) or _PACKED[token])
        elif token.isspace():
            parts.append(r"(?:[-/.]|[.,]? +(?:de )?|)" if "%b" in (before, after) else ",? +")
        else:
            parts.append(re.escape(re.sub("[0-9]", "0", token)))
    weekday = "" if "a" in named else f"(?:{_WEEKDAY},? )?"
    clock = "" if {*named} & {*"HMSfpz"} else _CLOCK
    return re.compile(weekday + "".join(parts) + clock, re.IGNORECASE)


@lru_cache(maxsize=4096)
def layout_of(format: str, shape: bytes) -> Layout | None:
    text = shape.decode().replace("\u00a0", " ").replace("\u202f", " ")
    found = pattern_of(format).fullmatch(text)
    if not found:
        return None
    fields = {name: value.casefold() for name, value in found.groupdict().items() if value}
    month = MONTHS.get(fields.get("month", ""), 0)
    if "month" in fields and not month:
        return None
    spans = {}
    for name, value in fields.items():
        if value[0] == "0":
            start = len(shape.decode()[: found.start(name)].encode())
            spans[name] = (start, start + min(len(value), {"f": 6, "part": 10}.get(name, 10)))
    has_offset = fields.keys() & {"zone", "sign", "epoch"}
    zone = _ZONES.get(fields.get("zone", ""), 0) * 3600 if has_offset else None
    afternoon = fields["half"] == "p" if "half" in fields else None
    return Layout(spans, month, afternoon, zone, -1 if fields.get("sign") == "-" else 1)
