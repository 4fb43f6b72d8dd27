"""What the names and values in a rule stand for, given how the log was read."""

import math
from dataclasses import dataclass
from datetime import datetime

from lark import Token

from casecast.errors import InputError, near_matches
from casecast.log.event_log import ACTIVITY
from casecast.log.read_options import Kind, ReadOptions
from casecast.rules import limits
from casecast.rules.formula import Column, Formula, Test, all_of, any_of
from casecast.rules.syntax import fault, unquoted

HOW_TO_COMPARE = {
    "text": 'text: compare it by ==, != or like with a text in quotes, such as "high"',
    "number": "numbers: compare it with a number without quotes, such as 1000",
    "time": 'times: compare it with a date in quotes, such as "2024-12-31"',
}


@dataclass(frozen=True)
class Terms:
    text: str
    read_options: ReadOptions

    def fault(self, token: Token, problem: str) -> InputError:
        return fault(self.text, token.start_pos, problem)

    def column(self, token: Token, wanted: Kind | None = None) -> str:
        name, attributes = unquoted(token), self.read_options.attributes
        if token == "activity" or (
            name not in attributes and (name,) == self.read_options.activity
        ):
            name = ACTIVITY
        elif name not in attributes:
            advice = near_matches(name, [*attributes, "activity", "duration"])
            raise self.fault(token, f'The log has no attribute column "{name}". {advice}')
        if wanted and self.kind(name) != wanted:
            raise self.fault(
                token, f"{token} is a {self.kind(name)} column. Name a {wanted} column here."
            )
        return name

    def kind(self, column: str) -> Kind:
        return self.read_options.attributes.get(column, "text")

    def number(self, token: Token) -> float:
        if not math.isfinite(number := float(token)):
            raise self.fault(token, "This number is too large. Write a smaller one.")
        return number

    def time(self, token: Token) -> int:
        try:
            time = datetime.fromisoformat(unquoted(token))
        except ValueError:
            raise self.fault(
                token, f'{token} is not a date. Write "2024-12-31" or "2024-12-31 17:00".'
            ) from None
        return self.read_options.parse_time(time)

    def comparison(self, left: Token, sign: Token, right: Token) -> Formula:
        column, operator = self.column(left), str(sign)
        kind = self.kind(column)
        equality = operator in ("==", "!=")
        if (
            right.type == "NAME"
            and right != "activity"
            and right not in self.read_options.attributes
        ):
            advice = f'If it is a text, put it in quotes: "{right}".'
            raise self.fault(right, f"The log has no column {right}. {advice}")
        match kind, right.type:
            case "text", "TEXT" if operator == "like":
                pattern = unquoted(right)
                limits.within(len(pattern), limits.PATTERN, "characters in one pattern")
                return Test(column, "like" if {"*", "?"} & set(pattern) else "==", pattern)
            case "text", "TEXT" if equality:
                return Test(column, operator, unquoted(right))
            case "text", "TRUTH" if equality:
                spellings = (right.lower(), right.title(), right.upper())
                tests = [Test(column, operator, spelling) for spelling in spellings]
                return any_of(tests) if operator == "==" else all_of(tests)
            case "number", "TRUTH" if equality:
                return Test(column, operator, float(right.lower() == "true"))
            case "number", "NUMBER" if operator != "like":
                return Test(column, operator, self.number(right))
            case "time", "TEXT" if operator != "like":
                return Test(column, operator, self.time(right))
            case _, "NAME" | "COLUMN" if equality or (kind != "text" and operator != "like"):
                return Test(column, operator, Column(self.column(right, kind)))
        raise self.fault(sign, f"{left} holds {HOW_TO_COMPARE[kind]}.")
