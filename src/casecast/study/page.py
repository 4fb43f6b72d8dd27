"""The study's report: one HTML file that needs nothing else."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from jinja2 import ChoiceLoader, PackageLoader

from casecast.files import replacing
from casecast.report.page import page_templates
from casecast.study import stacking
from casecast.study.comparison import Comparison
from casecast.study.protocols import PROTOCOLS

NAMES = stacking.METRICS | {
    "weighted_auc": "weighted AUC",
    "gbm": "GBM",
    "xgboost": "XGB",
    "lstm": "LSTM",
}


def write_page(
    path: Path, comparisons: Mapping[str, Comparison], not_run: Mapping[str, Mapping[str, str]]
) -> None:
    templates = page_templates()
    assert templates.loader is not None
    templates.loader = ChoiceLoader([PackageLoader("casecast.study"), templates.loader])
    templates.globals |= {"stacking": stacking, "PROTOCOLS": PROTOCOLS, "axis": Axis}
    templates.filters |= {"figure": _figure, "named": lambda it: NAMES.get(it, it)}
    text = templates.get_template("study.html").render(comparisons=comparisons, not_run=not_run)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


class Axis:
    """The shortest axis of up to six round steps that holds the values."""

    def __init__(self, values: Iterable[float]) -> None:
        values = list(values)
        for step in (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5):
            first, last = math.floor(min(values) / step), math.ceil(max(values) / step - 1e-9)
            if last - first <= 6:
                break
        first = min(first, last - 1)
        self.low, self.high = first * step, last * step
        self.ticks = [(self(at * step), f"{at * step:g}") for at in range(first, last + 1)]

    def __call__(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def _figure(value: float | None, style: str = ".3f") -> str:
    return "" if value is None else format(value, style)
