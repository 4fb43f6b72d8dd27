"""A simulated export of insurance claims, for the demo, the tests and the benchmarks."""

from datetime import datetime

import numpy as np
import polars as pl

from casecast.errors import InputError

DEMO_OUTCOME = 'F("Reject claim")'

FIRST_MORNING = datetime(2025, 1, 6, 8)  # a Monday
OFFICE_HOURS = 9  # a day, from 08:00
EXPORT_HOUR = 26 * 5 * OFFICE_HOURS - 0.5  # on the office clock: a Friday, half a year on

# For each activity: who does it, the usual wait for it in office hours, and its usual cost.
ACTIVITIES = {
    "Register claim": ("Desk", 0, 8),
    "Check policy": ("Desk", 3, 12),
    "Assign handler": ("Desk", 6, 4),
    "Request documents": ("Handler", 5, 10),
    "Send reminder": ("Handler", 36, 5),
    "Receive documents": ("Desk", 20, 6),
    "Inspect damage": ("Expert", 28, 180),
    "Assess claim": ("Handler", 14, 60),
    "Investigate fraud": ("Expert", 34, 420),
    "Review assessment": ("Manager", 11, 35),
    "Reassess claim": ("Handler", 15, 75),
    "Record decision": ("Handler", 6, 9),
    "Notify customer": ("Desk", 4, 3),
    "Pay claim": ("Finance", 10, 15),
    "Reject claim": ("Manager", 8, 20),
    "Withdraw claim": ("Desk", 18, 5),
}
TEAM_SIZES = {"Desk": 4, "Handler": 8, "Expert": 3, "Manager": 2, "Finance": 2}
CHANNELS = {"Web": 0.45, "Phone": 0.25, "Broker": 0.2, "Post": 0.1}
CLAIM_TYPES = {"Motor": 0.4, "Home": 0.3, "Travel": 0.2, "Theft": 0.1}
CODE = {name: code for code, name in enumerate(ACTIVITIES)}
ENDED = -1


def simulate(cases: int = 2000, seed: int = 0) -> pl.DataFrame:
    """Claims as they stood at an export, in the order of time. About a tenth are still open."""
    if cases < 1 or seed < 0:
        raise InputError("A simulated log needs at least one case, and a seed of 0 or more.")
    random = np.random.default_rng(seed)
    claims = _Claims(cases, random)
    teams, waits, costs = (np.array(column) for column in zip(*ACTIVITIES.values(), strict=True))
    staff = [f"{team} {n + 1}" for team, size in TEAM_SIZES.items() for n in range(size)]
    first_member = np.array([staff.index(f"{team} 1") for team in teams])
    team_size = np.array([TEAM_SIZES[team] for team in teams])
    pace = np.concatenate([np.geomspace(0.55, 1.7, size) for size in TEAM_SIZES.values()])

    case = np.arange(cases)
    activity = np.full(cases, CODE["Register claim"])
    hour = np.sort(random.uniform(0, EXPORT_HOUR, cases))
    steps = []
    while len(case):
        anyone = random.integers(team_size[activity])
        member = np.where(teams[activity] == "Handler", claims.handler[case], anyone)
        resource = first_member[activity] + member
        delay = pace[resource] * claims.slowness[case] * random.gamma(2.5, 0.4, len(case))
        hour = hour + waits[activity] * delay
        cost = costs[activity] * random.lognormal(0, 0.25, len(case))
        step = {"case": case, "activity": activity, "hour": hour, "resource": resource}
        steps.append(pl.DataFrame(step | {"cost": cost}).filter(hour <= EXPORT_HOUR))
        activity = claims.next_activity(case, activity)
        going = (activity != ENDED) & (hour <= EXPORT_HOUR)
        case, activity, hour = case[going], activity[going], hour[going]

    events = pl.concat(steps).sort("hour", maintain_order=True)
    rows = events["case"]
    return pl.DataFrame(
        {
            "case": ("CL-" + (pl.int_range(cases, eager=True) + 100_001).cast(pl.String))[rows],
            "activity": pl.Series(list(ACTIVITIES))[events["activity"]],
            "time": _wall_time(events["hour"].to_numpy()),
            "resource": pl.Series(staff)[events["resource"]],
            "cost": events["cost"].round(2),
        }
    ).hstack(claims.attributes[rows])


def _wall_time(office_hour: np.ndarray) -> np.ndarray:
    """The clock runs in office hours only: nights and weekends are put back here."""
    day, hour = np.divmod(office_hour, OFFICE_HOURS)
    week, weekday = np.divmod(day, 5)
    seconds = ((week * 7 + weekday) * 24 + hour) * 3600
    return np.datetime64(FIRST_MORNING, "us") + seconds.astype("timedelta64[s]")


def _chance(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


class _Claims:
    """What is recorded about each claim, and the hidden traits that steer it."""

    def __init__(self, cases: int, random: np.random.Generator) -> None:
        self.random = random
        channel = random.choice(len(CHANNELS), cases, p=list(CHANNELS.values()))
        kind = random.choice(len(CLAIM_TYPES), cases, p=list(CLAIM_TYPES.values()))
        size = random.normal(size=cases) + np.array([0.1, 0.4, -0.9, 0.0])[kind]
        policy_months = np.ceil(random.gamma(1.3, 30, cases))
        self.attributes = pl.DataFrame(
            {
                "amount": np.exp(7.3 + 0.9 * size).round(2),
                "channel": pl.Series(list(CHANNELS))[channel],
                "claim_type": pl.Series(list(CLAIM_TYPES))[kind],
                "policy_months": policy_months.astype(np.int64),
            }
        )
        self.handler = random.integers(TEAM_SIZES["Handler"], size=cases)
        # Hidden: customers who are slow to answer show it in silences, and fare worse.
        neglect = random.normal(size=cases) + np.array([0, 0.3, -0.8, 0.7])[channel]
        self.slowness = np.exp(0.22 * neglect + 0.1 * size)
        self.lacks_documents = _chance(0.2 + 0.8 * neglect)
        self.stays_silent = _chance(-1.1 + 0.7 * neglect)
        self.needs_inspection = _chance(-0.6 + 1.4 * size)
        # The log-odds of a rejection, which grow with what happens to the claim.
        self.doubt = (
            -2.7
            + 1.1 * size
            + 0.4 * neglect
            + 2.0 * (policy_months <= 12)
            + np.array([0, -0.4, 0.6, 1.9])[kind]
            + np.array([0.5, -0.5, 0, 0.8, -0.7, 0.2, -0.3, 0])[self.handler]
        )

    def next_activity(self, case: np.ndarray, activity: np.ndarray) -> np.ndarray:
        for name, rise in ("Send reminder", 0.7), ("Reassess claim", 0.8):
            self.doubt[case[activity == CODE[name]]] += rise
        lacks, silent = self.lacks_documents[case], self.stays_silent[case]
        doubt = self.doubt[case]
        assess = {"Inspect damage": self.needs_inspection[case], "Assess claim": 1}
        review = {"Reassess claim": 0.1 + 0.25 * _chance(doubt), "Record decision": 1}
        # Each choice is taken with its chance, if none before it was.
        routes: dict[str, dict] = {
            "Register claim": {"Check policy": 1},
            "Check policy": {"Assign handler": 1},
            "Assign handler": {"Request documents": lacks} | assess,
            "Request documents": {"Send reminder": silent, "Receive documents": 1},
            "Send reminder": {
                "Withdraw claim": 0.12,
                "Send reminder": 0.7 * silent,
                "Receive documents": 1,
            },
            "Receive documents": {"Request documents": 0.35 * lacks} | assess,
            "Inspect damage": {"Assess claim": 1},
            "Assess claim": {
                "Investigate fraud": 0.05 + 0.35 * _chance(doubt),
                "Review assessment": 1,
            },
            "Investigate fraud": {"Reject claim": 0.6 * _chance(doubt), "Review assessment": 1},
            "Review assessment": review,
            "Reassess claim": {"Review assessment": 1},
            "Record decision": {"Notify customer": 1},
            "Notify customer": {"Reject claim": _chance(doubt), "Pay claim": 1},
        }
        following = np.full(len(case), ENDED)
        for name, choices in routes.items():
            rows = np.flatnonzero(activity == CODE[name])
            for choice, chance in choices.items():
                taken = self.random.random(len(rows)) < np.broadcast_to(chance, len(case))[rows]
                following[rows[taken]] = CODE[choice]
                rows = rows[~taken]
        return following
