"""The online phase: events come in one by one, and open cases are kept scored."""
