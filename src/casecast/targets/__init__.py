"""What a model predicts. A target owns its labels, fit, columns, metrics and stored form."""
