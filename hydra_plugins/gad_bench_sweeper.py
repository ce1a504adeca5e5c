"""Hydra's basic sweeper, with gad-bench's plan between the grid and the launcher.

Hydra imports this module into every app on the machine, so it imports gad-bench only once it sweeps.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from hydra._internal.core_plugins import basic_sweeper
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig


@dataclass
class GadBenchSweeperConf:
    _target_: str = "hydra_plugins.gad_bench_sweeper.GadBenchSweeper"
    max_batch_size: int | None = None
    params: dict[str, str] | None = None


ConfigStore.instance().store(group="hydra/sweeper", name="gad_bench", node=GadBenchSweeperConf)


class GadBenchSweeper(basic_sweeper.BasicSweeper):
    def sweep(self, arguments: list[str]) -> None:
        from gad_bench.runner.sweep import run_sweep

        assert self.config is not None and self.hydra_context is not None
        parser = OverridesParser.create(config_loader=self.hydra_context.config_loader)
        (grid,) = self.split_arguments(parser.parse_overrides([*self._parse_config(), *arguments]), None)
        run_sweep(self.config, grid, self._compose, self._launch)

    def _compose(self, overrides: Sequence[str]) -> DictConfig:
        assert self.config is not None and self.hydra_context is not None
        return self.hydra_context.config_loader.load_sweep_config(self.config, list(overrides))

    def _launch(self, jobs: list[list[str]], workers: int) -> None:
        assert self.launcher is not None
        batch_size = 1000  # Slurm's default limit on an array
        if joblib := getattr(self.launcher, "joblib", None):
            batch_size = 200  # it keeps each job's config in memory until the batch ends
            joblib["batch_size"] = 1  # jobs differ a thousandfold in length
            if joblib["n_jobs"] == -1:
                joblib["n_jobs"] = workers
        started = 0
        for batch in self.split_overrides_to_chunks(jobs, self.max_batch_size or batch_size):
            for result in self.launcher.launch(batch, initial_job_idx=started):
                _ = result.return_value  # raises what the job raised, such as a full disk
            started += len(batch)
