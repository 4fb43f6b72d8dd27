"""What a time format stands for: a date in its order, with any weekday, clock and offset."""

import re
from datetime import UTC, datetime
from functools import cache, lru_cache

lazy import babel

from casecast.errors import InputError
from casecast.log.wording import quoted

ISO = "%Y-%m-%d"
EPOCH = "%s"  # seconds, or thousandths, millionths or billionths of them: the length tells
SERIAL = "serial"  # a spreadsheet's days since 1899-12-30
NUMBERS = {EPOCH: r"[0-9]{9,10}(?:[0-9]{3}){0,3}(?:\.[0-9]*)?", SERIAL: "[0-9]{5}(?:[.,][0-9]+)?"}
LONGEST = 80

# Not Croatian, whose "listopad" is October where the Polish and the Czech one is November.
_LANGUAGES = "en de de_AT nl fr es pt it sv da nb fi pl cs sk sl hu ro tr ru uk bg el id"
# Hours from UTC. Names that several zones share, such as CST, IST and BST, are not here.
ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1}
ZONES |= {"mesz": 2, "eet": 2, "eest": 3, "est": -5, "edt": -4, "pst": -8, "pdt": -7, "jst": 9}

_CLOCK = (
    r"(?:t|,?\s+|[:_-]| (?:at|à|um|-) )(?P<H>\d\d?)(?::|(?:\.| ?h ?)(?=\d\d))(?P<M>\d\d?)"
    r"(?:[:.](?P<S>\d\d?)(?:[.,:](?P<f>\d+))?)?(?:\s?(?P<p>[ap]\.?\s?m\.?)| uhr)?"
)
# A clock kept as a number has lost its leading zeros, so it is read from the right.
_PACKED = r"(?!\d\d?[.,]\d)(?P<H>\d{0,2}?)(?P<M>\d{0,2}?)(?P<S>\d\d?)(?:[.,](?P<f>\d+))?"
_PACKED_CLOCKS = {
    **{f"{mark}%H%M%S": mark + _PACKED for mark in " T"},
    **{f"{mark}%H%M": mark + r"(?P<H>\d{0,2}?)(?P<M>\d\d?)" for mark in " T"},
    "%H%M%S": r"(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)",
    "%H%M": r"(?P<H>\d\d)(?P<M>\d\d)",
}
_OFFSET = (
    rf" ?(?P<zone>{'|'.join(ZONES)})?(?:(?P<sign>[-+])(?P<zH>\d\d?)(?::?(?P<zM>[0-5]\d)"
    r"(?::(?P<zS>\d\d))?)?)?(?: ?\[[\w/+-]+\]| \([\w ]+\)| utc)?"
)
_CLOCK_IN_FORMAT = re.compile(
    r"(?:(?:[T:_-]|,? )(?:%T|%[HI][:.]%M(?:[:.]%S)?)|([ T]?%H%M(?:%S)?))"
    r"(?:[.,]%f|%\.f)?(?: ?%p)?(?: ?%:?[zZ]|Z)?(?=(?: %Y)?$)"
)
_WEEKDAY = re.compile(r"([^\W\d_]+(?:-feira)?)\.?,? ")
_WORD = re.compile(r"\d+|(?!(?:de|st|nd|rd|th)\b)(?<![^\W\d_])[^\W\d_]+")


def check_format(format: str) -> None:
    if format in NUMBERS:
        return
    date_format, example = split_format(format)[0], datetime(2001, 2, 3, tzinfo=UTC)
    found = len(format) <= LONGEST and read_date(example.strftime(date_format), date_format)
    if not found or found.date() != example.date():
        raise InputError(
            f"{quoted(format)} is not a time format. Name the day, the month and the year once "
            "each, as in '%d/%m/%Y %H:%M'. The fields are %Y %y %m %b %d %H %I %M %S %f %p %z %a."
        )


@lru_cache(maxsize=256)
def split_format(format: str) -> tuple[str, re.Pattern[str]]:
    """The format of the date alone, and an expression for the date and the clock's fields."""
    format = format.replace("%F", ISO).replace("%-", "%").replace("%e", "%d").replace("%B", "%b")
    found = _CLOCK_IN_FORMAT.search(format)
    date_format = re.sub("^%[aA],? ", "", _CLOCK_IN_FORMAT.sub("", format))
    clock = _PACKED_CLOCKS.get(found[1] if found else "", _CLOCK) + _OFFSET
    if re.search("%[HI]", date_format):  # an unusual clock, which `read_date` reads too
        return date_format, re.compile("(?P<date>.+)")
    numbers = r"\D+".join(r"\d+" for _ in re.findall("(?:%[Yymd])+", date_format))
    rest = clock if found and found[1] else rf"(?:{clock}(?P<year> \d{{4}})?|z)?"
    # As in "Mon Jan 8 10:08:00 2024", the year may follow the clock.
    date = rf"\D+\d+(?= \d\d:.* \d{{4}}$)|\D*{numbers}\D*?"
    return date_format, re.compile(f"(?P<date>{date}){rest}", re.IGNORECASE)


@lru_cache(maxsize=4096)
def read_date(text: str, format: str) -> datetime | None:
    """`strptime`, with names in many languages and any marks around a month's name."""
    is_named = "%b" in format and not re.search("%[HI]", format)
    weekday = None if is_named and len(_WORD.findall(text)) < 4 else _WEEKDAY.match(text)
    text = text[weekday.end() :] if weekday else text
    try:
        if is_named:
            fields = re.findall("%([Yybd])", format)
            words = dict(zip(fields, _WORD.findall(text), strict=True))
            month = words["b"].isalpha() and number_of(words.pop("b"), "months")
            text, format = " ".join([str(month), *words.values()]), " %".join(["%m", *words])
        time = datetime.strptime(text, format)
    except ValueError, KeyError, re.PatternError:
        return None
    # Where fields touch, "2024111" could be either of two days.
    if re.search("%[Yymd]%", format) and len(time.strftime(format)) != len(text):
        return None
    return None if weekday and number_of(weekday[1], "days") is None else time


@lru_cache(maxsize=1024)
def number_of(word: str, unit: str) -> int | None:
    """The number of one of the "months" or the "days" by its name, in the first language to fit."""
    found = (_names(language, unit).get(word.casefold()) for language in _LANGUAGES.split())
    return next((number for number in found if number is not None), None)


@cache
def _names(language: str, unit: str) -> dict[str, int]:
    forms = getattr(babel.Locale.parse(language), unit)
    names = {
        name.casefold().rstrip("."): number
        for use in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in forms[use][width].items()
    }
    # Programs also cut names short in their own way, and Windows has a German March of its own.
    for name, number in list(names.items()):
        for start in name[:2], name[:3], name[:4]:
            if all(names[it] == number for it in names if it.startswith(start)):
                names[start] = number
    return names | ({"mrz": 3} if unit == "months" else {})
