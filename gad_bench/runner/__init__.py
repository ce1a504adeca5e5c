"""Plans, runs, stores and logs the trials of a sweep."""
