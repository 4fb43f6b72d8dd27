"""The tables that several verbs print."""

from typing import TYPE_CHECKING, Any

from casecast.cli.terminal import print_table, say

if TYPE_CHECKING:
    import polars as pl

    from casecast.evaluation.assessment import Assessment

ROWS_ON_A_TERMINAL = 20
HEADINGS = {
    "accuracy": "accuracy",
    "brier": "Brier",
    "coverage": "80% interval covers",
    "width": "its width",
}
LISTED = ("case", "probability", "remaining_days", "next_activity", "cost", "days_left", "reasons")


def print_columns(columns: dict[str, dict[str, Any]]) -> None:
    rows = ((name, it["role"], it["used"], it["reason"]) for name, it in columns.items())
    print_table("Columns", ("column", "role", "used", "reason"), rows)


def print_assessment(assessment: "Assessment") -> None:
    say(assessment.method)
    for target, entries in assessment.leaderboards.items():
        metrics = list(dict.fromkeys(name for entry in entries for name in entry.metrics))
        header = ("learner", *(HEADINGS.get(name, name.upper()) for name in metrics), "seconds")
        rows = (
            (
                entry.name + (" (used)" if entry.used else ""),
                *(entry.metrics.get(name) for name in metrics),
                None if entry.seconds is None else round(entry.seconds),
            )
            for entry in entries
        )
        print_table(target.replace("_", " ").capitalize(), header, rows)
        if target == "outcome" and (quality := assessment.outcome):
            spread = " ({:.3f} to {:.3f} with 95% confidence)"
            say(
                f"On {quality.prefixes:,} undecided prefixes of {quality.cases:,} cases, "
                f"{quality.true_cases:,} of them true."
            )
            if quality.auc is not None and quality.auc_interval:
                say(f"AUC {quality.auc:.3f}{spread.format(*quality.auc_interval)}.")
            shown = [at for at in quality.auc_by_length if at.length <= 5 or at.length % 5 == 0]
            by_length = [f"{at.length}: {at.auc:.2f}" for at in shown if at.auc is not None]
            say(f"AUC by events so far: {', '.join(by_length) or 'too few cases'}.")


def print_list(table: "pl.DataFrame") -> None:
    """The top of the list of open cases, and apart from them those that are decided."""
    running = table.filter(status="running")
    top = running.select(name for name in LISTED if name in table.columns).head(ROWS_ON_A_TERMINAL)
    digits = {
        "probability": "{:.1%}",
        "remaining_days": "{:,.1f}",
        "cost": "{:,.2f}",
        "days_left": "{:,.1f}",
    }
    rows = (
        [
            None if value is None else digits.get(name, "{}").format(value)
            for name, value in row.items()
        ]
        for row in top.iter_rows(named=True)
    )
    header = [name.replace("_", " ") for name in top.columns]
    print_table(f"Running cases: the first {top.height} of {running.height:,}", header, rows)
    if decided := table.height - running.height:
        true = table.filter(status="decided", probability=1).height
        say(f"\nOpen but already decided: {true:,} true and {decided - true:,} false.")
