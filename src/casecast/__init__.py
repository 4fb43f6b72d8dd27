"""Predictive process monitoring: how each running case will end, when, at what cost, and why."""

# Each name is imported on first use, so that the command starts at once.
lazy from casecast.errors import InputError
lazy from casecast.evaluation.alarms import Alarms
lazy from casecast.features.prefixes import encode_prefixes
lazy from casecast.learners.classifier import StackClassifier
lazy from casecast.live.monitor import Monitor
lazy from casecast.log.event_log import EventLog
lazy from casecast.log.read import read_log
lazy from casecast.log.simulate import simulate
lazy from casecast.model.model import Model, load
lazy from casecast.model.train import train
lazy from casecast.report.page import write_report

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
