"""The same column under another spelling."""

import re
from collections.abc import Iterable

from casecast.log.names import best_named, rank_of


def folded(name: str) -> str:
    """What is left of a name without letter case, spaces and underscores."""
    return re.sub(r"[\s_]", "", name.casefold())


def match(
    wanted: Iterable[str], present: Iterable[str], of_case: Iterable[str] = ()
) -> dict[str, str]:
    """Pair names, the closest spellings first. No name is used twice."""
    waiting, free = dict.fromkeys(wanted), dict.fromkeys(present)
    pairs = {}
    for name in of_case:
        if f"case:{name}" in waiting and f"case:{name}" not in free:
            pairs[f"case:{name}"] = name
            del waiting[f"case:{name}"], free[name]
    for spelling in str, folded, _without_prefix:
        if not waiting or not free:
            break
        spelt = {spelling(name): name for name in reversed(free)}
        for name in list(waiting):
            if (own := spelt.pop(spelling(name), None)) is not None:
                pairs[name] = own
                del waiting[name], free[own]
    return pairs


def match_roles(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Pair "Case ID" with "case:concept:name", where neither side has the other's name."""
    pairs, sides = {}, (list(wanted), list(present))
    for role in "case", "activity", "time", "resource":
        ours, theirs = (best_named(names, role) for names in sides)
        # The last names of each list are unsure: a "date" may be half of a time.
        sure = all(rank_of(name, role) in range(2 + (role == "case")) for name in ours + theirs)
        alone = not match(ours, sides[1]) and not match(theirs, sides[0])
        if len(ours) == len(theirs) == 1 and sure and alone:
            pairs[ours[0]] = theirs[0]
    return pairs


def _without_prefix(name: str) -> str:
    """A case's name is not an event's, so "case:concept:name" keeps its prefix."""
    bare = folded(name).removeprefix("case:").removeprefix("(case)")
    return folded(name) if bare == "concept:name" else bare
