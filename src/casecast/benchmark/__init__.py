"""The research benchmark: tasks, protocols and methods in; tidy results and a report out."""

from casecast.benchmark.baselines import BASELINES
from casecast.benchmark.catalogue import TASKS
from casecast.benchmark.methods import Casecast, Classifier
from casecast.benchmark.study import run_study
from casecast.benchmark.task import Task

__all__ = ["BASELINES", "TASKS", "Casecast", "Classifier", "Task", "run_study"]
