"""`eddy profile`."""

import re
import sys
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from eddy import Error

from . import options
from .output import print_json

if TYPE_CHECKING:
    from eddy.profile import Profile
    from eddy.runtime.profiler.passes import PassProfile
    from eddy.runtime.watchers import Watcher

_REPORT = Path("report.html")
_STDERR = 2
_PAGE = re.compile(rb"\s*<!doctype html>.{0,2000}<title>Eddy profile: .*</html>\s*", re.DOTALL)


def profile(
    script: options.Script,
    arguments: options.ScriptArguments = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE.html", help=f"The report. Else {_REPORT}."),
    ] = None,
    config: options.ScriptConfig = None,
    settings: options.Settings = None,
    isa: options.Isa = None,
    components: options.Components = None,
    memory: options.ScriptMemory = None,
    mem_latency: Annotated[
        int | None, Option(metavar="CYCLES", help="In place of the script's.")
    ] = None,
    energy: Annotated[
        Path | None, Option(metavar="FILE", help="A table of picojoules, in place of the script's.")
    ] = None,
    backend: Annotated[str | None, Option(metavar="rtl", help="In place of the script's.")] = None,
    against: Annotated[
        Path | None, Option(metavar="FILE.json", help="A saved profile, to show side by side.")
    ] = None,
    kernel: Annotated[str | None, Option(metavar="NAME", help="The one to export.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE.json", help="Export the profile.")] = None,
    perfetto: Annotated[Path | None, Option(metavar="FILE", help="Export for Perfetto.")] = None,
    konata: Annotated[Path | None, Option(metavar="FILE", help="Export for Konata.")] = None,
    as_json: options.Json = False,
) -> None:
    """Run a Python script or a program, and report where the cycles of its kernels went."""
    from eddy.base.outputs import Outputs
    from eddy.base.reads import files_read
    from eddy.base.signals import uninterrupted
    from eddy.host.workload import check_workload, is_program, run_workload
    from eddy.profile import Profile
    from eddy.profile.session import Session
    from eddy.runtime.configuration import parse_setting, resolve
    from eddy.runtime.script import LATENCY, MEMORY, Overrides

    check_workload(script)
    if save and save.suffix.lower() != ".json":
        raise Error(f"--save writes JSON: name the file *.json, not {save.name!r}")
    changes = dict(map(parse_setting, settings or ()))
    changes |= {} if mem_latency is None else {LATENCY: mem_latency}
    changes |= {} if memory is None else {MEMORY: memory}
    own = options.script_extensions(script, isa, components, backend)
    overrides = Overrides(changes, resolve(config) if config else None, backend, own)
    outputs = Outputs([*options.script_files(script, arguments), *own.files])
    outputs.reads(options.config_files(config, *overrides.own_parts))
    outputs.reads(options.memory_files(changes.get(MEMORY)))
    weighing = _weighing(energy)
    earlier = Profile.load(against) if against else None
    outputs.reads(filter(None, [against, energy]))
    if output:
        outputs.named(output)
    else:
        outputs.implied(_REPORT, _is_report)
    wanted = (save, Profile.save), (perfetto, Profile.save_perfetto), (konata, Profile.save_konata)
    for path, _ in wanted:
        if path:
            outputs.named(path)
    # The script may change the working directory.
    here, output = Path.cwd(), output or _REPORT

    stdout = sys.stderr if as_json else sys.stdout
    is_script = not is_program(script)
    with weighing, Session() as session, redirect_stdout(stdout), files_read() as read:
        failure = run_workload(script, arguments or [], overrides, _STDERR if as_json else None)
    if profiles := session.profiles:
        chosen = next((each for each in profiles if kernel in (None, each.kernel)), None)
        with uninterrupted():
            outputs.reads(read)
            outputs.write({output: session.html(earlier).encode(errors="replace")})
            for path, export in wanted:
                if path and chosen:
                    export(chosen, here / path)
        print(*session.summary(), f"Wrote {here / output}", sep="\n", file=sys.stderr)
        if as_json:
            passes = [_pass_summary(each.profile) for each in session.passes]
            print_json({"kernels": [_summary(each) for each in profiles], "passes": passes})
        if chosen is None:
            launched = ", ".join(each.kernel for each in profiles)
            raise Error(f"the script launched no kernel {kernel!r}, only {launched}")
    elif not failure:
        advice = '; it must use eddy.Device("rtl"), or add --backend rtl' if is_script else ""
        raise Error(f"{script} finished no launch on the RTL{advice}")
    if isinstance(failure, Error) and not is_script:
        raise Error(f"{script} failed: {str(failure).splitlines()[0]}")
    if failure:
        raise typer.Exit(1) if isinstance(failure, Exception) else failure


def _weighing(file: Path | None) -> "Watcher":
    """Gives every device the table of picojoules in the `file`, if there is one."""
    from eddy.runtime import energy
    from eddy.runtime.backends import Request
    from eddy.runtime.watchers import Watcher

    table = energy.load(file) if file else None

    class Weighing(Watcher):
        def adjust(self, request: Request) -> Request:
            return replace(request, energy=table or request.energy)

    return Weighing()


def _is_report(path: Path) -> bool:
    from eddy.base.text import read_bytes

    return bool(_PAGE.fullmatch(read_bytes(path)))


def _summary(profile: "Profile") -> dict[str, Any]:
    return {
        "kernel": profile.kernel,
        "cycles": profile.cycles,
        "findings": [asdict(each) for each in profile.findings],
        "counters": profile.counters,
        "energy": profile.energy,
        **profile.provenance,
    }


def _pass_summary(drawn: "PassProfile") -> dict[str, Any]:
    found = drawn.overdraw
    overdraw = found and {"fragments": found.fragments, "pixels": found.pixels}
    return asdict(drawn) | {"cycles": drawn.cycles, "overdraw": overdraw}
