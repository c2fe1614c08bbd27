"""The blocks that a core is made of."""

from amaranth import Value

from eddy_arch import Config
from eddy_arch.isa import InstructionSet

from ..components import Components
from ..execute.alu_pipe import AluPipe
from ..execute.first_fault import FirstFaults
from ..execute.float_csrs import FloatCsrs
from ..execute.fpu_pipe import FpuPipe
from ..execute.load_store_pipe import LoadStorePipe
from ..execute.resolve import Resolve
from . import schedulers
from .barriers import Barriers
from .commit import Commit
from .counters import Counters
from .decode import Decode
from .fetch import Fetch
from .issue import Issue
from .launcher import Launcher
from .launches import Launches
from .matrix_link import MatrixLink
from .operands import Operands
from .planner import Planner
from .reconvergence import Reconvergence
from .resources import Resources
from .scoreboard import Scoreboard
from .steering import Steering
from .units import units_of


class Parts:
    """In the order of the pipeline. Each becomes a submodule of the core, under its name here."""

    def __init__(self, config: Config, isa: InstructionSet, components: Components) -> None:
        units = units_of(config, components)
        self.launcher = Launcher(config)
        self.launches = Launches(config)
        self.fetch = Fetch(config, isa)
        self.decode = Decode(config, isa, units)
        self.planner = Planner(config)
        self.scoreboard = Scoreboard(config)
        self.resources = Resources(config, units)
        self.issue = Issue(config, schedulers.build(config, components), len(self.resources.room))
        self.operands = Operands(config)
        self.alu = AluPipe(config, components)
        self.resolve = Resolve(config)
        self.fpu = FpuPipe(config, units)
        self.float_csrs = FloatCsrs(config)
        self.load_store = LoadStorePipe(config)
        self.matrix = MatrixLink(config, components.array)
        self.first_fault = FirstFaults(config)
        self.commit = Commit(config)
        self.steering = Steering(config)
        self.reconvergence = Reconvergence(config)
        self.barriers = Barriers(config)
        self.counters = Counters(config)

    @property
    def running_warps(self) -> Value:
        return self.barriers.live & ~self.barriers.parked & ~self.matrix.parked
