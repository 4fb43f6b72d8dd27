"""The targets that a model learns, in the order of their columns in the list."""

from casecast.targets.cost import FinalCost
from casecast.targets.next_activity import NextActivity
from casecast.targets.outcome import Outcome
from casecast.targets.remaining_days import RemainingDays
from casecast.targets.target import Target

TARGETS: tuple[type[Target], ...] = (Outcome, RemainingDays, NextActivity, FinalCost)
