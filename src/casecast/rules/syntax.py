"""From a rule's text to its syntax tree."""

import re
from functools import cache

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from casecast.errors import InputError
from casecast.rules import limits

GRAMMAR = r"""
?implies: either (("->" | "implies") implies)?
?either: both (("|" | "or") both)*
?both: until (("&" | "and") until)*
?until: unary (("U" | "until") until)?
?unary: ("!" | "not") unary -> negation
    | ("F" | "eventually") unary -> eventually
    | ("G" | "always") unary -> always
    | ("X" | "next") unary -> next
    | "WX" unary -> weak_next
    | "(" implies ")"
    | TEXT -> activity
    | TRUTH -> constant
    | _column -> lone_name
    | _column (OPERATOR | LIKE) (TEXT | NUMBER | TRUTH | _column) -> comparison
    | "count" "(" implies ")" OPERATOR NUMBER -> count
    | "returns" "(" _column ")" -> returns
    | "cost" OPERATOR NUMBER -> cost
    | "duration" OPERATOR (NUMBER | _column) [NAME] [WORKING] -> duration
    | "end" OPERATOR (TEXT | _column) ["+" NUMBER NAME] -> end
_column: NAME | COLUMN

LIKE: "like"
WORKING: "working"
TRUTH.2: /(true|false)(?![\w:])/i
OPERATOR: /[=!<>]=|[<>]/
NAME: /[^\W\d][\w:]*/
COLUMN: /`([^`]|``)+`/
TEXT: /"([^"\\]|\\.)*"|'([^'\\]|\\.)*'/s
NUMBER: /-?([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?/
%ignore /\s+/
"""

ADVICE_BY_CHARACTER = {
    "=": "Write == to compare.",
    ",": "Write numbers with a point and without separators, and join parts with & or |.",
    **dict.fromkeys("\"'`", "This quote is never closed."),
    **dict.fromkeys("“”„\u2018\u2019", 'Use straight quotes: "Reject".'),
}
ADVICE = (
    'An activity or a text goes in quotes, as in F("Send offer"), and a column with an odd name '
    "in backticks, as in F(`Due date` > `Paid on`)."
)
ADVICE_BY_EXPECTED = {
    "TEXT": "An activity, a comparison or a value must come here.",
    "NUMBER": "A number must come here.",
    "OPERATOR": "A comparison such as > 2 must come here.",
    "RPAR": "A closing bracket or an operator such as & or | must come here.",
}


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, start="implies", parser="lalr", lexer="basic", propagate_positions=True)


def parse(text: str) -> Tree:
    limits.within(len(text), limits.CHARACTERS, "characters")
    if broken := re.search("[\ud800-\udfff]", text):
        problem = "This is not a character. Check the encoding of the terminal."
        raise fault(text[: broken.start()], broken.start(), problem)
    if not text.strip():
        raise InputError('The rule is empty. Write one such as F("Reject") or duration > 14d.')
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        advice = ADVICE_BY_CHARACTER.get(error.char, ADVICE)
        raise fault(text, error.pos_in_stream, f"Unexpected {error.char!r}. {advice}") from None
    except UnexpectedToken as error:
        raise _unexpected(text, error.token, error.accepts or error.expected) from None
    _check_size(tree)
    return tree


def _unexpected(text: str, token: Token, expected: set[str]) -> InputError:
    advice = next((words for kind, words in ADVICE_BY_EXPECTED.items() if kind in expected), "")
    if token.type == "$END":
        return fault(text, len(text), f"It ends too soon. {advice}")
    if token.type in ("NAME", "NUMBER") or token.isalpha():
        advice = ADVICE
    return fault(text, token.start_pos, f"Unexpected {str(token)!r}. {advice}".strip())


def _check_size(tree: Tree) -> None:
    level, depth, tests = [tree], 0, 0
    while level:
        below = [[child for child in node.children if isinstance(child, Tree)] for node in level]
        tests += below.count([])
        depth += 1
        limits.within(depth, limits.DEPTH, "levels of nesting")
        limits.within(tests, limits.TESTS, "activities and comparisons")
        level = [child for children in below for child in children]


def fault(text: str, position: int | None, problem: str) -> InputError:
    """An error that shows the place in the rule."""
    position = position or 0
    first = max(0, position - 50)
    shown = "".join(c if c.isprintable() else " " for c in text[first : position + 25])
    return InputError(
        f"In the rule, at character {position + 1}: {problem}\n"
        f"  {shown}\n  {' ' * (position - first)}^"
    )


def unquoted(token: Token) -> str:
    if token.type == "COLUMN":
        return token[1:-1].replace("``", "`")
    if token.type == "TEXT":
        return re.sub(r"""\\(["'\\])""", r"\1", token[1:-1])
    return str(token)
