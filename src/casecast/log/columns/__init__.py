"""From the columns of a table to those of a log."""
