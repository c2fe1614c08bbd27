"""`eddy replay`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from . import options

_WAVES = Path("replay.fst")


def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="The one that a Mismatch names.")],
    isa: options.Isa = None,
    components: options.Components = None,
    waves: Annotated[Path | None, Option(metavar="FILE.fst", help=f"Else {_WAVES}.")] = None,
    wave_cycles: Annotated[
        str | None, Option(metavar="START,END", help="Else those around the mismatch.")
    ] = None,
    no_waves: Annotated[
        bool, Option("--no-waves", help="Record none, and so build no second simulator.")
    ] = False,
) -> None:
    """Run the launch of a saved mismatch again, alone, in lockstep and with waves."""
    from eddy.base.cache import progress
    from eddy.base.outputs import Outputs
    from eddy.runtime.references import classes_of
    from eddy.runtime.replay import around
    from eddy.runtime.replay import replay as run
    from eddy.runtime.saved_launch import SavedLaunch

    from .values import integers

    if no_waves and (waves or wave_cycles):
        raise BadParameter("--no-waves leaves nothing for --waves and --wave-cycles")
    window: Any = integers("--wave-cycles", wave_cycles) if wave_cycles else None
    saved = SavedLaunch.read(file)
    own = options.extensions(isa, components, config=saved.config)
    outputs = Outputs([file, *own.files])
    if waves:
        outputs.named(waves)
    elif not no_waves:
        outputs.implied(waves := _WAVES, _is_from_verilator)
    given = {part for part, _ in classes_of(own.components)}
    for each in saved.components:
        if each.partition("=")[0] not in given:
            _tell(f"eddy: warning: the launch had your {each}, which no --component names now")

    with progress(f"Running {saved.kernel}"):
        result = run(saved, own, waves, window)
    print(f"{saved.kernel} matched the model, in all of its {result.cycles:,} cycles.")
    if saved.cycles_before:
        cycles = tuple(saved.cycles_before + each for each in around(saved.cycle))
        _tell(
            "If the hardware is unchanged, the mismatch needs what earlier launches left in it. "
            f"Run the whole program with waves, and wave_cycles={cycles}."
        )


def _is_from_verilator(path: Path) -> bool:
    """The header of an FST file names its writer."""
    with path.open("rb") as file:
        return b"Verilat" in file.read(330)


def _tell(message: str) -> None:
    print(message, file=sys.stderr)
