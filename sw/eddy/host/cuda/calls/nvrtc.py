"""NVRTC: compiling while the program runs."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path

from eddy.base.errors import CompileError
from eddy.base.text import plain
from eddy.compiler.ir import Global, parse
from eddy.compiler.options import Options
from eddy.compiler.units import ModuleFile, link_modules

from ..context import FIRST_WINDOW
from ..declarations import ENUMS, NUMBERS
from ..state import State
from ..table import call

_NAMES = {code: name for name, code in ENUMS["nvrtcResult"].items()}
_FOLDER = Path("/nvrtc")
"""Where the source and its headers are taken to lie."""
_NAME = "__eddy_name_{}"
_ALL_ON_THE_DEVICE = ("-default-device", "--device-as-default-execution-space")


@dataclass(eq=False)
class _Program:
    name: str
    source: str
    headers: dict[str, str]
    expressions: dict[str, str] = field(default_factory=dict)
    """Each with its symbol, once the program is compiled."""
    log: str = ""
    image: bytes = b""


def _error(name: str) -> int:
    return NUMBERS[f"NVRTC_ERROR_{name}"]


def _texts(state: State, pointer: int, count: int) -> list[str]:
    return [state.memory.text(x) for x in state.memory.unpack(f"{max(count, 0)}Q", pointer)]


@call("nvrtcGetErrorString")
def error_name(state: State, code: int) -> int:
    return state.memory.constant(_NAMES.get(code, "NVRTC_ERROR unknown"))


@call("nvrtcVersion")
def version(state: State, major: int, minor: int) -> None:
    for result, value in zip(
        (major, minor), divmod(NUMBERS["CUDA_VERSION"] // 10, 100), strict=True
    ):
        state.memory.pack("i", result, value)


@call("nvrtcCreateProgram")
def create(
    state: State, result: int, source: int, name: int, count: int, texts: int, names: int
) -> None:
    headers = dict(zip(_texts(state, names, count), _texts(state, texts, count), strict=True))
    called = state.memory.text(name) if name else ""
    state.create(result, _Program(called or "default_program", state.memory.text(source), headers))


@call("nvrtcDestroyProgram")
def destroy(state: State, pointer: int) -> None:
    [handle] = state.memory.unpack("Q", pointer)
    state.find(_Program, handle)
    del state.handles[handle]
    state.memory.pack("Q", pointer, 0)


@call("nvrtcAddNameExpression")
def add_expression(state: State, handle: int, expression: int) -> int:
    if (program := state.find(_Program, handle)).image:
        return _error("NO_NAME_EXPRESSIONS_AFTER_COMPILATION")
    program.expressions[state.memory.text(expression)] = ""
    return 0


@call("nvrtcCompileProgram")
def compile_program(state: State, handle: int, count: int, options: int) -> int:
    program, given = state.find(_Program, handle), _texts(state, options, count)
    try:
        words = [each for each in given if each not in _ALL_ON_THE_DEVICE]
        words = Options.spelt_out(words, state.process.directory)
        Options.parse(words)
    except CompileError as error:
        program.log = f"{error}\n"
        return _error("INVALID_OPTION")
    files = _files(program, all_on_the_device=any(each in _ALL_ON_THE_DEVICE for each in given))
    module = ModuleFile(program.name, files, [f"-I{_FOLDER}", *words])
    target = state.process.target
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            module = module.translated(target, warn=True)
        link_modules([module], target, FIRST_WINDOW)
    except CompileError as error:
        program.log = f"{error}\n"
        return _error("COMPILATION")
    program.log = "".join(f"warning: {each.message}\n" for each in caught)
    variables = parse(module.ir).variables if program.expressions else {}
    for number, expression in enumerate(program.expressions):
        value = variables[_NAME.format(number)].initializer
        program.expressions[expression] = value.name if isinstance(value, Global) else ""
    program.image = module.encode()
    return 0


def _files(program: _Program, all_on_the_device: bool) -> dict[str, str]:
    """A variable for each expression makes clang instantiate it, and say what it is called."""
    lines = [plain(program.source), '#line 1 "<name expression>"']
    if all_on_the_device:
        lines[0] = f'_Pragma("clang force_cuda_host_device begin")\n#line 1\n{lines[0]}'
        lines.append('_Pragma("clang force_cuda_host_device end")')
    for number, expression in enumerate(program.expressions):
        lines.append(f'extern "C" {{ __device__ auto* {_NAME.format(number)} = {expression}; }}')
    headers = {str(_FOLDER / name): plain(text) for name, text in program.headers.items()}
    return {str(_FOLDER / "<source>"): "\n".join(lines), **headers}


@call("nvrtcGetLoweredName")
def lowered_name(state: State, handle: int, expression: int, result: int) -> int:
    if not (program := state.find(_Program, handle)).image:
        return _error("NO_LOWERED_NAMES_BEFORE_COMPILATION")
    if not (symbol := program.expressions.get(state.memory.text(expression))):
        return _error("NAME_EXPRESSION_NOT_VALID")
    state.memory.pack("Q", result, state.memory.constant(symbol))
    return 0


def _log(state: State, handle: int) -> bytes:
    return state.find(_Program, handle).log.encode(errors="surrogateescape") + b"\0"


@call("nvrtcGetProgramLogSize")
def log_size(state: State, handle: int, result: int) -> None:
    state.memory.pack("Q", result, len(_log(state, handle)))


@call("nvrtcGetProgramLog")
def get_log(state: State, handle: int, result: int) -> None:
    state.memory.write(result, _log(state, handle))


@call("nvrtcGetPTXSize", "nvrtcGetCUBINSize")
def image_size(state: State, handle: int, result: int) -> None:
    state.memory.pack("Q", result, len(state.find(_Program, handle).image))


@call("nvrtcGetPTX", "nvrtcGetCUBIN")
def get_image(state: State, handle: int, result: int) -> None:
    state.memory.write(result, state.find(_Program, handle).image)
