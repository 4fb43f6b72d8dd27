"""The one error that users are meant to see."""

import difflib
from collections.abc import Collection, Iterable


class InputError(ValueError):
    """Bad input. The message names the cause, the place and the remedy."""


def near_matches(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names closest to a misspelt one."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=3, cutoff=0.6)
    if close:
        return "Did you mean " + " or ".join(f'"{by_folded[match]}"' for match in close) + "?"
    shown = ", ".join(f'"{candidate}"' for candidate in list(by_folded.values())[:12])
    return f"Known: {shown}{', ...' if len(by_folded) > 12 else ''}." if shown else ""


def one_of(known: Collection[str], what: str, name: str) -> str:
    """The name, if it is known."""
    if name not in known:
        raise InputError(f'There is no {what} "{name}". {near_matches(name, known)}')
    return name
