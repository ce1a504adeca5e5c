"""The results that really ship."""

import pytest

from gad_bench.report.comparison import comparisons
from gad_bench.report.reference import shipped_names, shipped_results


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_sweep_is_readable_and_has_every_fold(name):
    results = shipped_results(name)
    assert results.provenance[0].startswith("Command: gad-bench run")
    found = list(comparisons(results.rows))
    cells = [cell for c in found for row in c.summaries(c.metrics[0].column) for cell in row if cell.n]
    assert cells
    assert all(cell.n == cell.expected for cell in cells)
    assert not any("code_version=" in method for comparison in found for method in comparison.methods)
