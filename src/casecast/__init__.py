"""Predictive process monitoring: how each running case will end, when, at what cost, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from casecast.errors import InputError
    from casecast.evaluation.alarms import Alarms
    from casecast.features.prefixes import encode_prefixes
    from casecast.learners.classifier import StackClassifier
    from casecast.live.monitor import Monitor
    from casecast.log.event_log import EventLog
    from casecast.log.read import read_log
    from casecast.log.simulate import simulate
    from casecast.model.model import Model, load
    from casecast.model.train import train
    from casecast.report.page import write_report

# Each name is imported on first use, so that the command starts at once.
_HOMES = {
    "Alarms": "evaluation.alarms",
    "EventLog": "log.event_log",
    "InputError": "errors",
    "Model": "model.model",
    "Monitor": "live.monitor",
    "StackClassifier": "learners.classifier",
    "encode_prefixes": "features.prefixes",
    "load": "model.model",
    "read_log": "log.read",
    "simulate": "log.simulate",
    "train": "model.train",
    "write_report": "report.page",
}

__all__ = [
    "Alarms",
    "EventLog",
    "InputError",
    "Model",
    "Monitor",
    "StackClassifier",
    "encode_prefixes",
    "load",
    "read_log",
    "simulate",
    "train",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'casecast' has no attribute {name!r}")
    return getattr(import_module(f"casecast.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
