"""The feature that tells a prefix's bucket. It goes last, whatever the encoding."""

from dataclasses import replace

from casecast.features.encoder import ACTIVITY_FIELD, Encoder
from casecast.features.running import Feature, Latest, PerLevel
from casecast.features.timing import POSITION

MOST_ACTIVITIES = 40  # whose counts are clustered


def with_buckets(encoder: Encoder, bucketing: str) -> Encoder:
    key = _key(encoder, bucketing)
    return replace(encoder, features=(*encoder.features, key)) if key else encoder


def bucket_columns(encoder: Encoder, bucketing: str) -> tuple[int, ...]:
    """Where that feature stands in the table of an encoder that has it."""
    key, stop = _key(encoder, bucketing), len(encoder.columns)
    return tuple(range(stop - key.cells, stop)) if key else ()


def _key(encoder: Encoder, bucketing: str) -> Feature | None:
    counted = min(encoder.fields.activity_codes - 1, MOST_ACTIVITIES)
    keys: dict[str, Feature] = {
        "length": Latest((POSITION,)),
        "state": Latest((ACTIVITY_FIELD,)),
        "cluster": PerLevel(ACTIVITY_FIELD, counted, "count"),
    }
    return keys.get(bucketing)
