"""Lab 13: a driver for the PCIe card, in a Linux guest. `trial` boots that once for all steps."""

from pathlib import Path

import numpy as np

from eddy_arch.faults import Fault
from eddy_arch.registers import Status

from .. import Attempt, Failed, Lab, Step
from ..kernels import gpu
from .trial import COPY_BYTES, GUARD_BYTES, PRESET, SMALL, Trial

_NOT_WRITTEN = "-1"


def _reports(attempt: Attempt, step: str, function: str) -> tuple[Trial, dict[str, str]]:
    """Of a step in which each call of `function` that should succeed has done so."""
    trial = Trial.of(attempt)
    reports = trial.reports(step)
    if (returned := reports.get("returned", "0")) == _NOT_WRITTEN:
        raise Failed(f"{function} gave NOT_WRITTEN, which is -1. The handout says what it must do.")
    if returned != "0":
        raise Failed(f"{function} gave {returned}, where it should give 0.{trial.refusal(step)}")
    return trial, reports


def _compare_axpy(trial: Trial, reported: str, n: int, advice: str) -> None:
    got, expected = np.frombuffer(bytes.fromhex(reported), np.uint32), trial.y + trial.a * trial.x
    if len(wrong := np.flatnonzero(got != expected[:n])):
        i = wrong[0]
        state = "is unchanged" if got[i] == trial.y[i] else f"is {got[i]}"
        raise Failed(f"With n = {n}, y[{i}] {state}, but should be {expected[i]}. {advice}")


def find(attempt: Attempt) -> str:
    trial, reports = _reports(attempt, "find", "find_card")
    given, right = bytes.fromhex(reports["address"]), f"0000:00:{trial.slot:02x}.0"
    if (address := given.decode(errors="replace")) != right:
        raise Failed(
            f"find_card found {address!r}, but the card is at {right} this time. Other devices "
            "have the same vendor: compare the device's number too."
        )
    return f"the card is at {address}"


def map_bars(attempt: Attempt) -> str:
    trial, reports = _reports(attempt, "map", "map_card")
    if reports["magic"] != "1":
        raise Failed("EDDY_REG_MAGIC does not read as EDDY_MAGIC. Is `registers` resource0?")
    if int(reports["bytes"]) != trial.memory_bytes:
        raise Failed(f"memory_bytes is {reports['bytes']}, but should be the size of resource1.")
    if trial.mark != trial.data[:4]:
        raise Failed("A write through `memory` did not reach the card. Map it with MAP_SHARED.")
    return f"the registers answer, and there are {trial.memory_bytes >> 20} MiB of device memory"


def load(attempt: Attempt) -> str:
    _, reports = _reports(attempt, "load", "load_image")
    if reports["wrong"] != "0":
        raise Failed(
            f"{reports['wrong']} bytes of device memory differ from the image's. Copy every "
            "segment, and write zeros for one whose `bytes` is NULL."
        )
    return "both images are in device memory"


def launch(attempt: Attempt) -> str:
    trial, reports = _reports(attempt, "launch", "launch")
    if int(reports["status"]) & Status.BUSY:
        raise Failed("launch returned while the GPU was still BUSY. Wait for the end.")
    _compare_axpy(trial, reports["y"], SMALL, "Did you write every register, and then START?")
    if int(reports["status"]) & Status.DONE:
        raise Failed("The result is right, but STATUS still has DONE. Write ACKNOWLEDGE.")
    return f"{SMALL} results are right"


def fault(attempt: Attempt) -> str:
    _, reports = _reports(attempt, "fault", "after a fault, the next launch")
    if int(reports["kind"]) != Fault.OUT_OF_RANGE.value:
        raise Failed(
            f"A kernel read a null pointer, and launch gave {reports['kind']}, not "
            "EDDY_FAULT_OUT_OF_RANGE. If STATUS has FAULTED, read EDDY_REG_FAULT."
        )
    return "a null pointer is reported, and the next launch runs"


def dma(attempt: Attempt) -> str:
    trial, reports = _reports(attempt, "dma", "copy")
    expected = trial.data + bytes(GUARD_BYTES)

    def compare(place: str, got: bytes, advice: str) -> None:
        if wrong := [at for at in range(len(expected)) if got[at] != expected[at]]:
            raise Failed(
                f"After a copy of {COPY_BYTES} bytes, byte {wrong[0]} of {place} is wrong. "
                + (advice if wrong[0] < COPY_BYTES else "The last transfer is too long.")
            )

    compare("device memory", trial.copied, "Neighbouring pages lie apart in RAM: copy each alone.")
    if "back" not in reports:
        raise Failed("copy returned before the bytes had arrived. Wait for DMA_DONE.")
    compare("the buffer", bytes.fromhex(reports["back"]), "Is each page in RAM? mlock sees to it.")
    if min(trial.record.bytes_to_device, trial.record.bytes_to_guest) < COPY_BYTES:
        raise Failed("The bytes are right, but they did not go by DMA. Use the bridge, not BAR 1.")
    return f"{COPY_BYTES:,} bytes went there and back, from scattered pages"


def predict(attempt: Attempt) -> str:
    said, reports = attempt.quantity("speedup", "x", "times"), Trial.of(attempt).reports("dma")
    window, direct = int(reports["window"]), max(int(reports["dma"]), 1)
    return (
        f"you said {said:g}, and it was {window / direct:.0f} this time: {window / 1000:.1f} ms "
        f"through BAR 1, and {direct / 1000:.1f} ms by DMA"
    )


def refusal(attempt: Attempt) -> str:
    _, reports = _reports(attempt, "refusal", "after a refusal, the next copy")
    if "left" not in reports:
        raise Failed(
            f"A copy ran past the end of device memory, and gave {reports['code']}, not "
            "EDDY_PCI_ERROR_BAD_DEVICE_ADDRESS. If the status has ERROR, read EDDY_PCI_REG_ERROR."
        )
    if reports["left"] != "0":
        raise Failed("The error is right, but it is still in the register. Acknowledge it.")
    return "a bad address is reported, and the next copy works"


def axpy(attempt: Attempt) -> str:
    trial, reports = _reports(attempt, "axpy", "axpy")
    n = len(trial.x)
    _compare_axpy(trial, reports["y"], n, "Does the grid cover n, and is y copied back?")
    if int(reports["threads"]) < n:
        raise Failed("The result is right, but no launch had a thread for each element.")
    if trial.record.bytes_to_guest < COPY_BYTES + 4 * n:
        raise Failed("The result is right, but it did not come back by DMA. Use your `copy`.")
    return f"{n} results from the RTL match NumPy"


LAB = Lab(
    Path(__file__).parent,
    "A driver: from the PCIe bus to a result",
    [
        Step("find", find, cpu_seconds=120),
        Step("map", map_bars, needs=["find"]),
        Step("load", load, needs=["map"]),
        Step("launch", launch, needs=["load"]),
        Step("fault", fault, needs=["launch"]),
        Step("dma", dma, needs=["fault"]),
        Step("predict", predict, needs=["dma"]),
        Step("refusal", refusal, needs=["dma"]),
        Step("axpy", axpy, needs=["refusal"]),
    ],
    prepare=gpu(PRESET),
)
