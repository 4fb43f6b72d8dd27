"""The study's tasks, for measurements outside the study."""

from benchmarks.tasks import path_of
from casecast import read_log
from casecast.evaluation.metrics import auc_by_length, weighted_auc
from casecast.study.catalogue import TASKS
from casecast.study.protocols import find_protocol
from casecast.study.task import label


def trial_of(name, protocol="published"):
    task = TASKS[name]
    return find_protocol(protocol).split(label(task, read_log(path_of(task.log))), 0)


def auc_of(trial, chances):
    return weighted_auc(auc_by_length(trial.truth, chances, trial.lengths, trial.task.cap))
