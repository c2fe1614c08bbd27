"""What each layer of a plan cost on the RTL."""

from dataclasses import dataclass, field

from eddy.ops.launches import Launch
from eddy.runtime import Run
from eddy_arch import Config


@dataclass
class Cost:
    """`multiply_adds` are the useful ones on the matrix unit, and `bytes` crossed the bus."""

    peak: int = field(repr=False)
    cycles: int = 0
    multiply_adds: int = 0
    bytes: int = 0
    kernels: list[str] = field(default_factory=list)
    paired: int = field(default=0, repr=False)
    """Of the multiply-adds, those of which a cell makes two in a cycle."""

    @property
    def utilisation(self) -> float:
        """The share of what the matrix units could have done in its cycles, with no zeros."""
        cell_cycles = self.multiply_adds - self.paired / 2
        return cell_cycles / (self.peak * self.cycles) if self.multiply_adds else 0.0


class Costs:
    """`layers` has a `Cost` for each name, in the order of running. `str` gives a table."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.total = Cost(config.cores * config.matrix_dim**2)
        self.layers: dict[str, Cost] = {}

    def add(self, layer: str, launch: Launch, run: Run) -> None:
        beats = sum(run.counters.get(name, 0) for name in ("bus_reads", "bus_writes"))
        for cost in (self.total, self.layers.setdefault(layer, Cost(self.total.peak))):
            cost.cycles += run.cycles or 0
            cost.multiply_adds += launch.multiply_adds
            cost.paired += launch.multiply_adds * (launch.integer and self._config.has_int8_pairs)
            cost.bytes += beats * self._config.bus_bytes
            cost.kernels.append(launch.name)

    def __str__(self) -> str:
        width = max(map(len, ["layer", *self.layers]))
        lines = [f"{'layer':{width}}  {'cycles':>12}  {'array':>6}  {'bytes':>13}  kernels"]
        for name, cost in [*self.layers.items(), ("total", self.total)]:
            kernels = str(len(cost.kernels)) if cost is self.total else ", ".join(cost.kernels)
            figures = f"{cost.cycles:12,}  {cost.utilisation:6.1%}  {cost.bytes:13,}"
            lines.append(f"{name:{width}}  {figures}  {kernels}")
        return "\n".join(lines)
