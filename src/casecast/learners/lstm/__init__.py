"""An LSTM with attention and a head for each target. Only training imports JAX."""

from casecast.learners.lstm.fit import fit_lstm
from casecast.learners.lstm.fitted import Lstm
from casecast.learners.lstm.inputs import Head, Questions, Sequences, Settings

__all__ = ["Head", "Lstm", "Questions", "Sequences", "Settings", "fit_lstm"]
