"""What users take away: the list as a file, and the HTML report."""
