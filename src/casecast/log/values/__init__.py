"""From the text of a cell to its value, for one cell or a whole column."""
