"""Files that people take for event logs, and what to tell them."""

import io
import re

from casecast.errors import InputError

_OTHER_PACKING = rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|(?s:.{257})ustar[\0 ]"
_FOREIGN = {
    rb"\Z": "It is empty. Export it again.",
    rb"version https://git-lfs": "It is a Git LFS pointer, not the log. Run `git lfs pull`.",
    rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body|table)\b": (
        "It is a web page, not a log. Download the file that the page links to."
    ),
    rb"%PDF-": "It is a PDF. Export the events as CSV.",
    rb"\xd0\xcf\x11\xe0": "It is an old or encrypted Office file. Save it as plain xlsx.",
    _OTHER_PACKING: "It is packed with neither gzip nor zip. Unpack it first.",
}


def object_centric() -> InputError:
    return InputError(
        "It is an object-centric log (OCEL), whose events belong to no single case. "
        "Flatten it on one object type, and give the result."
    )


def refuse_foreign(head: bytes, stream: io.BufferedReader) -> None:
    for pattern, message in _FOREIGN.items():
        if re.match(pattern, head):
            raise InputError(message)
    if head.startswith(b"SQLite format 3\0"):
        if re.search(rb"ocel[_:]", stream.read(1 << 20)):
            raise object_centric()
        raise InputError("It is an SQLite database. Export its table of events as CSV.")
