"""The public names of the study, which `casecast benchmark` runs."""

from casecast.study.baselines import BASELINES
from casecast.study.catalogue import TASKS
from casecast.study.methods import Casecast, Classifier
from casecast.study.study import run_study
from casecast.study.task import Task

__all__ = ["BASELINES", "TASKS", "Casecast", "Classifier", "Task", "run_study"]
