"""Logs in the layout of the Tianchi contest, of any size."""

import numpy as np
import polars as pl

API_NAMES = [f"{('Nt', 'Reg', 'Ldr')[n % 3]}{'QueryInformation'[: 4 + n % 13]}{n}" for n in range(311)]
CLASS_SHARES = np.array([111_545, 287, 744, 598, 53, 3_397]) / 116_624


def log_rows(rng, first_file, files, mean_calls=3500, class_shares=CLASS_SHARES):
    """Files of one to six threads, listed thread by thread. Indices have gaps and repeats."""
    lengths = 1 + rng.exponential(mean_calls, files).astype(int)
    owners, labels = np.repeat(np.arange(files), lengths), rng.choice(6, files, p=class_shares)
    count = len(owners)
    indices = np.cumsum(rng.choice([0, 1, 2], count, p=[0.2, 0.7, 0.1]))
    indices -= indices[np.cumsum(lengths) - lengths][owners]
    threads = rng.integers(rng.integers(1, 7, files)[owners])
    apis = np.where(rng.random(count) < 0.1, 300 + labels[owners], rng.geometric(0.03, count) % 311)
    rows = {
        "file_id": first_file + owners,
        "label": labels[owners],
        "api": pl.Series(API_NAMES).gather(apis),
        "tid": 2000 + 4 * (owners * 7 % 500 + threads),
        "return_value": rng.choice([0, 0, 0, 1, 65536, -1073741772], count),
        "index": indices,
    }
    return pl.DataFrame(rows).sort("file_id", "tid", maintain_order=True)


def write_log(path, rows, shuffled=False):
    """Exactly `rows` rows. Two million are drawn, and repeat under new file ids."""
    block = log_rows(np.random.default_rng(0), 0, 600).head(2_000_000)
    with path.open("wb") as file:
        for number, start in enumerate(range(0, rows, len(block))):
            part = block.head(rows - start).with_columns(pl.col("file_id") + 600 * number)
            part.sample(fraction=1, shuffle=shuffled, seed=0).write_csv(file, include_header=not start)
