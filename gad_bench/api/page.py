"""One self-contained page that draws the highest-scoring samples with their suspect parts marked."""

from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import numpy as np
from markupsafe import Markup

from gad_bench.api.detector import AnomalyDetector
from gad_bench.api.drawing import WIDTH, svg, tag
from gad_bench.api.findings import Findings
from gad_bench.api.kinds import load_kind
from gad_bench.core.files import write_text
from gad_bench.core.samples import Samples

if TYPE_CHECKING:
    import pandas as pd

_BINS = 52


def write_page(
    path: Path,
    title: str,
    detector: AnomalyDetector,
    samples: Samples,
    findings: Findings,
    table: "pd.DataFrame",
    count: int,
) -> None:
    kind = load_kind(samples.kind)
    shown = kind.highlights(findings.scores, count)
    suspects = findings.take(np.array(shown, int)).suspect_lists()
    drawings = [kind.draw(samples, *one, detector.schema_) for one in zip(shown, suspects, strict=True)]
    source = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, undefined=jinja2.StrictUndefined).render(
        title=title,
        verdict=verdict(detector, table),
        method=detector.name,
        kind=kind,
        histogram=_histogram(findings.scores, detector.threshold_),
        cards=zip(table.iloc[shown].to_dict("records"), drawings, strict=True),
    )
    write_text(path, page)


def verdict(detector: AnomalyDetector, table: "pd.DataFrame") -> str:
    flagged, unit = table["is_anomaly"].sum(), load_kind(detector.kind_).unit
    return (
        f"{flagged:,} of {len(table):,} {unit}s ({flagged / len(table):.1%}) score above "
        f"{detector.threshold_:.4g}. On data like the training data, about {100 * detector.alert_rate:g}% do."
    )


def _histogram(scores: np.ndarray, threshold: float) -> Markup:
    """Scores far above the threshold share the last bar, so that they do not squeeze the rest into one."""
    low = min(scores.min(), threshold)
    high = min(max(scores.max(), threshold), threshold + 2 * (threshold - low or np.inf))
    width = (high - low or 1) / (_BINS - 2)
    # The threshold is an edge, so that each bar is on one side of it.
    below = int((threshold - low) / width) + 1
    counts = np.bincount((np.ceil((scores - threshold) / width) + below - 1).clip(0, _BINS - 1).astype(int))
    step, floor = WIDTH / _BINS, 70
    shapes = [
        tag(
            "rect",
            tag("title", count),
            x=bar * step,
            y=floor - height,
            width=step - 1,
            height=height,
            class_=style,
        )
        for bar, (count, height) in enumerate(zip(counts, 54 * np.sqrt(counts / counts.max()), strict=True))
        for style in ["mark" if bar >= below else "bar"]
    ]
    x, side = below * step - 0.5, "end" if below > _BINS / 2 else "start"
    top = f"{high:.4g}" + " and above" * bool(scores.max() > high)
    shapes += [
        tag("line", x1=x, x2=x, y1=14, y2=floor, class_="edge"),
        tag("text", f"threshold {threshold:.4g}", x=x, y=10, text_anchor=side, class_="note"),
        tag("text", f"{low:.4g}", x=0, y=floor + 14, class_="note"),
        tag(
            "text",
            "score (heights are square roots of counts)",
            x=WIDTH / 2,
            y=floor + 14,
            class_="note axis",
        ),
        tag("text", top, x=WIDTH, y=floor + 14, text_anchor="end", class_="note"),
    ]
    return svg(shapes, floor + 18, "How the scores are spread")
