"""What a worker runs: some of the regression's checks, on the faults that are left."""

import os
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from math import prod
from pathlib import Path
from unittest import mock

import pytest
from _pytest.runner import runtestprotocol

from eddy.compiler import compile_source
from eddy.verify.checks.runner import failure_of
from eddy.verify.hardware import Hardware
from eddy.verify.programs import assemble
from eddy.verify.suite import Suite, label
from eddy_arch import Config
from eddy_arch.table import ISA

from .mutable import Mutable, observe
from .search import BrokenCheck, Search


@dataclass(frozen=True)
class _Mutant(Hardware):
    design: object = None


def _outcome(search):
    return {
        "failures": search.failures,
        "differences": search.differences,
        "excited": sorted(search.excited),
        "checks": search.checks,
        "cycles": search.cycles,
    }


def _failure(case, hardware):
    try:
        error = failure_of(case, hardware)
    except Exception as crash:  # As in the regression, a trace that trips the model is a failure.
        error = repr(crash)
    return error and str(error)


def size(case):
    """A guess at its instructions."""
    threads = prod(case.grid + case.block) if case.grid else case.config.harts
    return len(case.source) * max(len(case.table) // threads, 1) * -(-threads // case.config.lanes)


def run_programs(config, entry, left, noticed, programs):
    """`programs` are seeds, or the mnemonics of sweeps."""
    suite = Suite(hardware := _Mutant(Config(**config), design=Mutable(entry).design))
    cases = [(label(each), case) for each in programs for case in suite.cases(each)]
    search = Search(set(left), set(noticed))
    with mock.patch("eddy.verify.programs.assemble", cache(assemble)):
        # Short programs first: they take the gross faults cheaply, a few at a time.
        for name, case in sorted(cases, key=lambda each: size(each[1])):
            search.apply(name, partial(observe, partial(_failure, case, hardware)))
    return _outcome(search)


class _Repeater:
    """A plugin that hands each test to the search, which runs it as often as it needs."""

    def __init__(self, search):
        self._search, self.broken = search, None

    def pytest_runtestloop(self, session):
        try:
            for item in session.items:
                self._search.apply(item.nodeid, partial(observe, partial(self._failure, item)))
        except BrokenCheck as error:  # pytest would call it an internal error, and say no more.
            self.broken = error
        return True

    @staticmethod
    def _failure(item):
        # With no next item, every fixture ends, so each run opens its devices anew.
        for report in runtestprotocol(item, log=False, nextitem=None):
            if report.failed:
                crash = getattr(report.longrepr, "reprcrash", None)
                return crash.message if crash else report.longreprtext
        return None


def run_tests(config, entry, left, noticed, file):
    """A test that opens any other GPU is skipped."""
    config, design, search = Config(**config), Mutable(entry).design, Search({*left}, {*noticed})

    def design_of(wanted, isa=ISA, components=None):
        if (wanted, isa, components) != (config, ISA, None):
            pytest.skip("the faults are in another GPU")
        return design

    compiled = cache(compile_source)

    def compile_once(source, config, *, options, **others):
        return compiled(source, config, options=tuple(options), **others)

    root = Path(find_spec("verif").submodule_search_locations[0]).parent
    options = ["-q", "--import-mode=importlib", f"--rootdir={root}", "-p", "no:cacheprovider"]
    options += ["--tb=line", "-W", "ignore::pytest.PytestUnknownMarkWarning", "-m", "not large"]
    with (
        mock.patch("eddy.sim.native.gpu_design", design_of),
        mock.patch("eddy.verify.hardware.gpu_design", design_of),
        mock.patch("eddy.verify.programs.assemble", cache(assemble)),
        mock.patch("eddy.runtime.device.compile_source", compile_once),
        mock.patch.dict(os.environ, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", EDDY_SEED="1"),
    ):
        arguments = [*options, str(root / file)]
        if status := pytest.main(arguments, [repeater := _Repeater(search)]):
            raise RuntimeError(f"pytest could not run {file}: {status!r}")
    if repeater.broken:
        raise repeater.broken
    return _outcome(search)
