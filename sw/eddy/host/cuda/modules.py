"""A program's module files. Each is compiled for a GPU when it is first needed there."""

from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from eddy.base.errors import CompileError
from eddy.compiler.target import Target
from eddy.compiler.units import ModuleFile, link_modules, own_name
from eddy.host.memory import BadPointer
from eddy.runtime.allocator import Allocation
from eddy.runtime.kernel import Kernel
from eddy.runtime.module import Module

from .context import Context
from .errors import Refusal
from .regions import Kind, Region
from .state import State


@dataclass(eq=False)
class Group:
    """Modules that are linked into one. A module is alone in its group unless it is relocatable."""

    units: list["Unit"] = field(default_factory=list)
    loaded: WeakKeyDictionary[Context, Module] = field(default_factory=WeakKeyDictionary)
    references: set[int] = field(default_factory=set)
    """Where the host has its texture and surface references."""


@dataclass(eq=False)
class Unit:
    file: ModuleFile
    group: Group = field(default_factory=Group)
    variables: dict[str, int] = field(default_factory=dict)
    """Where the host has a variable that stands for each."""

    def __post_init__(self) -> None:
        self.number = len(self.group.units)
        self.group.units.append(self)


@dataclass(eq=False)
class Function:
    unit: Unit
    symbol: str
    attributes: dict[int, int] = field(default_factory=dict)
    kernels: WeakKeyDictionary[Context, Kernel] = field(default_factory=WeakKeyDictionary)


@dataclass(frozen=True)
class Variable:
    unit: Unit
    symbol: str


def load(state: State, context: Context, group: Group) -> Module:
    if context not in group.loaded:
        gpu, files = context.gpu, [each.file for each in group.units]
        gaps = state.process.is_sanitized
        try:
            program = link_modules(
                files, Target(gpu.config, gpu.isa), context.window.high_word, gaps
            )
        except CompileError as error:
            cause = f"{files[0].name} does not compile for this GPU:\n{error}"
            raise Refusal("NoKernelImageForDevice", cause) from None
        module = group.loaded[context] = Module(gpu, program)
        shadows = {
            own_name(module.image, symbol, unit.number): host
            for unit in group.units
            for symbol, host in unit.variables.items()
        }
        for variable in program.compiled.variables:
            memory = module.memory_of(variable.symbol)
            if variable.is_managed and variable.symbol in shadows:
                _share(state, context, memory, shadows[variable.symbol])
            elif memory.size:
                start = context.window.start + memory.address
                state.regions.add(Region(start, memory.size, Kind.VARIABLE, gpu.index, memory))
    return group.loaded[context]


def unload(state: State, group: Group) -> None:
    for context, module in list(group.loaded.items()):
        for symbol in module.image.symbols.values():
            if region := state.regions.starting_at(context.window.start + symbol.address):
                state.release(region)
    group.loaded.clear()


def _share(state: State, context: Context, memory: Allocation, host: int) -> None:
    """Host code uses a `__managed__` variable's stand-in, which clang gives no initial value."""
    if not (region := state.regions.starting_at(host)):
        state.memory.write(host, context.gpu.driver.read(memory.address, memory.size))
        region = Region(host, memory.size, Kind.MANAGED_VARIABLE, context.gpu.index, host=host)
        state.regions.add(region)
    state.add_mirror(context, region, memory)


def kernel_of(state: State, context: Context, function: Function, missing: str) -> Kernel:
    """`missing` names the error for one that the module lacks."""
    if context not in function.kernels:
        module = load(state, context, function.unit.group)
        image = module.image
        symbol = image.symbols.get(own_name(image, function.symbol, function.unit.number))
        if not (kernel := symbol and module.kernel_at(symbol.address)):
            raise Refusal(missing)
        function.kernels[context] = kernel
    return function.kernels[context]


def symbol_at(state: State, address: int) -> int:
    """The host's address of a variable or a reference. Up to CUDA 4, its name would do too."""
    if address in state.handles:
        return address
    try:
        name = state.memory.text(address)
    except BadPointer:
        return address
    symbols = name, f"_ZL{len(name)}{name}"  # The second is `static`.
    units = (each for each in state.handles.values() if isinstance(each, Unit))
    found = {each.variables[x] for each in units for x in symbols if x in each.variables}
    return found.pop() if len(found) == 1 else address


def place_of(state: State, context: Context, variable: Variable) -> tuple[int, int]:
    """Its address and its size."""
    image = load(state, context, variable.unit.group).image
    symbol = image.symbols.get(own_name(image, variable.symbol, variable.unit.number))
    if not symbol or not state.regions.starting_at(context.window.start + symbol.address):
        raise Refusal("InvalidSymbol")
    return context.window.start + symbol.address, symbol.size
