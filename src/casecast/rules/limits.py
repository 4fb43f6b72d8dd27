"""How large a rule may be. The docs state these figures."""

from casecast.errors import InputError

CHARACTERS = 10_000
PATTERN = 200
DEPTH = 40
TESTS = 300
DISTINCT_PARTS = 60  # Conditions, and operators under one temporal operator: a bit each of an int64
KINDS_OF_EVENT = 1024
STATES = 4096
FACTS = 16
TABLE_CELLS = 1 << 22
WORK = 60_000_000  # Array cells touched in building one automaton, about a second's worth


def within(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise InputError(
            f"The rule is too large: it has more than {limit:,} {what}. "
            "Shorten it, or train one model for each of its parts."
        )


class Budget:
    """Stops a rule that keeps to every other limit and would still take long to compile."""

    def __init__(self) -> None:
        self.spent = 0

    def spend(self, work: int) -> None:
        self.spent += work
        within(self.spent, WORK, "steps in the building of its automaton")
