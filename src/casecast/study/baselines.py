"""The field's baselines: aggregation encoding, and one set of settings for all tasks."""

from typing import Any, Self

from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from xgboost import XGBClassifier

from casecast.study.methods import Classifier
from casecast.workers.threads import cores

MOST_ROWS_A_TREE = 30_000


class _Forest(RandomForestClassifier):
    def fit(self, X: Any, y: Any) -> Self:
        self.max_samples = min(len(y), MOST_ROWS_A_TREE)
        self.n_jobs = cores()
        return super().fit(X, y)


def _sparse(*steps: Any) -> Any:
    """Most counts are 0, and these learners are many times quicker without them."""
    return make_pipeline(FunctionTransformer(csr_matrix), *steps)


BASELINES = (
    Classifier(
        "XGBoost",
        _sparse(
            XGBClassifier(
                n_estimators=500,
                learning_rate=0.03,
                max_depth=6,
                min_child_weight=3,
                subsample=0.8,
                colsample_bytree=0.6,
                max_bin=64,
            )
        ),
    ),
    Classifier("random forest", _Forest(200, min_samples_leaf=2)),
    Classifier(
        "logistic regression",
        _sparse(StandardScaler(with_mean=False), LogisticRegression(alpha=100, max_iter=1000)),
    ),
)
