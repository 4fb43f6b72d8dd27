"""A predictor for each target. Each gives the answers of all its learners, and "final" for use."""
