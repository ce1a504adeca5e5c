"""Metrics written in each layout that the readers take."""

import numpy as np


def _cell(value):
    return "" if np.isnan(value) else repr(float(value))


def two_header_text(metrics, labels=None, time_name="date"):
    """As MBD and MMS have it, with the label last and empty second headers under time and label."""
    columns = [(component, metric) for component in metrics.components for metric in metrics.metric_names]
    rows = [[time_name, *(c for c, _ in columns)], ["", *(m for _, m in columns)]]
    rows += [
        [time, *map(_cell, step.ravel())] for time, step in zip(metrics.ids, metrics.values, strict=True)
    ]
    if labels is not None:
        rows = [[*row, label] for row, label in zip(rows, ["label", "", *labels], strict=True)]
    return "".join(",".join(row) + "\n" for row in rows)


def long_text(metrics):
    rows = [
        f"{metrics.ids[t]},{metrics.components[c]},{metrics.metric_names[m]},{_cell(value)}\n"
        for (t, c, m), value in np.ndenumerate(metrics.values)
        if not np.isnan(value)
    ]
    return "time,component,metric,value\n" + "".join(np.random.default_rng(0).permutation(rows))


def write_folder(metrics, folder):
    """A file per component, without the metrics that it lacks, and the topology."""
    folder.mkdir()
    for name, values in zip(metrics.components, metrics.values.swapaxes(0, 1), strict=True):
        has = ~np.isnan(values).all(axis=0)
        rows = [["time", *metrics.metric_names[has]]]
        rows += [[time, *map(_cell, step[has])] for time, step in zip(metrics.ids, values, strict=True)]
        (folder / f"{name}.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    calls = "".join(f"{a},{b}\n" for a, b in metrics.components[metrics.edges.T])
    (folder / "topology.csv").write_text("source,target\n" + calls)
    return folder
