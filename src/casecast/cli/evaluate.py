"""`casecast evaluate`"""

from dataclasses import asdict

from casecast.cli import options
from casecast.cli.tables import print_assessment
from casecast.cli.terminal import note, print_json


def evaluate(
    model_file: options.ModelFile,
    logs: options.Logs,
    closed: options.Closed = None,
    cases: options.CaseTable = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure a saved model on a new log."""
    from casecast.model.model import load

    model = load(model_file)
    log = model.read(logs, cases=cases)
    assessment = model.evaluate(log, closed=closed)
    note(*log.notes)
    if as_json:
        print_json({"rule": model.outcome} | asdict(assessment))
    else:
        print_assessment(assessment)
