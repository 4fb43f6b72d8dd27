"""The seconds of each library call in a fresh process, with what it is the first to import."""

import tempfile
import time

import casecast
from benchmarks.speed.process import call


def each_call(path, outcome, closed):
    seconds = {}

    def timed(name, action):
        began = time.perf_counter()
        result = action()
        seconds[name] = time.perf_counter() - began
        return result

    with tempfile.TemporaryDirectory() as folder:
        file, page = f"{folder}/model", f"{folder}/report.html"
        log = timed("read_log", lambda: casecast.read_log(path))
        timed("encode_prefixes", lambda: casecast.encode_prefixes(log))
        model = timed(
            "train, fast", lambda: casecast.train(log, outcome, closed=closed, preset="fast")
        )
        timed("save", lambda: model.save(file))
        model = timed("load", lambda: casecast.load(file))
        timed("predict", lambda: model.predict(log))
        timed("predict, every event", lambda: model.predict(log, every_event=True))
        timed("explain", lambda: model.explain(log))
        timed("evaluate", lambda: model.evaluate(log, closed=closed))
        timed("write_report", lambda: casecast.write_report(page, model, log))
        timed("Monitor", lambda: casecast.Monitor(model, clock="events"))
    return seconds


def main():
    # Imported here, or the measured process would have casecast's libraries before it begins.
    from benchmarks.speed.commands import NAMES
    from benchmarks.tasks import TASKS, path_of, print_table

    tasks = [TASKS[name] for name in NAMES]
    usages = [call(each_call, str(path_of(it.log)), it.outcome, it.closed) for it in tasks]
    rows = [[name, *(f"{it.result[name]:.2f}" for it in usages)] for name in usages[0].result]
    print_table(
        ("Seconds", *NAMES), [*rows, ["Peak GB", *(f"{it.gigabytes:.2f}" for it in usages)]]
    )


if __name__ == "__main__":
    main()
