"""`eddy fpga`."""

import io
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

from eddy import Error

from . import options
from .output import describe, print_json, print_table

if TYPE_CHECKING:
    from eddy.sim.board import BoardSimulator
    from eddy_fpga import Board

fpga = Typer(no_args_is_help=True, help="Put the GPU on an FPGA board, or simulate one.")

BoardName = Annotated[
    str, Option("--board", metavar="NAME|FILE.py", help="See `eddy fpga boards`.")
]
BoardConfig = Annotated[
    str | None,
    Option("--config", metavar="NAME|FILE", help="Else the board's.", rich_help_panel="Device"),
]
Video = Annotated[
    bool | None,
    Option("--video/--no-video", help="DVI out. Else only for a GPU with a rasteriser."),
]


def _adjusted(board: "Board", preset: str | None, **options: Any) -> "Board":
    """With the clock that it has for that preset, and with those of the options that were given."""
    given = {name: value for name, value in options.items() if value is not None}
    clock_mhz = board.other_presets.get(preset or "", board.clock_mhz)
    return replace(board, **{"clock_mhz": clock_mhz, **given})


def _folder(board: "Board") -> Path:
    return Path("build", board.name)


@contextmanager
def _status() -> Iterator[Callable[[str], None]]:
    """Shows the latest message on standard error, if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    console, hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(*columns, console=console, transient=True, disable=hidden) as display:
        task = display.add_task("")
        yield lambda message: display.update(task, description=message)


@fpga.command()
def boards(as_json: options.Json = False) -> None:
    """List the boards that Eddy knows."""
    from eddy_fpga.boards import known

    rows: list[dict[str, Any]] = [
        {
            "name": board.name,
            "description": board.description,
            "device": board.fpga.device,
            "preset": board.preset,
            "other_presets": dict(board.other_presets),
            "sdram_mib": board.sdram.size >> 20 if board.sdram else 0,
            "block_ram_kib": 0 if board.sdram else board.block_ram_kib,
            "clock_mhz": board.clock_mhz,
            "baud": board.baud,
        }
        for board in known().values()
    ]
    if as_json:
        print_json({"boards": rows})
        return
    for row in rows:
        mib, kib = row.pop("sdram_mib"), row.pop("block_ram_kib")
        row["memory"] = f"{mib} MiB SDRAM" if mib else f"{kib} KiB block RAM"
        row["preset"] = "\n".join([row["preset"], *row["other_presets"]])
        row["clock_mhz"] = "\n".join(map(str, [row["clock_mhz"], *row["other_presets"].values()]))
    keys = "name", "description", "device", "preset", "memory", "clock_mhz"
    columns = "Name", "Board", "FPGA", "Preset", "Memory", ">MHz"
    print_table(columns, ([str(row[key]) for key in keys] for row in rows))


@fpga.command()
def build(
    board_name: BoardName,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="Else build/BOARD.")
    ] = None,
    clock: Annotated[float | None, Option(metavar="MHZ", help="Else the board's.")] = None,
    baud: Annotated[int | None, Option(metavar="N", help="Else the board's.")] = None,
    seed: Annotated[int, Option(min=0, max=2**31 - 1, metavar="N", help="Of the placer.")] = 1,
    synthesis_only: Annotated[
        bool, Option("--synth-only", help="Report the area, and do not place and route.")
    ] = False,
    video: Video = None,
    config: BoardConfig = None,
    settings: options.Settings = None,
    isa: options.Isa = None,
    components: options.Components = None,
    as_json: options.Json = False,
) -> None:
    """Write a bitstream and a report, or a project for Vivado or Quartus."""
    from eddy.base.ledger import Ledger
    from eddy.base.outputs import Outputs
    from eddy.base.reads import files_read
    from eddy_fpga.boards import find
    from eddy_fpga.families.family import VendorFamily
    from eddy_fpga.flow.build import PROJECT_SCRIPT, check, files, is_of_a_build
    from eddy_fpga.flow.build import build as run_flow
    from eddy_fpga.link.protocol import BAUD

    with files_read() as inputs:
        board = find(board_name)
        chosen = options.chosen_config(config or board.config, settings)
        own = options.extensions(isa, components, config=chosen)
    inputs.update(options.config_files(None, *chosen.own_parts.values()))
    board = _adjusted(board, config, clock_mhz=clock, baud=baud, video=video)
    check(board, chosen, route=not synthesis_only)
    folder = output or _folder(board)
    with Ledger(Outputs(inputs), folder, files(board), is_of_a_build).writing(), _status() as show:
        report = run_flow(
            board,
            chosen,
            folder,
            seed=seed,
            route=not synthesis_only,
            progress=show,
            **own.arguments,
        )
    if as_json:
        print_json(report.as_json())
        return
    print(f"Eddy, {describe(chosen)}, for {board.name}\n")
    print(report.as_text(depth=3))
    print(f"Report: {folder / 'report.txt'}")
    if report.bitstream:
        print(f"Bitstream: {folder / report.bitstream.name}")
    if isinstance(board.fpga, VendorFamily):
        tool = board.fpga.tool
        print(f"Project: {folder}. With {tool} on PATH, run `sh {PROJECT_SCRIPT}` there.")
        print(f"The area is Yosys's estimate. Eddy's projects have never been run in {tool}.")
    if board.baud != BAUD:
        print(f"The board will be serial:PORT@{board.baud}")


@fpga.command()
def program(
    board_name: BoardName,
    bitstream: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Else the one in build/BOARD.")
    ] = None,
    flash: Annotated[bool, Option("--flash", help="Keep it when the power is off.")] = False,
) -> None:
    """Load a bitstream with openFPGALoader."""
    from eddy.board.loader import load
    from eddy_fpga.boards import find

    board = find(board_name)
    load(board, bitstream, _folder(board), flash)


@fpga.command()
def simulate(
    board_name: BoardName = "ulx3s-25f",
    netlist: Annotated[
        Path | None,
        Option(metavar="DIR", help="Simulate the gates that `eddy fpga build` left there."),
    ] = None,
    baud: Annotated[
        int | None, Option(metavar="N", help="Of the RTL's UART. Else as fast as it can be.")
    ] = None,
    video: Video = None,
    frame: Annotated[
        Path | None,
        Option(metavar="FILE.png", help="At the end, save a frame decoded from the video pins."),
    ] = None,
    config: BoardConfig = None,
    settings: options.Settings = None,
    isa: options.Isa = None,
    components: options.Components = None,
    command: Annotated[
        list[str] | None,
        Argument(metavar="[-- COMMAND...]", help="Run this, with the port for {}, and then stop."),
    ] = None,
) -> None:
    """Run a board under Verilator, and print the backend that reaches it: serial:PORT."""
    from eddy.base.outputs import Outputs
    from eddy.sim.board import BoardSimulator
    from eddy.sim.board.simulator import as_built
    from eddy_fpga.boards import find

    board, outputs = find(board_name), Outputs()
    if frame:
        if frame.suffix.lower() != ".png":
            raise Error(f"--frame writes a PNG file, so its name must end in .png, not {frame}")
        outputs.reads(map(Path, command or ()))
        outputs.named(frame)
    if netlist is None:
        chosen = options.chosen_config(config or board.config, settings)
        own = options.extensions(isa, components, config=chosen)
        board = _adjusted(board, config, video=video)
        if frame and not board.has_video(chosen):
            raise Error("--frame needs video out: add --video, or use --config ulx3s-graphics")
        simulator = BoardSimulator.of_rtl(board, chosen, baud, **own.arguments)
    elif config or settings or baud or isa or components or video is not None:
        raise Error(
            "a netlist is built already: leave out --config, --set, --isa, --component, --video "
            "and --baud"
        )
    elif frame and not as_built(board, netlist).video:
        raise Error(f"--frame needs video out: build {netlist} with --video")
    else:
        simulator = BoardSimulator.of_netlist(board, netlist)
    with simulator:
        if command:
            status = subprocess.call([word.replace("{}", simulator.port) for word in command])
            if frame and not status:
                outputs.write({frame: _screenshot(simulator)})
            raise Exit(status)
        # A script's background job inherits an ignored SIGINT.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            print(f"serial:{simulator.port}", flush=True)
            print(f"Simulating {board.name}. Ctrl-C ends it.", file=sys.stderr)
            simulator.wait()
        if frame:
            outputs.write({frame: _screenshot(simulator)})
    counts = "{cycles:,} cycles"
    if board.sdram:
        counts += "; {reads:,} reads, {writes:,} writes and {refreshes:,} refreshes"
        counts += " kept the SDRAM's timing"
    print(f"{counts.format(**simulator.counts)}.", file=sys.stderr)


def _screenshot(simulator: "BoardSimulator") -> bytes:
    """The next frame, as a PNG."""
    from PIL import Image

    with _status() as show, io.BytesIO() as file:
        show("Decoding a frame from the video pins")
        Image.fromarray(simulator.frames()[-1]).save(file, "PNG")
        return file.getvalue()


@fpga.command()
def selftest(
    port: Annotated[str | None, Argument(metavar="PORT", help="Such as /dev/ttyUSB0.")] = None,
    port_option: Annotated[str | None, Option("--port", metavar="PORT", help="The same.")] = None,
    as_json: options.Json = False,
) -> None:
    """Check a board's link, its memory and a kernel, in turn."""
    from .selftest import selftest as check

    if not (address := port or port_option):
        raise Error("name the board's serial port, as in `eddy fpga selftest /dev/ttyUSB0`")
    results = []
    for result in check(address.removeprefix("serial:")):
        results.append(result)
        if not as_json:
            print(
                f"{result.name:<7}{'ok' if result.ok else 'FAILED':<7}{result.detail}", flush=True
            )
    if as_json:
        print_json({"checks": [result._asdict() for result in results]})
    raise Exit(0 if results[-1].ok else 1)
