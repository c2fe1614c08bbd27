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

from ..board import RAM_KIB, Board
from . import advice
from .netlist import Netlist
from .report import NAMES, Report
from .sources import TOP, elaborate
from .synthesis import NETLIST, SYNTHESIS
from .timing import Timing
from .tools import BuildError, Tool

BITSTREAM = f"{TOP}.bit"
BOARD_COMMENT = "Board: "
"""A bitstream opens with comments. nextpnr's names the part, and this one the board."""
REPORT_DEPTH = 5
TOOLS = ("yosys", "nextpnr-ecp5", "ecppack")
FILES = (
    *(f"{TOP}.{suffix}" for suffix in ("il", "lpf", "ys", "json", "config", "bit")),
    *("nextpnr.json", "report.txt", "report.json"),
    *(f"{name}.log" for name in TOOLS),
)
"""All that a build writes in its folder."""

PLACE_AND_ROUTE = (
    "--timing-allow-fail",
    *("--placer-heap-timingweight", "150"),
    "--tmg-ripup",
)

_YOSYS_PASS = re.compile(r"\d+\.\d+\. Executing (\w+) pass")
_PLACER = re.compile(r"Info: +(?:At|at) iteration #(\d+)")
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

    Without `route` it stops after synthesis. A design that does not fit or misses timing raises
    `BuildError`, and leaves its report but no bitstream.
    """
    check(board, config, route)
    tools = {name: Tool.find(name) for name in (TOOLS if route else TOOLS[:1])}
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False):
            gpu = Gpu(config, isa, components or Components())
            return _build(board, config, gpu, folder, seed, tools, progress)
    except Timeout:
        raise BuildError(f"another build is using {folder}; choose another folder") from None


def check(board: Board, config: Config, route: bool) -> None:
    """Refuses what no tool is needed to judge."""
    board.check(config)
    _check_capacity(board, config)
    if route:
        board.check_baud()


def _build(
    board: Board,
    config: Config,
    gpu: Gpu,
    folder: Path,
    seed: int,
    tools: dict[str, Tool],
    progress: Progress,
) -> Report:
    for stale in (BITSTREAM, "report.txt", "report.json"):
        (folder / stale).unlink(missing_ok=True)
    progress("Elaborating")
    sources = elaborate(board, gpu)
    files = {"il": sources.rtlil, "lpf": sources.constraints, "ys": "\n".join(SYNTHESIS) + "\n"}
    for suffix, text in files.items():
        (folder / f"{TOP}.{suffix}").write_text(text, encoding="utf-8")

    def watch(line: str) -> None:
        if found := _YOSYS_PASS.match(line):
            progress(f"Synthesising: {found[1].lower()}")
        elif found := _PLACER.match(line):
            progress(f"Placing: iteration {found[1]}")
        elif found := _ROUTER.match(line):
            progress(f"Routing: {int(found[1]):,} connections left")

    progress("Synthesising")
    tools["yosys"].run([f"{TOP}.ys"], folder, watch)
    netlist = Netlist(folder / NETLIST)
    versions = {name: tool.version() for name, tool in tools.items()}
    report = _save(Report(board, config, seed, versions, netlist.blocks(REPORT_DEPTH)), folder)
    check_fit(report, folder)
    if "nextpnr-ecp5" not in tools:
        return report

    progress("Placing")
    arguments = [
        *sources.nextpnr_options,
        *PLACE_AND_ROUTE,
        *("--freq", str(board.clock_mhz), "--seed", str(seed)),
        *("--json", NETLIST, "--lpf", f"{TOP}.lpf"),
        *("--textcfg", f"{TOP}.config", "--report", "nextpnr.json"),
    ]
    try:
        tools["nextpnr-ecp5"].run(arguments, folder, watch)
    except BuildError as error:
        if not re.search("place|route|expand region", str(error).partition("\n")[2], re.I):
            raise
        remedy = advice.for_area(config, "luts", report.blocks)
        raise BuildError(f"the design is too crowded for {board.name}; {remedy}\n{error}") from None
    timing = Timing.read(folder / "nextpnr.json", netlist)
    report = _save(replace(report, timing=timing), folder)
    if timing.fmax_mhz < board.clock_mhz:
        remedy = advice.for_timing(config, (step.block for step in timing.critical_path))
        raise BuildError(
            f"the design misses timing: it reaches {timing.fmax_mhz} MHz of {board.clock_mhz:g}; "
            f"{remedy}, or try another --seed or a slower --clock. "
            f"The critical path is in {folder / 'report.txt'}"
        )

    progress("Packing the bitstream")
    pack(board, folder, tools["ecppack"])
    return _save(replace(report, bitstream=(folder / BITSTREAM).absolute()), folder)


def pack(board: Board, folder: Path, ecppack: Tool) -> None:
    """Turns nextpnr's text into a bitstream that names its board."""
    with (folder / f"{TOP}.config").open("a", encoding="utf-8") as text:
        text.write(f"\n.comment {BOARD_COMMENT}{board.name}\n")
    ecppack.run(["--compress", f"{TOP}.config", BITSTREAM], folder)


def is_of_a_build(path: Path) -> bool:
    """Whether the file lies in a folder that a build has filled."""
    return path.with_name(f"{TOP}.ys").read_bytes().startswith(SYNTHESIS[0].encode())


def _check_capacity(board: Board, config: Config) -> None:
    """Spares a long synthesis if the memories alone are more than the block RAMs can hold."""
    caches = (config.icache_kib + config.dcache_kib) << 10
    needs = config.cores * (caches + config.shared_bytes + config.accumulator_bytes) >> 10
    if needs > (has := board.capacity.rams * RAM_KIB):
        raise BuildError(
            f"the design does not fit: its memories take {needs} KiB and {board.name} has {has}; "
            f"{advice.for_area(config, 'rams', {})}"
        )


def check_fit(report: Report, folder: Path) -> None:
    """Names the resource that is furthest over what the board has, if any is."""
    needs, has = report.area._asdict(), report.board.capacity._asdict()
    resource = max(needs, key=lambda name: needs[name] / has[name])
    if needs[resource] > has[resource]:
        raise BuildError(
            f"the design does not fit: it needs {needs[resource]:,} {NAMES[resource]} and "
            f"{report.board.name} has {has[resource]:,}; "
            f"{advice.for_area(report.config, resource, report.blocks)}. "
            f"The area of each block is in {folder / 'report.txt'}"
        )


def _save(report: Report, folder: Path) -> Report:
    (folder / "report.txt").write_text(report.as_text(REPORT_DEPTH), encoding="utf-8")
    document = json.dumps(report.as_json(), indent=2) + "\n"
    (folder / "report.json").write_text(document, encoding="utf-8")
    return report
