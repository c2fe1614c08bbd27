"""Eddy's tasks. They run in the environment that nox runs in, which the Makefile sets up."""

import os
import runpy
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"
nox.options.sessions = ["test"]

LOCK = Path("requirements.lock")
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
)
OLDEST_PYTHON, NEWEST_PYTHON = "3.11", "3.15"
COCOTB_PYTHONS = ("3.11", "3.12", "3.13", "3.14")
PROGRAMS = ("gcc", "g++", "cmake", "iverilog", "chromium", "clinfo", "gdb-multiarch")
"""What the slow and large tests run, and Eddy does not install. Debian's packages are named so."""
FILES = {
    "/etc/OpenCL/vendors/pocl.icd": "pocl-opencl-icd",
    "/usr/include/CL/cl.h": "ocl-icd-opencl-dev",
    "/usr/bin/qemu-system-x86_64": "qemu-system-x86",
    "/bin/busybox": "busybox-static",
    "/usr/include/stdio.h": "libc6-dev",
    "/usr/include/event2/event.h": "libevent-dev",
    "/usr/include/json-c/json.h": "libjson-c-dev",
    "/usr/include/zlib.h": "zlib1g-dev",
    "/usr/bin/glslangValidator": "glslang-tools",
    "/usr/bin/spirv-as": "spirv-tools",
    "/usr/include/vulkan/vulkan_core.h": "libvulkan-dev",
    "/usr/include/X11/Xlib.h": "libx11-dev",
    "/usr/include/xcb/xcb.h": "libxcb1-dev",
    "/usr/share/vulkan/icd.d/lvp_icd.x86_64.json": "mesa-vulkan-drivers",
    "/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json": "vulkan-validationlayers",
    "/usr/bin/vkcube": "vulkan-tools",
    "/usr/bin/Xvfb": "xvfb",
    "/usr/bin/xauth": "xauth",
}
"""What else they need, and the package of each."""
TORCH = "torch==2.13.0"
ON_WORKERS = ("--numprocesses", "2", "--dist", "worksteal")

SAMPLE = (
    "verif/cli/test_commands.py",
    "verif/fpga/test_link.py",
    "verif/ops/test_mx.py",
    "verif/profile/test_report.py",
    "verif/sim/test_cache.py",
    "verif/sim/test_jobs.py",
    "verif/sweep/test_sweep.py",
)
"""Tests that reach the dependencies between them, for trying other versions of those."""
COCOTB_SAMPLE = ("verif/core/test_alu.py", "verif/sim/test_transports.py")
QUICK_REGRESSION = (
    "regress",
    "--seeds",
    "2",
    "--focus",
    "xor",
    "-k",
    "sweep-0",
    "-k",
    "native*0-1",
)
SAMPLE_TOOLS = ("gfloat", "psutil", "pytest", "pytest-timeout", "pytest-xdist")


def tool(session: nox.Session, name: str, *arguments: str | Path, silent: bool = False) -> None:
    """Runs a program that is installed beside nox, whether or not that is on `PATH`."""
    session.log(" ".join(map(str, (name, *arguments))))
    session.run(Path(sys.executable).with_name(name), *arguments, log=False, silent=silent)


def pytest(session: nox.Session, *arguments: str) -> None:
    tool(session, "pytest", *ON_WORKERS, *arguments, *session.posargs)


def install_programs(session: nox.Session) -> None:
    missing = [name for name in PROGRAMS if not shutil.which(name)]
    missing += [package for file, package in FILES.items() if not Path(file).exists()]
    if not any(Path("/boot").glob("vmlinuz-*")):
        # For QEMU's guest. This machine does not boot from /boot, so it needs no RAM disk there.
        missing.append("linux-image-cloud-amd64")
        session.env["INITRD"] = "No"
    if not missing:
        return
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        session.warn(
            f"the tests that need {' or '.join(missing)} will fail until that is installed"
        )
        return
    session.env["DEBIAN_FRONTEND"] = "noninteractive"
    session.run("apt-get", "update", silent=True)
    session.run("apt-get", "install", "--yes", "--no-install-recommends", *missing, silent=True)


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
    """Lint, then run the quick tests, on small GPUs. Arguments go to pytest."""
    if not session.posargs:
        lint(session)
        tool(session, "python", "-m", "verif.tiers")
    pytest(session)


@nox.session
def slow(session: nox.Session) -> None:
    """Run the tests of other GPUs, the labs' solutions, the board, synthesis and the browser."""
    install_programs(session)
    pytest(session, "-m", "slow and not large")


@nox.session
def formal(session: nox.Session) -> None:
    """Prove properties of small blocks with SymbiYosys. Installs Yosys unless it is on PATH."""
    pytest(session, "-m", "formal and not large")


@nox.session
def large(session: nox.Session) -> None:
    """Run the tests that are too long for CI."""
    install_programs(session)
    pytest(session, "-m", "large")


@nox.session
def torch(session: nox.Session) -> None:
    """Install PyTorch into a folder of its own, and test the backend of torch.compile."""
    # Not into .venv, where its dependencies would replace locked versions. And with pip, which
    # follows this machine's own settings of where to find a build for the CPU.
    folder = Path(sys.prefix, TORCH.replace("==", "-"))
    if not (installed := folder / ".installed").exists():
        pip = ("-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts")
        tool(session, "python", *pip, "--upgrade", "--target", folder, TORCH)
        installed.touch()
    paths = (os.fspath(folder), os.environ.get("PYTHONPATH"))
    session.env["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    session.env["OMP_NUM_THREADS"] = "1"
    pytest(session, "verif/pytorch")


@nox.session
def regress(session: nox.Session) -> None:
    """Run sweeps and random programs, here or on a Dask cluster. `-- --help` has the options."""
    tool(session, "eddy", "regress", *session.posargs)


@nox.session
def coverage(session: nox.Session) -> None:
    """Measure line, toggle and functional coverage, into build/coverage/index.html."""
    four_beats = runpy.run_path("verif/tiers.py")["FOUR_BEATS"]
    names_a_gpu = any(each.startswith("--config") for each in session.posargs)
    beats = [] if names_a_gpu else [f"--set={key}={value}" for key, value in four_beats.items()]
    tool(session, "eddy", "regress", "coverage", *beats, *session.posargs)


@nox.session
def mutation(session: nox.Session) -> None:
    """Plant random faults in the RTL, and count how many the regression catches."""
    tool(session, "python", "-m", "verif.mutation", *session.posargs)


@nox.session
def bitstreams(session: nox.Session) -> None:
    """Place and route the boards of open tools, or those named. Fails if one misses its clock."""
    from eddy_fpga.boards import find, known
    from eddy_fpga.families.family import OpenFamily

    routed = [name for name, board in known().items() if isinstance(board.fpga, OpenFamily)]
    for board in session.posargs or routed:
        command = "eddy", "fpga", "build", "--board", board
        tool(session, *command)
        for preset in find(board).other_presets:
            tool(session, *command, "--config", preset, "-o", f"build/{preset}")


@contextmanager
def scratch_environment(session: nox.Session, python: str) -> Iterator[Path]:
    """A directory, with an environment `venv` that uv installs into."""
    with tempfile.TemporaryDirectory(prefix="eddy scratch ") as scratch:
        tool(session, "uv", "venv", "--python", python, Path(scratch, "venv"))
        session.env["VIRTUAL_ENV"] = os.fspath(Path(scratch, "venv"))
        yield Path(scratch)


@nox.session
def wheel(session: nox.Session) -> None:
    """Install the wheel outside the checkout, and run the demo and a regression there."""
    with scratch_environment(session, sys.executable) as scratch:
        tool(session, "uv", "build", "--out-dir", scratch)
        tool(session, "uv", "pip", "install", *scratch.glob("*.whl"))
        settings = {"EDDY_CACHE": os.fspath(scratch / "cache"), "PYTHONPATH": None}
        with session.chdir(scratch):
            session.run(scratch / "venv/bin/eddy", "demo", *session.posargs, env=settings)
            session.run(scratch / "venv/bin/eddy", *QUICK_REGRESSION, env=settings)


@nox.session
def platforms(session: nox.Session) -> None:
    """Check that the locked Eddy installs with no compiler on Linux and macOS, x86-64 and Arm."""
    session.env["MACOSX_DEPLOYMENT_TARGET"] = "14.0"
    resolve = ("pip", "compile", "pyproject.toml", "--constraints", LOCK, "--only-binary", ":all:")
    for platform in PLATFORMS:
        for python in (OLDEST_PYTHON, NEWEST_PYTHON):
            target = ("--python-platform", platform, "--python-version", python)
            tool(session, "uv", *resolve, *target, silent=True)


def conda_python(version: str) -> str:
    from eddy.base.cache import cached
    from eddy.base.conda import install_packages

    def install(prefix: Path) -> None:
        install_packages(
            prefix, [f"python={version}"], None, f"Python {version}", "try again later"
        )

    return os.fspath(cached("tools", f"python-{version}", install) / "bin" / "python")


def try_versions(
    session: nox.Session, python: str, pins: Iterable[str] = (), locked: bool = True
) -> None:
    """Runs the sample in a new environment, which has `pins`.

    With `locked`, all else stays as in the lock where it can, so no new release changes the result.
    """
    extras, tests = ["--extra=cluster", "--extra=fpga"], [*SAMPLE]
    if python in COCOTB_PYTHONS:
        extras.append("--extra=cocotb")
        tests += COCOTB_SAMPLE
    with scratch_environment(session, conda_python(python)) as scratch:
        asked, chosen = scratch / "asked.txt", scratch / "chosen.txt"
        asked.write_text("\n".join([*SAMPLE_TOOLS, *pins]), encoding="utf-8")
        if locked:
            shutil.copyfile(LOCK, chosen)  # uv prefers the versions that its output already has.
        tool(
            session,
            "uv",
            "pip",
            "compile",
            "pyproject.toml",
            asked,
            *extras,
            "-o",
            chosen,
            silent=True,
        )
        tool(session, "uv", "pip", "install", "--editable", ".", "-r", chosen, silent=True)
        session.run(scratch / "venv/bin/pytest", *ON_WORKERS, *(session.posargs or tests))


@nox.session
def lowest(session: nox.Session) -> None:
    """Test the oldest Python, with the lowest version of each dependency that is admitted."""
    project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
    direct = chain(project["dependencies"], *project["optional-dependencies"].values())
    try_versions(session, OLDEST_PYTHON, [each.replace(">=", "==") for each in direct])


@nox.session
def highest(session: nox.Session) -> None:
    """Test the latest release of each dependency that is admitted, whatever the lock says."""
    try_versions(session, COCOTB_PYTHONS[-1], locked=False)


@nox.session
def newest(session: nox.Session) -> None:
    """Test the newest Python, with the locked versions."""
    try_versions(session, NEWEST_PYTHON)
