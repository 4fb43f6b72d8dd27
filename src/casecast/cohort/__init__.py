"""What is known of each case: whether it is closed, its label, and whether to learn from it."""
