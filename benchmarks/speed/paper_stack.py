"""The paper's stack beside H2O, the paper's own tool: the same table, settings and folds."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.speed.process import call
from benchmarks.speed.trials import trial_of
from benchmarks.tasks import print_table
from casecast.cohort.moments import event_moments
from casecast.evaluation.metrics import auc
from casecast.learners.paper_settings import LEARN_RATE, TABLES, TREES
from casecast.learners.recipes import RECIPES
from casecast.learners.rows import Rows
from casecast.learners.stack import assign_folds, combine
from casecast.model.examples import make_examples
from casecast.model.fit import Plan, make_tracker
from casecast.model.presets import PRESETS
from casecast.workers.jobs import run_jobs

RECIPE = RECIPES["paper"]
LEARNERS = (*RECIPE.learners, "stack")


def write_tables(path):
    trial, preset = trial_of("bpic2012_accepted", "paper"), PRESETS["paper"]
    tracker = make_tracker(trial.training, Plan(trial.findings, None, None, None, preset, 0))
    random = np.random.default_rng(0)
    rows = (
        make_examples(trial.training, tracker, preset, random, trial.taught).samples["outcome"].rows
    )
    test = tracker.run(trial.test, event_moments(trial.test)[trial.tested], tracker.read)["table"]
    np.savez(
        path,
        table=rows.table,
        target=rows.target,
        group=rows.group,
        categorical=rows.categorical,
        folds=assign_folds(rows, RECIPE.folds, RECIPE.folds_by_case, 0),
        test=test,
        truth=trial.truth,
    )


def with_casecast(path):
    data = np.load(path)
    target, categorical = data["target"], tuple(data["categorical"].tolist())
    rows = Rows(data["table"], categorical, target, np.ones(len(target)), data["group"])
    stack, _ = combine(RECIPE.fits(run_jobs(RECIPE.jobs(rows, 0))), rows)
    return {name: auc(data["truth"], it) for name, it in stack.scores(data["test"]).items()}


def with_h2o(path):
    import h2o
    from h2o import estimators

    data = np.load(path)
    h2o.init(telemetry=False, verbose=False, enable_assertions=False, max_mem_size="12g")

    def frame(table, **more):
        columns = pl.DataFrame(table, [f"x{at}" for at in range(table.shape[1])], orient="row")
        coded = pl.nth(data["categorical"].tolist()).fill_nan(None).cast(pl.Int32).cast(pl.String)
        file = Path(path).with_name(f"{len(table)}.csv")
        columns.with_columns(coded, **more).write_csv(file)
        kinds = {f"x{at}": "enum" for at in data["categorical"]} | ({"y": "enum"} if more else {})
        return h2o.import_file(str(file), col_types=kinds)

    def settings(it):
        return {
            "ntrees": TREES,
            "max_depth": it.max_depth,
            "min_rows": it.min_rows,
            "sample_rate": it.sample_rate,
            "col_sample_rate_per_tree": it.col_sample_rate_tree,
            "min_split_improvement": it.min_split_improvement,
            "fold_column": "fold",
            "keep_cross_validation_predictions": True,
            "keep_cross_validation_models": False,
            "seed": 1,
        }

    def histograms(it, of_categories, by_level):
        return {
            "nbins": it.nbins,
            "histogram_type": "UniformAdaptive",
            "nbins_cats": of_categories,
            "col_sample_rate_change_per_level": by_level,
        }

    def boosted(it):
        return settings(it) | {"learn_rate": LEARN_RATE, "col_sample_rate": it.col_sample_rate}

    forest, gbm, xgboost = TABLES["bpic2012"]
    models = [
        estimators.H2ORandomForestEstimator(**settings(forest), **histograms(forest, 16, 1.06)),
        estimators.H2OGradientBoostingEstimator(**boosted(gbm), **histograms(gbm, 64, 1.03)),
        estimators.H2OXGBoostEstimator(**boosted(xgboost)),
    ]
    try:
        training, test = (
            frame(data["table"], y=data["target"], fold=data["folds"]),
            frame(data["test"]),
        )
        about = {"x": test.columns, "y": "y", "training_frame": training}
        for model in models:
            model.train(**about)
        stack = estimators.H2OStackedEnsembleEstimator(base_models=models, seed=1)
        stack.train(**about)
        chances = (it.predict(test).as_data_frame()["p1"].to_numpy() for it in (*models, stack))
        return {name: auc(data["truth"], it) for name, it in zip(LEARNERS, chances, strict=True)}
    finally:
        h2o.cluster().shutdown()


def rows(path):
    write_tables(path)
    ours = call(with_casecast, path)
    for name, usage in ("casecast", ours), ("H2O", call(with_h2o, path)):
        aucs = (f"{usage.result[it]:.4f}" for it in LEARNERS)
        yield name, usage, f"{usage.seconds / ours.seconds:.1f}", *aucs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(("Tool", "Takes", "Time / ours", *LEARNERS), rows(f"{scratch}/tables.npz"))
