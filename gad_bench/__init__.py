"""A benchmark suite for anomaly detection on graphs, service metrics and call traces."""
