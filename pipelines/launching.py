"""Hand a sweep's jobs to whichever Hydra launcher is configured."""

import copy
import os
from dataclasses import dataclass
from functools import partial
from typing import Any

import hydra
from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, setup_globals
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf, open_dict

from trafficlab.sweep.conductor import Batch
from trafficlab.sweep.jobs import SweepFolder


class _Numbered:
    """Stands in for Hydra's config loader. Composing each job again would cost more than a short episode."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        config = copy.deepcopy(master_config)
        config.job = int(sweep_overrides[0].removeprefix("job="))
        return config


def _job(folder: SweepFolder, config: DictConfig) -> None:
    folder.run_job(config.job)


@dataclass
class HydraLaunch:
    config: DictConfig
    """The sweep's own config, from which only the `hydra` part is kept."""

    def __call__(self, folder: SweepFolder, batches: list[Batch]) -> None:
        from joblib import cpu_count, effective_n_jobs

        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        hydra.version.setbase("1.3")
        setup_globals()
        results: list[JobReturn] = []
        for batch in batches:
            config = self._config(folder)
            settings = config.hydra.launcher
            kind = settings._target_.rpartition(".")[2]
            at_once = min(batch.at_once or cpu_count(), len(batch.numbers))
            size = len(batch.numbers)
            if kind == "JoblibLauncher":
                asked = settings.n_jobs
                settings.n_jobs = (
                    at_once if asked == -1 else min(effective_n_jobs(asked), batch.at_once or size, size)
                )
                # Jobs are long and unequal, so handing them out in bundles would leave a core idle.
                settings.batch_size = "1"
            elif kind == "SlurmLauncher":
                settings.array_parallelism = min(settings.array_parallelism, batch.at_once or size)
                size = 1000  # Slurm's usual limit on an array.
            elif batch.at_once or kind == "LocalLauncher":  # These start all that they are given.
                size = at_once
            if kind == "RayLauncher" and not (settings.ray.init.get("address") or os.getenv("RAY_ADDRESS")):
                # A cluster that we start ourselves has no need to listen beyond loopback.
                os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
                with open_dict(settings):
                    settings.ray.init.address = "local"
                    settings.ray.init.setdefault("include_dashboard", False)
            loader: Any = _Numbered()
            launcher = Plugins.instance().instantiate_launcher(
                hydra_context=HydraContext(loader, Callbacks(config)),
                task_function=partial(_job, folder),
                config=config,
            )
            for first in range(0, len(batch.numbers), size):
                if not folder.stopped():
                    jobs = [[f"job={number}"] for number in batch.numbers[first : first + size]]
                    results += launcher.launch(jobs, initial_job_idx=len(results))
        for result in results:
            _ = result.return_value  # Raises what the job raised.

    def _config(self, folder: SweepFolder) -> DictConfig:
        whole = copy.deepcopy(self.config)
        whole.hydra.sweep.dir = str(folder.path).replace("${", "\\${")
        whole.hydra.sweep.subdir = "."
        OmegaConf.resolve(whole.hydra.launcher)
        config = OmegaConf.masked_copy(whole, "hydra")
        with open_dict(config):
            config.job = -1
        return config
