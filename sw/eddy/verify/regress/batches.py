"""Divides seeds, configurations and drivers into jobs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from eddy.base.errors import ConfigError
from eddy.base.jobs import Bundle, Job
from eddy.runtime.configuration import resolve
from eddy.verify.hardware import DRIVERS, Hardware, load_components
from eddy_arch import Config
from eddy_arch.config import SCHEDULERS

from .pairwise import MATRIX

SEEDS_PER_JOB = 50
COCOTB_EVERY = 25
"""cocotb is slow, so it repeats only the seeds that are multiples of this."""
MAX_SEEDS = 1_000_000


@dataclass(frozen=True)
class Batch:
    name: str
    hardware: Hardware
    seeds: list[int]

    @property
    def job(self) -> Job:
        hardware, config = self.hardware, asdict(self.hardware.config)
        arguments = {
            "config": config | {"scheduler": _on_a_worker(config["scheduler"])},
            "components": {part: _on_a_worker(c) for part, c in hardware.components.items()},
            "driver": hardware.driver,
            "seeds": self.seeds,
        }
        return Job(self.name, "eddy.verify.regress.job:run_programs", arguments)


def _on_a_worker(reference: str) -> str:
    return Path(reference).name


def configurations(names: Sequence[str], settings: Sequence[str]) -> dict[str, Config]:
    """By name. `pairwise` stands for the whole matrix, and `pairwise-03` for one of it."""
    found = {}
    for name in names:
        if not name.startswith("pairwise") or Path(name).suffix:
            found[name] = resolve(name, settings)
            continue
        if name not in ("pairwise", *MATRIX):
            raise ConfigError(
                f"there is no {name}: choose pairwise, or {min(MATRIX)} to {max(MATRIX)}"
            )
        found |= {n: resolve(c, settings) for n, c in MATRIX.items() if name in ("pairwise", n)}
    return found


def divide(
    configs: dict[str, Config],
    components: dict[str, str],
    seeds: range,
    patterns: Sequence[str] = (),
) -> list[Batch]:
    """Seeds vary slowest, so that a time budget is spread over the configurations.

    Jobs end at multiples of their size, so a longer range of seeds resumes a shorter one.
    """
    if len(seeds) * len(configs) > MAX_SEEDS:
        raise ConfigError(f"seeds times configurations may be at most {MAX_SEEDS:,}: split the run")
    batches: list[Batch] = []
    for start in range(seeds.start - seeds.start % SEEDS_PER_JOB, seeds.stop, SEEDS_PER_JOB):
        part = range(max(start, seeds.start), min(start + SEEDS_PER_JOB, seeds.stop))
        for driver in DRIVERS:
            chosen = [seed for seed in part if driver == "native" or seed % COCOTB_EVERY == 0]
            for label, config in configs.items() if chosen else ():
                name = f"{driver}/{label}/{part[0]}-{part[-1]}"
                batches.append(Batch(name, Hardware(config, components, driver), chosen))
    wanted = [b for b in batches if any(fnmatchcase(b.name, f"*{p}*") for p in patterns or [""])]
    if not wanted:
        raise ConfigError(
            f"no job's name matches {list(patterns)}: they are like {batches[0].name}"
        )
    return wanted


def bundle(configs: dict[str, Config], components: dict[str, str], files: Sequence[Path]) -> Bundle:
    """Loads the user's classes here first, so that a mistake is not found once for each job."""
    schedulers = {config.scheduler for config in configs.values()} - set(SCHEDULERS)
    for references in (components, *({"scheduler": each} for each in schedulers)):
        load_components(references)
    sources = [each.rpartition(":")[0] for each in (*components.values(), *schedulers)]
    return Bundle.of([*sources, *files])
