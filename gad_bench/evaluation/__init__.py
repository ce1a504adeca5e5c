"""Metrics and thresholds: arrays in, numbers out."""
