"""Folds, subsampling and contamination: indices in, indices out."""
