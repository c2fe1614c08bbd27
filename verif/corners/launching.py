"""Runs a program that must come to an end, and reads its trace."""

from contextlib import closing
from functools import cache

import numpy as np

from eddy.model import Lockstep
from eddy.sim.native import NativeTransport
from eddy.verify import programs
from eddy.verify.hardware import Hardware
from eddy_arch import trace
from eddy_arch.faults import Fault
from eddy_arch.registers import Status

_hardware = cache(Hardware)


def fault_of(gpu, code, *launch, **options):
    """Takes what `programs.run` takes."""
    outcome = programs.run(gpu, code, *launch, **options)
    assert Status.DONE in outcome.status, f"this did not end:\n{code}"
    return outcome.fault


def likely_fault_of(gpu, code, *launch, **options):
    """The same, for a test in which most launches fault.

    Where warps have several beats, lockstep clears the GPU after each fault. To try on a new one
    first is quicker, and leaves the memories of `gpu` as they are.
    """
    if (config := gpu.machine.config).beats > 1:
        rtl = NativeTransport(config, trace=True, mem_latency=2, design=_hardware(config).design)
        with closing(Lockstep(rtl, config)) as new:
            if (fault := fault_of(new, code, *launch, **options)) is not Fault.NONE:
                return fault
    return fault_of(gpu, code, *launch, **options)


def issues(chunks, field):
    """That field of each instruction that has issued."""
    return _issue_rows(chunks)[:, trace.HEADER_WORDS + trace.ISSUE.fields.index(field)]


def issue_cycles(chunks):
    return _issue_rows(chunks)[:, 0]


def _issue_rows(chunks):
    rows = np.concatenate(chunks).astype(int)
    return rows[rows[:, 2] == trace.CHANNELS.index(trace.ISSUE)]
