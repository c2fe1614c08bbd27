"""Building, compiling and linking. What the compiler says goes to the program's log."""

import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from eddy.base.errors import CompileError, CompileWarning
from eddy.base.text import plain
from eddy.compiler.driver import explaining
from eddy.compiler.opencl import units
from eddy.compiler.options import Options
from eddy.compiler.source import TEXT_NAME, Source
from eddy.compiler.tools import encode, scratch_directory

from .codes import Code, Refusal, require
from .contexts import Context
from .entry import Unfinished, entry
from .executable import Executable
from .programs import BinaryType, BuildStatus, Program, devices_among
from .session import Session

_DEVICES_AND_OPTIONS = "cl_uint count, void* devices, char* options"
_NOTIFY = "void* notify, void* data"
_LIBRARY_OPTIONS = {"-create-library", "-enable-link-options"}
_LINK_OPTIONS = {
    *("-cl-denorms-are-zero", "-cl-no-signed-zeros", "-cl-no-signed-zeroes"),
    *("-cl-unsafe-math-optimizations", "-cl-finite-math-only", "-cl-fast-relaxed-math"),
}
"""Each only permits less accuracy."""


class _Notify(NamedTuple):
    function: int
    data: int


@contextmanager
def _building(
    session: Session, program: Program, options: int, notify: _Notify, failure: Code
) -> Iterator[None]:
    """Keeps the options, the log and the status of what is done inside."""
    require(notify.function or not notify.data)
    require(not program.kernels, Code.INVALID_OPERATION)
    program.options = session.memory.text(options) if options else ""
    program.status, program.executable, errors = BuildStatus.ERROR, None, []
    with warnings.catch_warnings(record=True, action="always", category=CompileWarning) as caught:
        try:
            yield
            program.status = BuildStatus.SUCCESS
        except CompileError as error:
            errors.append(str(error))
            raise Refusal(failure) from None
        except Refusal as refusal:
            errors.append(f"error: {refusal}")
            raise
        finally:
            lines = (*(f"warning: {each.message}" for each in caught or ()), *errors)
            program.log = "".join(f"{line}\n" for line in lines)
            if notify.function:
                session.process.later(notify.function, program.handle, notify.data)


def _options(session: Session, given: str, code: Code) -> Options:
    """A directory of `-I` is counted from the program's own."""
    try:
        words, here = shlex.split(given), session.process.directory
        for at, word in enumerate(words):
            if at and words[at - 1] == "-I":
                words[at] = str(here / word)
            elif word.startswith("-I") and word != "-I":
                words[at] = f"-I{here / word[2:]}"
        return Options.parse(words)
    except (CompileError, ValueError) as error:
        raise Refusal(code, str(error)) from None


def _compile(
    session: Session, program: Program, options: Options, headers: Mapping[str, str]
) -> None:
    program.units, program.binary_type = (), BinaryType.NONE
    source = Source(TEXT_NAME, plain(program.source or ""), session.process.directory)
    with scratch_directory() as folder, explaining(source):
        for name, contents in headers.items():
            _write_header(folder, name, contents)
        first = (f"-I{folder}",) if headers else ()
        options = replace(options, preprocessor=(*first, *options.preprocessor))
        program.units = (units.compile_unit(source, program.target, options),)
    program.binary_type = BinaryType.COMPILED_OBJECT


def _write_header(folder: Path, name: str, contents: str) -> None:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise CompileError(f"the name of a header must be relative, with no `..`, not {name!r}")
    try:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(encode(contents))
    except OSError as error:
        raise CompileError(f"cannot keep the header {name!r}: {error.strerror}") from None


def _link(session: Session, program: Program, sources: Sequence[units.Unit]) -> None:
    if program.source is not None:
        program.units, program.binary_type = (), BinaryType.NONE
    program.executable = Executable(sources, program.target, session.process.is_sanitized)
    program.units, program.binary_type = sources, BinaryType.EXECUTABLE


@entry(f"cl_int clBuildProgram(cl_program program, {_DEVICES_AND_OPTIONS}, {_NOTIFY})")
def build(
    session: Session, program: Program, count: int, devices: int, options: int, notify: _Notify
) -> None:
    devices_among(session, program.devices, count, devices)
    require(program.source is not None or program.units, Code.INVALID_OPERATION)
    with _building(session, program, options, notify, Code.BUILD_PROGRAM_FAILURE):
        parsed = _options(session, program.options, Code.INVALID_BUILD_OPTIONS)
        if program.source is not None:
            _compile(session, program, parsed, {})
        with (
            warnings.catch_warnings(action="ignore")
            if parsed.warnings == "ignore"
            else nullcontext()
        ):
            _link(session, program, program.units)


@entry(
    f"cl_int clCompileProgram(cl_program program, {_DEVICES_AND_OPTIONS}, cl_uint header_count, "
    f"void* headers, char** names, {_NOTIFY})"
)
def compile_program(
    session: Session,
    program: Program,
    count: int,
    devices: int,
    options: int,
    header_count: int,
    headers: int,
    names: int,
    notify: _Notify,
) -> None:
    devices_among(session, program.devices, count, devices)
    require(bool(header_count) == bool(names))
    texts = [each.source or "" for each in session.listed(headers, header_count, Program)]
    named = [*zip(map(session.memory.text, session.words(names, header_count)), texts, strict=True)]
    require(program.source is not None, Code.INVALID_OPERATION)
    with _building(session, program, options, notify, Code.COMPILE_PROGRAM_FAILURE):
        parsed = _options(session, program.options, Code.INVALID_COMPILER_OPTIONS)
        _compile(session, program, parsed, dict(reversed(named)))  # The first of a name counts.


@entry(
    f"cl_program clLinkProgram(cl_context context, {_DEVICES_AND_OPTIONS}, cl_uint input_count, "
    f"void* inputs, {_NOTIFY}, cl_int* errcode)"
)
def link_program(
    session: Session,
    context: Context,
    count: int,
    device_list: int,
    options: int,
    input_count: int,
    input_list: int,
    notify: _Notify,
) -> Program:
    devices = devices_among(session, context.devices, count, device_list)
    require(input_count and (notify.function or not notify.data))
    inputs = session.listed(input_list, input_count, Program)
    words = set(session.memory.text(options).split()) if options else set()
    makes_library = "-create-library" in words
    allowed = _LINK_OPTIONS | _LIBRARY_OPTIONS if makes_library else _LINK_OPTIONS
    unknown = " ".join(sorted(words - allowed))
    require(not unknown, Code.INVALID_LINKER_OPTIONS, f"the linker does not take {unknown}")
    linkable = BinaryType.COMPILED_OBJECT, BinaryType.LIBRARY
    require(all(each.binary_type in linkable for each in inputs), Code.INVALID_OPERATION)

    program = Program(session, context, devices, None)
    sources = tuple(unit for each in inputs for unit in each.units)
    try:
        with _building(session, program, options, notify, Code.LINK_PROGRAM_FAILURE):
            if makes_library:
                program.units, program.binary_type = sources, BinaryType.LIBRARY
            else:
                _link(session, program, sources)
    except Refusal as refusal:
        raise Unfinished(refusal.code, program.handle) from None
    return program
