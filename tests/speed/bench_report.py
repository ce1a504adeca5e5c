"""Whole reports of made-up sweeps, and their Wilcoxon tests against scikit-posthocs."""

import tempfile
from pathlib import Path

from tests.speed.measure import compare, describe, measure

SWEEPS = {
    "one cell": (1, 1, {}),
    "the paper's table, 880 trials": (16, 11, {}),
    "a contamination study, 1,200 trials": (16, 3, {"contamination": [0, 0.04, 0.08, 0.12, 0.16]}),
    "500 seeds, 5,000 trials": (1, 2, {"seed": range(500)}),
    "1,000 variants, 5,000 trials": (1, 1, {"method.lr": [str(step / 1e4) for step in range(1, 1001)]}),
    "500 protocols, 5,000 trials": (1, 2, {"train_fraction": [step / 500 for step in range(1, 501)]}),
}


def sweep(n_datasets, n_methods, axes):
    import gad_bench.tasks.detection  # noqa: F401 (a sweep has loaded its task before it reports)
    from tests.report.rows import DATASETS, METHODS, grid

    return grid(DATASETS[:n_datasets], METHODS[:n_methods], **axes)


def report(shape, is_built=False):
    rows, folder = sweep(*shape), tempfile.TemporaryDirectory()

    def work():
        from gad_bench.report.write import write_report

        write_report(rows, Path(folder.name) / "report", "sweep")

    if is_built:
        work()
    return work


def our_tests(shape):
    from gad_bench.report.comparison import comparisons
    from gad_bench.report.significance import all_pairs, wilcoxon_tests

    rows = sweep(*shape)
    return lambda: all_pairs(map(wilcoxon_tests, comparisons(rows)))


def posthocs_tests(shape):
    from scikit_posthocs import posthoc_wilcoxon

    rows = sweep(*shape)

    def work():
        means = rows.groupby(["method", "method.lr", "dataset"], as_index=False)["auroc"].mean()
        means["variant"] = means["method"] + means["method.lr"]
        return posthoc_wilcoxon(means, "auroc", "variant", p_adjust="holm")

    return work


def main():
    for title, shape in SWEEPS.items():
        print(f"Report of {title}: {describe(measure(report, shape))}", flush=True)
    print(f"The paper's table again, unchanged: {describe(measure(report, (16, 11, {}), True))}")
    variants = (16, 11, {"method.lr": ["1", "2", "3", "4", "5"]})
    compare("All pairs of 55 methods on 16 datasets", our_tests, posthocs_tests, variants, goal=2)
