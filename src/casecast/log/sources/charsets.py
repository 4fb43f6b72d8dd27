"""From bytes to text."""

import codecs
import io
import re
from itertools import islice

lazy import chardet

from casecast.errors import InputError
from casecast.log.wording import counted

# What office programs and databases write. Among all that chardet knows, a few words mislead it.
_CANDIDATES = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "koi8-r", "cp866"),
    *(f"cp{number}" for number in (874, 932, 949, *range(1250, 1258))),
    *("iso8859-2", "iso8859-5", "iso8859-7", "gb18030", "big5hkscs", "euc_jis_2004"),
]
_PRIOR = {"cp1252": 1.5}  # the commonest code page wins a close call
_WORD = re.compile(rb"[@-\xff]{2,}|[\x80-\xff]")
_SAMPLE_LINES = 1000


def check_charset(charset: str) -> None:
    try:
        b"text".decode(charset, "replace")
    except LookupError, ValueError:
        raise InputError(
            f'There is no charset "{charset}". Give one such as utf-8, cp1252 or gbk.'
        ) from None


def decode(data: bytes, name: str, charset: str | None) -> tuple[str, list[str]]:
    """The text of the file `name`, and notes on how it was read. `charset` overrules the guess."""
    notes = []
    if not charset:
        charset = _guess(data)
        if not charset.startswith("utf"):
            notes.append(f"Read {name} as {charset}; --charset changes it.")
    text = data.decode(charset, "replace").removeprefix("\ufeff")
    if "\ufffd" in text and (lost := text.count("\ufffd") - data.count("\ufffd".encode())):
        line = len(text[: text.index("\ufffd") + 1].splitlines())
        fault = f"{counted(lost, 'character')} outside {charset}, first on line {line}"
        # So many are no accident, and different ids or activities could become the same.
        if lost > 10 + len(data) / 10_000:
            raise InputError(f"It has {fault}. Name its encoding with --charset.")
        notes.append(f'Wrote "\ufffd" in {name} for {fault}.')
    return text, notes


def _guess(data: bytes) -> str:
    if not (sample := _sample(data)):
        return "utf-8"
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        prefer_superset=True,
        compat_names=False,
        include_encodings=_CANDIDATES,
    )
    best = max(guesses, key=lambda it: it["confidence"] * _PRIOR.get(it["encoding"] or "", 1))
    return best["encoding"] or "utf-8"


def _sample(data: bytes) -> bytes:
    """What to judge the encoding by. chardet expects prose, and a log is mostly digits."""
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_LE, codecs.BOM_BE)) or b"\0" in data[:2]:
        return data[:10_000]
    if data.isascii():
        return b""
    lines = io.BytesIO(data.replace(b"\r", b"\n").replace(b'":', b"\n"))  # JSON can be one line
    header = lines.readline()
    accented = islice((line for line in lines if not line.isascii()), _SAMPLE_LINES)
    words = _WORD.findall(b" ".join([header, *accented]))
    # A damaged word must not speak for the file, where at least as many are sound UTF-8.
    unusual = [word for word in words if not word.isascii()]
    sound = [word for word in unusual if word.decode(errors="replace").encode() == word]
    return b" ".join([b"", *dict.fromkeys(sound if 2 * len(sound) >= len(unusual) else words), b""])
