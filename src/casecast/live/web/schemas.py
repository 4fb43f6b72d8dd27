"""The shapes of requests and answers, for the OpenAPI document."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from casecast.live.records import EVENT_ID, LONGEST_ID, OCCURRENCE
from casecast.log.read_options import ReadOptions

LARGEST_BODY = 16 * 2**20
LARGEST_BATCH = 10_000
LARGEST_PAGE = 10_000

# Not the format "date-time", which demands an offset: times are shown as the log had them.
Time = Annotated[str, Field(description="ISO 8601")]


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Answer(Shape):
    """A row of `casecast predict`, with the columns that the model has: some of these, or more."""

    model_config = ConfigDict(extra="allow")

    case: str
    events: int = Field(description="Seen so far")
    time: Time
    status: Literal["running", "decided"]
    probability: float | None = Field(None, ge=0, le=1, description="That the rule ends up true")
    remaining_days: float | None = None
    remaining_days_low: float | None = None
    remaining_days_high: float | None = None
    ends_within: float | None = Field(None, description="The chance, with --within")
    probability_within: float | None = None
    next_activity: str | None = None
    cost: float | None = Field(None, description="The case's final total")
    cost_low: float | None = None
    cost_high: float | None = None
    deadline: Time | None = None
    days_left: float | None = None
    alarm: bool | None = Field(None, description="Running, and at or above the threshold")
    dormant: bool = Field(description="It has no ending, but will probably never move again")


class Listed(Answer):
    activity: str = Field(description="Of the last event")


class Counts(Shape):
    open: int
    running: int = Field(description="Undecided, and not dormant")
    dormant: int
    at_risk: int
    by_risk: list[int] = Field(description="Running cases in each tenth of probability")
    events: int
    alarms: int


class CasePage(Shape):
    now: Time | None
    total: int = Field(description="Of the cases that match")
    cases: list[Listed]
    counts: Counts


class Alarm(Shape):
    id: int = Field(description="1 for the first alarm, without gaps")
    case: str
    rule: str | None = Field(description="Of the model that raised it")
    time: Time
    cause: Literal["risk", "deadline"]
    probability: float


class AlarmPage(Shape):
    alarms: list[Alarm]
    cursor: int = Field(description="To ask with next")


class Reason(Shape):
    field: str
    effect: float = Field(description="In log odds")
    reason: str


class TimelineEvent(Listed):
    attributes: dict[str, str | float] = {}


class Case(Listed):
    open: bool
    reasons: list[Reason]
    alarms: list[Alarm]
    timeline: list[TimelineEvent]


class Health(Shape):
    status: Literal["ok"]
    clock: Literal["wall", "events"]


class About(Shape):
    outcome: str | None = Field(description="The rule")
    predicts_outcome: bool
    targets: dict[str, str] = Field(description="The title of each, by its name")
    threshold: float | None
    clock: Literal["wall", "events"]
    reading: dict[str, Any] = Field(description="How the training log was read")


class Refusal(Shape):
    detail: str = Field(description="The cause, the place and the remedy")


def events_body(options: ReadOptions) -> dict[str, Any]:
    """The body of `POST /events`, keyed by the training log's columns."""
    value: dict[str, Any] = {"type": ["string", "number", "boolean", "null"]}
    # Of joined columns any may be blank, and a start can stand in for an end.
    roles = (options.case, options.activity, options.time + options.start_time)
    required = [names[0] for names in roles if len(names) == 1]
    described = options.roles() | options.attributes
    properties = {name: value | {"description": what} for name, what in described.items()}
    properties[EVENT_ID] = value | {
        "maxLength": LONGEST_ID,
        "description": "Optional. Within a case, an id names one event.",
    }
    properties[OCCURRENCE] = {
        "type": "integer",
        "minimum": 1,
        "description": "Optional. 2 for the second of a log's identical rows, so that it counts.",
    }
    event = {"type": "object", "properties": properties, "required": required}
    schema = {"type": "array", "items": event, "maxItems": LARGEST_BATCH}
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


REFUSALS = {
    400: "The body is not JSON",
    401: "The token is missing or wrong",
    403: "The request comes from another site's page",
    404: "No event of the case has come",
    409: "A different event of the case has this event_id; nothing was stored",
    413: f"Over {LARGEST_BODY // 2**20} MiB, or over {LARGEST_BATCH:,} events",
    415: "The content type is not application/json",
    422: "Bad input; nothing was stored",
    503: "The state cannot be written",
    507: "The state cannot be written; nothing was stored",
}


def documented(answer: Any, *refusals: int) -> dict[int | str, dict[str, Any]]:
    """A route's responses."""
    responses: dict[int | str, dict[str, Any]] = {200: {"model": answer, "description": "Done"}}
    for status in sorted({401, 403, *refusals}):
        responses[status] = {"model": Refusal, "description": REFUSALS[status]}
    return responses
