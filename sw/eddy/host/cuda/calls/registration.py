"""The calls that clang puts before `main`, to hand over each `.cu` file's module."""

from eddy.compiler.units import ModuleFile, NoModule
from eddy.host.table import Fatal

from ..errors import Refusal
from ..modules import Function, Group, Unit, Variable, load
from ..references import Reference
from ..state import State
from ..table import API

_RELOCATABLE = 0
"""The handle of the group that relocatable modules join."""


@API.call("void* __cudaRegisterFatBinary(void* wrapper)")
def register_module(state: State, wrapper: int) -> int:
    _magic, _version, data = state.memory.unpack("iiQ", wrapper)
    try:
        file = ModuleFile.decode(state.memory.text(data).encode(errors="surrogateescape"))
    except NoModule as error:
        raise Fatal(f"cannot load this program's kernels: {error}") from None
    group = state.handles.setdefault(_RELOCATABLE, Group()) if file.relocatable else Group()
    assert isinstance(group, Group)
    return state.handle_of(Unit(file, group))


@API.call(
    "void __cudaRegisterFunction(void* module, void* stub, char* symbol, char* name, int limit,"
    " void* thread, void* block, void* block_sides, void* grid_sides, int* lanes)"
)
def register_kernel(state: State, module: int, stub: int, symbol: int, *unused: int) -> None:
    state.handles[stub] = Function(state.find(Unit, module), state.memory.text(symbol))


@API.call(
    "void __cudaRegisterVar(void* module, char* host, char* symbol, char* name, int is_extern,"
    " size_t bytes, int is_constant, int is_global)"
)
def register_variable(state: State, module: int, host: int, symbol: int, *unused: int) -> None:
    unit, name = state.find(Unit, module), state.memory.text(symbol)
    unit.variables[name] = host
    state.handles[host] = Variable(unit, name)


def _references(kind: str, more: str) -> None:
    @API.call(
        f"void __cudaRegister{kind.title()}(void* module, void* host, char* symbol, char* name,"
        f" int shape, {more}int is_extern)"
    )
    def register(state: State, module: int, host: int, symbol: int, *unused: int) -> None:
        unit, name = state.find(Unit, module), state.memory.text(symbol)
        unit.variables[name] = host
        unit.group.references.add(host)
        state.handles[host] = Reference(Variable(unit, name), f"{kind}Reference", host)


_references("texture", "int normalised, ")
_references("surface", "")


@API.call("void __cudaRegisterFatBinaryEnd(void* module)")
def end_module(state: State, module: int) -> None:
    if not (unit := state.find(Unit, module)).file.relocatable:
        _load_if_managed(state, unit.group)


@API.call("void __eddyModulesAreRegistered(void)")
def end_program(state: State) -> None:
    if isinstance(group := state.handles.pop(_RELOCATABLE, None), Group):
        _load_if_managed(state, group)


def _load_if_managed(state: State, group: Group) -> None:
    """Host code may read a `__managed__` variable before it makes any call."""
    if any(each.file.managed for each in group.units):
        try:
            load(state, state.context(), group)
        except (Refusal, MemoryError) as error:
            raise Fatal(str(error)) from None
