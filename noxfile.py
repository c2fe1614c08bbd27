"""Eddy's tasks. They run in the environment that nox runs in, which the Makefile sets up."""

import os
import sys
import tempfile
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["test"]

PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
)
WORKERS = "2"


def tool(session: nox.Session, name: str, *arguments: str | Path) -> None:
    """Runs a program that is installed beside nox, whether or not that is on `PATH`."""
    session.log(" ".join(map(str, (name, *arguments))))
    session.run(Path(sys.executable).with_name(name), *arguments, log=False)


@nox.session
def demo(session: nox.Session) -> None:
    """Run four kernels on the RTL, checked against the model and NumPy."""
    tool(session, "eddy", "demo", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, types and the direction of imports."""
    tool(session, "ruff", "check")
    tool(session, "ruff", "format", "--check")
    tool(session, "mypy")
    tool(session, "lint-imports")


@nox.session(name="format")
def format_sources(session: nox.Session) -> None:
    """Sort imports and format the sources."""
    tool(session, "ruff", "check", "--select", "I", "--fix")
    tool(session, "ruff", "format")


@nox.session
def test(session: nox.Session) -> None:
    """Lint, then run the tests on small configurations. Arguments go to pytest."""
    if not session.posargs:
        lint(session)
    tool(session, "pytest", "--numprocesses", WORKERS, "--dist", "worksteal", *session.posargs)


@nox.session
def large(session: nox.Session) -> None:
    """Run the tests that build large configurations or take minutes."""
    tool(session, "pytest", "--numprocesses", WORKERS, "-m", "large", *session.posargs)


@nox.session
def regress(session: nox.Session) -> None:
    """Run random programs in lockstep, here or on a Dask cluster. `-- --help` has the options."""
    tool(session, "python", "-m", "verif.regress", *session.posargs)


@nox.session
def coverage(session: nox.Session) -> None:
    """Measure line, toggle and functional coverage, into build/coverage/index.html."""
    tool(session, "python", "-m", "verif.coverage", *session.posargs)


@nox.session
def mutation(session: nox.Session) -> None:
    """Plant random faults in the RTL, and count how many the regression catches."""
    tool(session, "python", "-m", "verif.mutation", *session.posargs)


@nox.session
def formal(session: nox.Session) -> None:
    """Prove properties of small blocks with SymbiYosys. Installs Yosys unless it is on PATH."""
    tool(session, "pytest", "-m", "formal", "verif/formal", *session.posargs)


@nox.session
def bitstreams(session: nox.Session) -> None:
    """Place and route every board, or those named. Fails if one misses its clock."""
    from eddy_fpga.boards import known

    for board in session.posargs or known():
        tool(session, "eddy", "fpga", "build", "--board", board)


@nox.session
def wheel(session: nox.Session) -> None:
    """Install the wheel outside the checkout, and run the demo there with an empty cache."""
    with tempfile.TemporaryDirectory(prefix="eddy wheel ") as scratch:
        environment = Path(scratch, "venv")
        tool(session, "uv", "build", "--out-dir", scratch)
        tool(session, "uv", "venv", "--python", sys.executable, environment)
        [built] = Path(scratch).glob("*.whl")
        tool(session, "uv", "pip", "install", "--python", environment, built)
        settings = {"EDDY_CACHE": os.fspath(Path(scratch, "cache")), "PYTHONPATH": None}
        with session.chdir(scratch):
            session.run(environment / "bin" / "eddy", "demo", *session.posargs, env=settings)


@nox.session
def platforms(session: nox.Session) -> None:
    """Check that the dependencies resolve for Linux and macOS, on x86-64 and Arm."""
    session.env["MACOSX_DEPLOYMENT_TARGET"] = "14.0"
    resolve = ("pip", "compile", "pyproject.toml", "--quiet", "--quiet")
    for platform in PLATFORMS:
        tool(session, "uv", *resolve, "--python-platform", platform, "--only-binary", ":all:")
        # cocotb has no wheel for Linux on Arm, where it is built from source.
        tool(session, "uv", *resolve, "--python-platform", platform, "--extra", "cocotb")
