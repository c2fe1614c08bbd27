"""Runs a program that must come to an end, and reads its trace."""

import numpy as np

from eddy_arch import trace
from eddy_arch.registers import Status
from verif.model import programs


def fault_of(gpu, code, *launch, **options):
    """Takes what `programs.run` takes."""
    outcome = programs.run(gpu, code, *launch, **options)
    assert Status.DONE in outcome.status, f"this did not end:\n{code}"
    return outcome.fault


def issues(chunks, field):
    """That field of each instruction that has issued."""
    rows = np.concatenate(chunks).astype(int)
    chosen = rows[rows[:, 2] == trace.CHANNELS.index(trace.ISSUE)]
    return chosen[:, trace.HEADER_WORDS + trace.ISSUE.fields.index(field)]
