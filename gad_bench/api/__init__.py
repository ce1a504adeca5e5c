"""The Python API, on which the `fit` and `score` commands are built."""
