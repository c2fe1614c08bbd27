"""`eddy exec`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from . import options

if TYPE_CHECKING:
    from eddy.host.journal import Journal


def execute(
    command: Annotated[
        list[str],
        Argument(metavar="-- PROGRAM [ARGUMENT...]", help="It uses CUDA, OpenCL or Vulkan."),
    ],
    backend: Annotated[
        str | None,
        Option(metavar="NAME", help="rtl, fast, model, or serial:PORT for a board. Else rtl."),
    ] = None,
    config: options.ConfigName = "default",
    settings: options.Settings = None,
    isa: options.Isa = None,
    components: options.Components = None,
    memory: options.Memory = "fixed",
    mem_latency: options.MemLatency = 20,
    check: Annotated[bool, Option("--check", help="Compare the RTL with the model.")] = False,
    sanitize: Annotated[
        bool, Option("--sanitize", help="Find races and stray accesses, on the model.")
    ] = False,
    max_cycles: Annotated[
        int | None,
        Option(metavar="N", parser=options.whole_number, help="Stop a launch that takes longer."),
    ] = None,
    gpus: Annotated[int, Option(metavar="N", help="The devices that the program sees.")] = 1,
    rtl: Annotated[
        list[str] | None,
        Option(
            metavar="LAUNCHES",
            help="Run these on the RTL and the rest on fast: KERNEL, 3, 3-5 or KERNEL@3-5. "
            "May be repeated.",
        ),
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Write each launch's figures, as JSON.")
    ] = None,
) -> None:
    """Run a CUDA, OpenCL or Vulkan program with Eddy as its only GPU."""
    from eddy.base.outputs import Outputs
    from eddy.base.signals import uninterrupted
    from eddy.host.journal import Journal
    from eddy.host.launcher import run_program
    from eddy.host.options import Options
    from eddy.host.selection import Choice
    from eddy.sim.dram import resolve_memory

    dram = resolve_memory(memory)
    backend = backend or ("model" if sanitize else "fast" if rtl else "rtl")
    chosen = options.chosen_config(config, settings, backend)
    on_rtl = tuple(map(Choice.parse, rtl or ()))
    own = options.extensions(isa, components, "rtl" if on_rtl else backend, chosen)
    asked = Options(
        backend, chosen, check, sanitize, mem_latency, max_cycles, gpus, on_rtl, own, dram
    )
    outputs = Outputs([*options.script_files(Path(command[0]), command[1:]), *own.files])
    outputs.reads(options.config_files(config, *chosen.own_parts.values()))
    outputs.reads(options.memory_files(memory))
    if report:
        outputs.named(report)

    journal = Journal(on_rtl, keep=bool(report))
    try:
        status = run_program(command, asked, journal)
    finally:
        if report:
            with uninterrupted():
                outputs.write({report: json.dumps(journal.report(), indent=1).encode() + b"\n"})
    raise typer.Exit(conclude(command[0], status, journal))


def conclude(program: str, status: int, journal: "Journal") -> int:
    """Says what the program could not, and gives the status that a shell would."""
    from eddy.host.launcher import describe_status

    for choice in journal.unused:
        launched = ", ".join(f"{name} ({n:,})" for name, n in journal.launched.items()) or "nothing"
        _tell(f"warning: --rtl {choice.text} picked no launch; the program launched {launched}")
    if status < 0:
        _tell(f"{program} {describe_status(status)}")
        return 128 - status
    if journal.check_failed and not status:
        _tell(f"error: {program} exited with status 0, but a launch failed its check")
        return 1
    return status


def _tell(message: str) -> None:
    print(f"eddy: {message}", file=sys.stderr)
