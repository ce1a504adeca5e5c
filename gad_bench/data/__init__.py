"""Readers for each file format, and where datasets are found, downloaded and cached."""
