"""Does what a command line asks: compiles each source, and links."""

import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from eddy.base.errors import CompileError, ToolError
from eddy.compiler import diagnostics
from eddy.compiler.options import Options
from eddy.compiler.source import Source
from eddy.compiler.target import Target
from eddy.compiler.tools import decode, encode, scratch_directory, zig
from eddy.compiler.units import ModuleFile, compile_for_host, link_modules
from eddy.compiler.units.sides import host_compiler
from eddy_arch import Config

from ..context import FIRST_WINDOW
from . import flags
from .command_line import Command
from .toolkit import toolkit

_SUFFIXES = {
    "c": ".o",
    "dc": ".o",
    "dw": ".o",
    "cubin": ".cubin",
    "fatbin": ".fatbin",
    "cuda": ".cu.cpp.ii",
}
"""Of the actions that make one file from each source."""
_OUTPUTS = {"lib": "a.a", "dlink": "a_dlink.o"}


class Failed(Exception):
    """The host's compiler has failed, and has said why."""


def build(command: Command) -> Path | None:
    """Gives the program, if one was linked."""
    sources, action = command.sources, command.action
    if not any(isinstance(each, Path) for each in command.link):
        raise CompileError("no input files; try `eddy cc hello.cu -o hello`")
    if action in ("M", "MM"):
        _write_text(command, "".join(_rule(command, x, Path(f"{x.stem}.o")) for x in sources), None)
        return None
    if action == "E":
        _write_text(command, "".join(_preprocessed(command, each) for each in sources), None)
        return None
    if action in _SUFFIXES:
        if command.output and len(sources) > 1:
            raise CompileError(f"-o names one file, but -{action} makes one for each source")
        for each in sources:
            output = _output(command, each.stem + _SUFFIXES[action])
            _compile(command, each, output)
            if {"MD", "MMD"} & command.values.keys():
                _write_text(command, _rule(command, each, output), output.with_suffix(".d"))
        return None
    output = _output(command, _OUTPUTS.get(action, "a.out"))
    with scratch_directory() as directory:
        objects = {each: directory / f"{n}-{each.stem}.o" for n, each in enumerate(sources)}
        for source, made in objects.items():
            _compile(command, source, made)
        inputs = [objects.get(x, x) if isinstance(x, Path) else x for x in command.link]
        _link(command, inputs, output, directory)
    return output


def _output(command: Command, default: str) -> Path:
    output = command.output or Path(command.values.get("odir", ""), default)
    for each in command.link:
        if isinstance(each, Path) and output.exists() and output.samefile(each):
            raise CompileError(f"the output {output} would replace an input; name another with -o")
    return output


def _target(command: Command) -> Target:
    """A module is compiled again, when it is loaded, for a GPU that needs other code."""
    return Target(Config(), command.isa)


def _run(command: Sequence[str | Path], capture: bool = False) -> str:
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE if capture else None, check=False)
    except OSError as error:
        raise ToolError(f"cannot run {command[0]}: {error}") from None
    if done.returncode:
        raise Failed
    return os.fsdecode(done.stdout or b"")


def _compiler(command: Command) -> Sequence[str]:
    if not (chosen := command.values.get("ccbin")):
        return host_compiler()
    return [str(Path(chosen, "g++")) if Path(chosen).is_dir() else chosen]


# Compiling


def _compile(command: Command, source: Path, output: Path) -> None:
    if command.language(source) == "cu":
        output.write_bytes(_compile_cuda(command, source, output))
    elif command.action in ("cubin", "fatbin", "cuda"):
        raise CompileError(f"-{command.action} takes CUDA, and not {source}")
    else:
        _run([*_host_command(command, source), "-c", "-o", output])


def _host_command(command: Command, source: Path) -> list[str | Path]:
    values, language = command.values, command.language(source)
    chosen = [f"-{name}{values[name]}" for name in ("O", "g") if name in values]
    chosen += [f"-std={values['std']}"] if "std" in values and language != "c" else []
    chosen += ["-isystem", str(toolkit() / "include"), "-D__NVCC__"]
    as_language = "-x", "c" if language == "c" else "c++"
    return [
        *_compiler(command),
        *command.host_flags,
        *chosen,
        *command.handed_on,
        *as_language,
        source,
    ]


def _clang_flags(command: Command, source: Path) -> list[str]:
    """For the host code of a `.cu` file."""
    for each in command.handed_on:
        if each == "-fopenmp":
            if "pragma omp" in source.read_text(errors="replace"):
                print(
                    f"eddy: warning: {source}: OpenMP runs on one thread in a .cu file",
                    file=sys.stderr,
                )
        elif not flags.IDLE_FOR_THE_HOST.fullmatch(each):
            raise CompileError(
                f"cannot use {each} for {source}: it would change what the host code means"
            )
    level = f"-O{min(int(command.values.get('O', 0)), 3)}"
    debug = [
        "-debug-info-kind=constructor",
        "-dwarf-version=4",
        f"-fdebug-compilation-dir={Path.cwd()}",
    ]
    return [level, *["-vectorize-loops"] * (level > "-O1"), *debug * ("g" in command.values)]


def _compile_cuda(command: Command, file: Path, output: Path) -> bytes:
    source, target, options = Source.load(file), _target(command), Options.parse(command.options)
    more_flags = _clang_flags(command, file)
    module = replace(
        ModuleFile.compile(source, target, command.options), relocatable=command.relocatable
    )
    if output.exists() and any(map(output.samefile, source.headers)):
        raise CompileError(f"the output {output} would replace a header; name another with -o")

    def check() -> None:
        if not module.relocatable:
            warnings = link_modules([module], target, FIRST_WINDOW).compiled.warnings
            diagnostics.report(warnings, source, options)

    if command.action in ("cubin", "fatbin"):
        check()
        return module.encode()
    for_host = partial(compile_for_host, source, target, options, module.encode())
    if command.action == "cuda":  # C++ that any compiler makes the object file of.
        check()
        assembly = for_host(more_flags[:1], "-S")  # Its level, and no debug information.
        return b'asm(R"eddy(\n%b\t.text\n)eddy");\n' % assembly
    with ThreadPoolExecutor(1) as pool:
        host = pool.submit(for_host, more_flags)
        check()
        return host.result()


# Text: preprocessed sources, and rules for make


def _preprocessed(command: Command, file: Path) -> str:
    if command.language(file) != "cu":
        return _run([*_host_command(command, file), "-E"], capture=True)
    options = Options.parse(command.options)
    return decode(compile_for_host(Source.load(file), _target(command), options, b"", [], "-E"))


def _rule(command: Command, file: Path, output: Path) -> str:
    goal = command.values.get("MT", str(output))
    if command.language(file) != "cu":
        phony = ["-MP"] * ("MP" in command.values)
        return _run([*_host_command(command, file), "-MM", "-MT", goal, *phony], capture=True)
    ModuleFile.compile(source := Source.load(file), _target(command), [*command.options, "-w"])
    main, *headers = (str(each).replace(" ", r"\ ") for each in (file, *sorted(source.headers)))
    phony_rules = "".join(f"{each}:\n" for each in headers if "MP" in command.values)
    return f"{goal} : {' '.join([main, *headers])}\n{phony_rules}"


def _write_text(command: Command, text: str, beside_object: Path | None) -> None:
    if file := command.values.get("MF") or beside_object or command.output:
        Path(file).write_text(text, encoding="utf-8", errors="surrogateescape")
    else:
        sys.stdout.buffer.write(encode(text))


# Linking


def _link(command: Command, inputs: Sequence[Path | str], output: Path, directory: Path) -> None:
    files = [each.absolute() for each in inputs if isinstance(each, Path)]
    if command.action == "lib":
        output.unlink(missing_ok=True)
        zig(["ar", "rcs", output.absolute(), *files], directory)
    elif command.action == "dlink":  # Modules are linked when they are loaded, so this has nothing.
        _run([*_compiler(command), "-x", "c", "-c", os.devnull, "-o", output])
    else:
        shared = ["-shared"] * (command.action == "shared")
        libraries = [f"{toolkit()}/lib64/libcudart.a", "-lstdc++", "-lm", "-lpthread"]
        _run([*_compiler(command), *shared, *command.handed_on, *inputs, *libraries, "-o", output])
        _check_device_link(command, output)


def _check_device_link(command: Command, program: Path) -> None:
    """So that a device function with no definition is an error now, and not at the first launch."""
    together = [each for each in ModuleFile.all_in(program.read_bytes()) if each.relocatable]
    try:
        if together:
            link_modules(together, _target(command), FIRST_WINDOW)
    except CompileError:
        program.unlink()
        raise
