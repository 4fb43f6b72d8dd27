"""The rule language: from a rule's text to a verdict on each case at each moment."""
