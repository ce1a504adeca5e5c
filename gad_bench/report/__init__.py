"""From the rows of results.csv to tables, significance tests and figures."""
