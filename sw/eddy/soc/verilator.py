"""Lends Eddy's Verilator to the makefiles of other tools, such as FuseSoC and LiteX."""

import os
import shlex
from pathlib import Path

from eddy.base.cache import cached, digest
from eddy.base.toolchain import toolchain


def verilator_environment(**make_variables: str) -> dict[str, str]:
    """This process's environment, with a `verilator` on `PATH` whose makefiles work here."""
    tools, environment = toolchain(), dict(os.environ)
    if tools.verilator.name != "verilator":
        # Eddy's own copy may have no Perl to start it, and its makefiles name conda-forge's GCC.
        script = os.fsencode(f'#!/bin/sh\nexec {shlex.quote(str(tools.verilator))} "$@"\n')

        def write_script(folder: Path) -> None:
            (folder / "verilator").write_bytes(script)
            (folder / "verilator").chmod(0o755)

        folder = cached("scripts", digest(script), write_script)
        environment["PATH"] = f"{folder}{os.pathsep}{environment.get('PATH', os.defpath)}"
        environment["VERILATOR_ROOT"] = str(tools.root)
        compiler = shlex.join(tools.compiler)
        make_variables = {"CXX": compiler, "LINK": compiler, "AR": "ar", **make_variables}
    environment["MAKEFLAGS"] = " ".join(
        f"{name}={value}".replace(" ", r"\ ") for name, value in make_variables.items()
    )
    return environment
