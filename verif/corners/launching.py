"""Runs a program that must come to an end."""

from eddy_arch.registers import Status
from verif.model import programs


def fault_of(gpu, code, *launch, **options):
    """Takes what `programs.run` takes."""
    outcome = programs.run(gpu, code, *launch, **options)
    assert Status.DONE in outcome.status, f"this did not end:\n{code}"
    return outcome.fault
