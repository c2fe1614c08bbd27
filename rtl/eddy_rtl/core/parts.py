"""The blocks that a core is made of."""

from amaranth import Value

from eddy_arch import Config
from eddy_arch.isa import InstructionSet

from ..components import Components
from ..execute.divider import Divider
from ..execute.math_pipe import MathPipe
from ..execute.resolve import Resolve
from ..execute.stage import Execute
from . import schedulers
from .barriers import Barriers
from .commit import Commit
from .counters import Counters
from .decode import Decode
from .fetch import Fetch
from .issue import Issue
from .launcher import Launcher
from .matrix_link import MatrixLink
from .operands import Operands
from .reconvergence import Reconvergence
from .scoreboard import Scoreboard


class Parts:
    """In the order of the pipeline. Each becomes a submodule of the core, under its name here."""

    def __init__(self, config: Config, isa: InstructionSet, components: Components) -> None:
        self.launcher = Launcher(config)
        self.fetch = Fetch(config, isa)
        self.decode = Decode(config, isa)
        self.scoreboard = Scoreboard(config)
        self.issue = Issue(config, schedulers.build(config, components))
        self.operands = Operands(config)
        self.execute = Execute(config, components)
        self.resolve = Resolve(config)
        self.math = MathPipe(config)
        self.divider = Divider(config)
        self.matrix = MatrixLink(config, components.array)
        self.commit = Commit(config, slow_units=3)
        self.reconvergence = Reconvergence(config)
        self.barriers = Barriers(config)
        self.counters = Counters(config)

    @property
    def running_warps(self) -> Value:
        return self.barriers.live & ~self.barriers.parked & ~self.matrix.parked
