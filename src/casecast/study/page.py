"""The study's report: one HTML file that needs nothing else."""

from collections.abc import Mapping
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
    templates.globals |= {"stacking": stacking, "PROTOCOLS": PROTOCOLS}
    templates.filters |= {"figure": _figure, "named": lambda it: NAMES.get(it, it)}
    text = templates.get_template("study.html").render(comparisons=comparisons, not_run=not_run)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _figure(value: float | None, style: str = ".3f") -> str:
    return "" if value is None else format(value, style)
