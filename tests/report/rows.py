"""Made-up rows of results.csv."""

import itertools
from html.parser import HTMLParser

import numpy as np
import pandas as pd

from gad_bench.core.hashing import digest
from gad_bench.protocols.protocol import Protocol
from gad_bench.report.comparison import comparisons

DATASETS = [
    *("proteins_full", "enzymes", "aids", "dhfr", "bzr", "cox2", "dd", "nci1", "imdb_binary"),
    *("reddit_binary", "collab", "tox21_hse", "tox21_mmp", "tox21_p53", "tox21_ppar_gamma", "herg"),
]
TWO_STEP = [f"{a}_{b}" for a in ("wl", "pk", "infograph") for b in ("iforest", "lesinn")]
METHODS = ["glocalkd", "glocalkd_padded", "ocgcn", *TWO_STEP, "size", "glocal_knn"]


def cell(dataset, method, results, **columns):
    """One row for each of `results`: an AUROC, or the status of a trial that has none."""
    protocol = vars(Protocol(columns.get("labels", "minority")))
    protocol |= {key: columns[key] for key in protocol if key in columns}
    rows = []
    for fold, result in enumerate(results):
        row = {"dataset": dataset, "method": method, **protocol, "seed": 0, "fold": fold}
        if isinstance(result, str):
            row |= {"status": result, "split_hash": None, "error": f"it {result}"}
        else:
            row |= {
                "status": "ok",
                "auroc": result,
                "fit_seconds": 2.0,
                "score_seconds": 0.5,
                "cpu_seconds": 2.4,
            }
            row |= {"split_hash": digest(dataset, protocol, fold), "error": None}
        row |= {"task": "detection", "n_folds": len(results), "code_version": "v1", "commit": "abc"}
        row |= {"data_hash": digest(dataset), **columns}
        rows.append({"trial": digest({k: v for k, v in row.items() if k != "auroc"}), **row})
    return rows


def frame(*cells):
    return pd.DataFrame([row for rows in cells for row in rows])


def comparison_of(*cells):
    (comparison,) = comparisons(frame(*cells))
    return comparison


def grid(datasets, methods, n_folds=5, **axes):
    """Every column that a graph sweep has, with random results. Later methods are better and slower."""
    rng, cells = np.random.default_rng(0), []
    for (d, dataset), (m, method), *values in itertools.product(
        enumerate(datasets), enumerate(methods), *axes.values()
    ):
        level = 0.5 + 0.25 * m / len(methods) + 0.01 * (d % 7) + rng.normal(0, 0.03)
        facts = {"samples": 400 + d, "mean_nodes": 30.5, "mean_edges": 41.25, "test_samples": 80}
        facts |= {
            "size_auroc": 0.3 + 0.03 * (d % 16),
            "size_correlation": rng.uniform(-1, 1),
            "dropped_normals": 0,
        }
        results = (level + rng.normal(0, 0.02, n_folds)).tolist()
        rows = cell(dataset, method, results, **facts, **dict(zip(axes, values, strict=True)))
        seconds = 10 ** (3 * m / len(methods) - 1)
        cells.append(
            [
                r
                | {
                    "auprc": r["auroc"] / 2,
                    "fpr95": 1 - r["auroc"],
                    "fit_seconds": seconds,
                    "cpu_seconds": seconds + 0.5,
                }
                for r in rows
            ]
        )
    return frame(*cells)


def texts(table):
    """Each row's entries by its first, with a star for bold."""
    return {
        row[0].text: [e.text + "*" * bool(e.is_bold) for e in row[1:]] for row in table.body + table.footer
    }


class Page(HTMLParser):
    """The tags of an HTML text with their attributes, and the text of each table cell."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.cells, self._in_cell = [], [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("td", "th"):
            self.cells.append("")
            self._in_cell = True

    def handle_endtag(self, tag):
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self._in_cell:
            self.cells[-1] += data
