"""The targets that a model learns, in the order of their columns in the list."""

from casecast.targets.cost import FinalCost
from casecast.targets.next_activity import NextActivity
from casecast.targets.outcome import Outcome
from casecast.targets.target import Target
from casecast.targets.time_left import TimeLeft
from casecast.targets.time_to_outcome import TimeToOutcome

TARGETS: tuple[type[Target], ...] = (Outcome, TimeLeft, TimeToOutcome, NextActivity, FinalCost)
