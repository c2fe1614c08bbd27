"""The steps of a build."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from eddy_arch import Config
from eddy_arch.isa import InstructionSet
from eddy_arch.table import ISA
from eddy_rtl import Components, Gpu

from ..board import Board
from ..families.family import NETLIST, READ_DESIGN, TOP, OpenFamily, Program, VendorFamily
from ..video.mode import PIXEL_HZ, SERIAL_HZ
from . import advice, floorplan
from .netlist import Netlist
from .report import NAMES, Report
from .sources import elaborate, project
from .timing import Timing
from .tools import BuildError, Tool

REPORT_DEPTH = 5
SCRIPT = f"{TOP}.ys"
PROJECT_SCRIPT = f"build_{TOP}.sh"
"""Runs the maker's tool on a project."""
TIMING = "nextpnr.json"

_YOSYS_PASS = re.compile(r"\d+\.\d+\. Executing (\w+) pass")
_PLACER = re.compile(r"Info: +(?:[Aa]t iteration #|iter=)(\d+)")
_ROUTER = re.compile(r"Info: +\d+ \|.*\| +(\d+)\|.*\|")

Progress = Callable[[str], None]


def build(
    board: Board,
    config: Config,
    folder: Path,
    *,
    seed: int = 1,
    route: bool = True,
    progress: Progress = lambda _: None,
    isa: InstructionSet = ISA,
    components: Components | None = None,
) -> Report:
    """Fills `folder` with the bitstream, report.txt, report.json and the tools' logs.

    Without `route` it stops after synthesis. So it does for a `VendorFamily`, which gets a project
    in place of a bitstream. A design that does not fit or misses timing raises `BuildError`, and
    leaves its report but no bitstream.
    """
    check(board, config, route)
    programs = _programs(board)
    tools = [Tool.find(each) for each in (programs if route else programs[:1])]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False):
            gpu = Gpu(config, isa, components or Components())
            report, netlist = _synthesise(board, gpu, folder, seed, tools, progress)
            return _route(report, netlist, folder, tools, progress) if tools[1:] else report
    except Timeout:
        raise BuildError(f"another build is using {folder}; choose another folder") from None


def check(board: Board, config: Config, route: bool) -> None:
    """Refuses what no tool is needed to judge."""
    board.check(config)
    _check_capacity(board, config)
    if route:
        board.check_baud()


def files(board: Board) -> list[str]:
    """All that a build writes in its folder."""
    fpga = board.fpga
    names = [f"{TOP}.il", SCRIPT, NETLIST, "report.txt", "report.json", *fpga.platform_files]
    names += [f"{each.name}.log" for each in _programs(board)]
    if isinstance(fpga, OpenFamily):
        names += [fpga.routed, fpga.bitstream, TIMING]
    if isinstance(fpga, VendorFamily):
        names += [f"{TOP}.v", *fpga.additions]
    return list(dict.fromkeys(names))


def _programs(board: Board) -> list[Program]:
    fpga = board.fpga
    return [fpga.yosys, fpga.nextpnr, fpga.packer] if isinstance(fpga, OpenFamily) else [fpga.yosys]


def _watcher(progress: Progress) -> Callable[[str], None]:
    """Turns the lines that the tools print into progress."""

    def watch(line: str) -> None:
        if found := _YOSYS_PASS.match(line):
            progress(f"Synthesising: {found[1].lower()}")
        elif found := _PLACER.match(line):
            progress(f"Placing: iteration {found[1]}")
        elif found := _ROUTER.match(line):
            progress(f"Routing: {int(found[1]):,} connections left")

    return watch


def _synthesise(
    board: Board,
    gpu: Gpu,
    folder: Path,
    seed: int,
    tools: list[Tool],
    progress: Progress,
) -> tuple[Report, Netlist]:
    fpga = board.fpga
    stale = ["report.txt", "report.json"] + (
        [fpga.bitstream] if isinstance(fpga, OpenFamily) else []
    )
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    progress("Elaborating")
    sources = elaborate(board, gpu)
    texts = project(fpga, sources) if isinstance(fpga, VendorFamily) else dict(sources.files)
    texts |= {f"{TOP}.il": sources.rtlil, SCRIPT: "\n".join(fpga.synthesis) + "\n"}
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")

    progress("Synthesising")
    tools[0].run([SCRIPT], folder, _watcher(progress))
    netlist = Netlist(folder / NETLIST, fpga)
    versions = {tool.name: tool.version() for tool in tools}
    report = _save(Report(board, gpu.config, seed, versions, netlist.blocks(REPORT_DEPTH)), folder)
    check_fit(report, folder)
    return report, netlist


def _route(
    report: Report, netlist: Netlist, folder: Path, tools: list[Tool], progress: Progress
) -> Report:
    board, config, (_, nextpnr, packer) = report.board, report.config, tools
    fpga = board.fpga
    assert isinstance(fpga, OpenFamily)
    progress("Placing")
    # A small design is best left in one corner.
    planned = bool(board.floorplan and fpga.sites) and 2 * report.area.luts > board.capacity.luts
    if planned:
        floorplan.fix(board.floorplan, fpga.sites, netlist, folder / NETLIST)
    arguments = [
        *fpga.nextpnr_options,
        *fpga.effort(has_floorplan=planned),
        *("--freq", str(board.clock_mhz), "--timing-allow-fail", "--seed", str(report.seed)),
        *("--json", NETLIST, "--report", TIMING),
    ]
    try:
        nextpnr.run(arguments, folder, _watcher(progress))
    except BuildError as error:
        if not re.search("place|route|expand region", str(error).partition("\n")[2], re.I):
            raise
        remedy = advice.for_area(config, "luts", report.blocks)
        raise BuildError(f"the design is too crowded for {board.name}; {remedy}\n{error}") from None
    video_mhz = [hz // 10**6 for hz in (PIXEL_HZ, SERIAL_HZ) if board.has_video(config)]
    timing = Timing.read(folder / TIMING, netlist, fpga.placed_luts, video_mhz)
    report = _save(replace(report, timing=timing), folder)
    if timing.fmax_mhz < board.clock_mhz:
        remedy = advice.for_timing(config, (step.block for step in timing.critical_path))
        raise BuildError(
            f"the design misses timing: it reaches {timing.fmax_mhz} MHz of {board.clock_mhz:g}; "
            f"{remedy}, or try another --seed or a slower --clock. "
            f"The critical path is in {folder / 'report.txt'}"
        )
    for clock in timing.video_clocks:
        if clock.fmax_mhz < clock.clock_mhz:
            raise BuildError(
                f"video out misses timing: it reaches {clock.fmax_mhz} MHz of {clock.clock_mhz:g}; "
                "try another --seed, or --no-video"
            )

    progress("Packing the bitstream")
    fpga.pack(folder, board.name, lambda options: packer.run(options, folder))
    return _save(replace(report, bitstream=(folder / fpga.bitstream).absolute()), folder)


def is_of_a_build(path: Path) -> bool:
    """Whether the file lies in a folder that a build has filled."""
    return path.with_name(SCRIPT).read_bytes().startswith(READ_DESIGN.encode())


def _check_capacity(board: Board, config: Config) -> None:
    """Spares a long synthesis if the memories alone are more than the block RAMs can hold."""
    needs = config.cores * sum(config.on_chip_kib.values())
    needs += 0 if board.sdram else config.memory_bytes >> 10
    if needs > (has := board.capacity.rams * board.fpga.ram_kib):
        raise BuildError(
            f"the design does not fit: its memories take {needs} KiB and {board.name} has {has}; "
            f"{advice.for_area(config, 'rams', {}, holds_memory=not board.sdram)}"
        )


def check_fit(report: Report, folder: Path) -> None:
    """Names the resource that is furthest over what the board has, if any is."""
    needs, has = report.area._asdict(), report.board.capacity._asdict()
    resource = max(needs, key=lambda name: needs[name] / has[name])
    if needs[resource] > has[resource]:
        remedy = advice.for_area(report.config, resource, report.blocks, not report.board.sdram)
        raise BuildError(
            f"the design does not fit: it needs {needs[resource]:,} {NAMES[resource]} and "
            f"{report.board.name} has {has[resource]:,}; "
            f"{remedy}. The area of each block is in {folder / 'report.txt'}"
        )


def _save(report: Report, folder: Path) -> Report:
    (folder / "report.txt").write_text(report.as_text(REPORT_DEPTH), encoding="utf-8")
    document = json.dumps(report.as_json(), indent=2) + "\n"
    (folder / "report.json").write_text(document, encoding="utf-8")
    return report
