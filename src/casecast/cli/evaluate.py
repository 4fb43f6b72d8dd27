"""`casecast evaluate`"""

from casecast.cli import options
from casecast.cli.tables import print_assessment, print_verdict, quality_as_json
from casecast.cli.terminal import note, print_json
from casecast.files import check_report_path
lazy from casecast.model.model import load
lazy from casecast.report.page import write_report


def evaluate(
    model_file: options.ModelFile,
    logs: options.Logs,
    closed: options.Closed = None,
    cases: options.CaseTable = None,
    charset: options.Charset = None,
    report: options.Report = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure a saved model on a new log."""
    options.check_outputs([report], [model_file, *logs, cases])
    check_report_path(report)
    model = load(model_file)
    log = model.read(logs, cases=cases, charset=charset)
    assessment = model.evaluate(log, closed=closed)
    if report:
        write_report(report, model, log, assessment=assessment)

    note(*log.notes)
    if as_json:
        print_json({"rule": model.outcome} | quality_as_json(model, assessment))
    else:
        print_assessment(model, assessment)
        print_verdict(assessment)
    if report:
        note(f"Wrote {report}.")
