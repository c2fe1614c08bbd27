"""Runs a program that must come to an end, and reads its trace."""

import numpy as np

from eddy.verify import programs
from eddy_arch import trace
from eddy_arch.registers import Status


def fault_of(gpu, code, *launch, **options):
    """Takes what `programs.run` takes."""
    outcome = programs.run(gpu, code, *launch, **options)
    assert Status.DONE in outcome.status, f"this did not end:\n{code}"
    return outcome.fault


def issues(chunks, field):
    """That field of each instruction that has issued."""
    return _issue_rows(chunks)[:, trace.HEADER_WORDS + trace.ISSUE.fields.index(field)]


def issue_cycles(chunks):
    return _issue_rows(chunks)[:, 0]


def _issue_rows(chunks):
    rows = np.concatenate(chunks).astype(int)
    return rows[rows[:, 2] == trace.CHANNELS.index(trace.ISSUE)]
