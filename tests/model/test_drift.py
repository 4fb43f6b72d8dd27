import polars as pl
from polars.testing import assert_frame_equal

import casecast

SHOUTED = pl.col("channel", "claim_type", "resource").str.to_uppercase()


def test_a_value_in_another_letter_case_is_the_same_value(fast_model, claims):
    assert_frame_equal(fast_model.predict(claims.with_columns(SHOUTED)), fast_model.predict(claims))


def test_letter_case_is_reported_only_where_a_rule_reads_the_column(claims):
    listed = pl.col("case") == claims.filter(activity=claims["activity"][0])["case"][-1]
    rare = pl.when(listed).then(pl.lit("Flood")).otherwise("claim_type")
    claims = claims.with_columns(claim_type=rare)
    channel = claims.filter(listed)["channel"][0]
    model = casecast.train(claims, f'F("Reject claim" & channel == "{channel}")', preset="fast")
    unseen = model.predict(claims.with_columns(SHOUTED)).filter(listed)["unseen"]
    assert unseen.to_list() == [f'channel "{channel.upper()}"']
