"""From a log to a model, and from a model to answers."""
