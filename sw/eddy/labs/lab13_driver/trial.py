"""One boot of the guest, in which `harness.c` tries all of a student's driver."""

import os
import re
import signal
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import IO

import numpy as np

from eddy.base.errors import CompileError, Error, ToolError
from eddy.host.qemu import program
from eddy.host.qemu.card import Card
from eddy.host.qemu.guest import Guest
from eddy.host.qemu.packages import find_parts
from eddy.runtime import Device

from .. import Attempt, Failed

PRESET = "tiny"
SMALL, COPY_BYTES, GUARD_BYTES = 128, 20_000, 64
"""Elements of the step `launch`, and the bytes of `dma`, after which none may change."""
MARK_OFFSET, COPY_OFFSET = 0x200000, 0x210000
STEP_SECONDS, GUEST_SECONDS = 30, 240

_HERE = Path(__file__).parent
_REPORT = re.compile(r"\n@ (\w+) (\w+) (\S*)\n")
_MAX_OUTPUT, _MAX_SHOWN = 1 << 24, 10_000
_DEATHS = {
    128 + signal.SIGALRM: "It did not end. Does it wait for a bit that never comes?",
    128 + signal.SIGSEGV: "It crashed with a segmentation fault: check each pointer and offset.",
    128 + signal.SIGBUS: "It crashed with a bus error: check each offset into a BAR.",
}


def _boot(guest: Guest, card: Card, output: IO[bytes]) -> str:
    """What to say of a step that the program did not finish."""
    try:
        status = guest.boot(card, GUEST_SECONDS, output)
    except Error as error:
        if isinstance(error, ToolError) or not output.seek(0, os.SEEK_END):
            raise ToolError(str(error)) from None  # The student's code has not run yet.
        return f"{error}\nDMA to a wrong address can bring the guest down."
    return _DEATHS.get(status, f"The program exited in this step, with status {status}.")


class Trial:
    """The random inputs, and then what the guest reported and what the card saw."""

    def __init__(self, attempt: Attempt) -> None:
        rng = np.random.default_rng(attempt.seed)
        n = 16 * int(rng.integers(70, 90)) + int(rng.integers(1, 16))
        self.a = rng.integers(2, 1 << 32, dtype=np.uint32)
        self.x, self.y = rng.integers(0, 1 << 32, (2, n), np.uint32)
        self.data = rng.bytes(COPY_BYTES)
        self._page_offset = 4 * int(rng.integers(100, 900))
        # QEMU's teaching device has the same vendor. One comes before the card, and one after.
        before, self.slot, after = sorted(map(int, rng.choice(range(2, 25), 3, replace=False)))
        others = "-device", f"edu,addr={before:x}", "-device", f"edu,addr={after:x}"

        parts = find_parts()
        with Device("rtl", PRESET) as device, tempfile.TemporaryFile() as output:
            built = self._build(attempt, parts.compiler, device)
            card, self.memory_bytes = Card(device, quiet=True), device.config.memory_bytes
            guest = Guest(parts, built, options=others, slot=self.slot)
            self._ending = _boot(guest, card, output)
            self.record, read = card.record, device.driver.transport.read_memory
            self.mark, self.copied = (
                read(MARK_OFFSET, 4),
                read(COPY_OFFSET, COPY_BYTES + GUARD_BYTES),
            )
            output.seek(0)
            text = output.read(_MAX_OUTPUT).decode(errors="replace")
        self._reports = defaultdict[str, dict[str, str]](dict)
        for step, name, value in _REPORT.findall(text):
            self._reports[step][name] = value
        if printed := _REPORT.sub("", text).strip():
            print(printed[:_MAX_SHOWN], file=sys.stderr)

    @classmethod
    def of(cls, attempt: Attempt) -> "Trial":
        if cls not in attempt.kept:
            attempt.kept[cls] = cls(attempt)
        trial: Trial = attempt.kept[cls]
        return trial

    def reports(self, step: str) -> dict[str, str]:
        """Of a step that neither hung nor crashed, and in which the card refused nothing."""
        reports = self._reports[step]
        if "ended" not in reports:
            raise Failed(self._ending + self.refusal(step))
        if reports.get("error", "0") != "0":
            raise Failed(f"The card's ERROR is not 0 afterwards.{self.refusal(step)}")
        return reports

    def refusal(self, step: str) -> str:
        """The card's first complaint, other than the one that the step `refusal` asks for."""
        skipped = step in ("refusal", "axpy")
        unasked = self.record.refusals[skipped:]
        return f"\nThe card refused: {unasked[0]}." if unasked else ""

    def _build(self, attempt: Attempt, compiler: Path, device: Device) -> bytes:
        """Of the student's folder it takes driver.c alone."""
        with tempfile.TemporaryDirectory(prefix="eddy-") as scratch:
            folder = Path(scratch)
            texts = {
                "driver.c": attempt.text("driver.c"),
                "driver.h": (_HERE / "starter/driver.h").read_text(encoding="utf-8"),
                "harness.c": (_HERE / "harness.c").read_text(encoding="utf-8"),
                "inputs.h": self._inputs(),
            }
            for name, text in texts.items():
                (folder / name).write_text(text, encoding="utf-8")
            files = folder / "driver.c", folder / "harness.c", _HERE / "starter/kernels.cu"
            try:
                built, warnings = program.build(files, compiler, device.config, with_driver=False)
            except CompileError as error:
                raise Failed(str(error).replace(scratch + os.sep, "")) from None
        print(warnings.replace(scratch + os.sep, ""), end="", file=sys.stderr)
        return built

    def _inputs(self) -> str:
        macros = {
            "A": self.a,
            "SMALL": SMALL,
            "COPY_BYTES": COPY_BYTES,
            "GUARD_BYTES": GUARD_BYTES,
            "PAGE_OFFSET": self._page_offset,
            "MARK_OFFSET": MARK_OFFSET,
            "COPY_OFFSET": COPY_OFFSET,
            "STEP_SECONDS": STEP_SECONDS,
        }
        arrays = {"x": self.x, "y": self.y, "data": np.frombuffer(self.data, np.uint32)}
        lines = [f"#define {name} {value}" for name, value in macros.items()]
        for name, words in arrays.items():
            lines.append(f"static const uint32_t {name}[] = {{{', '.join(map(hex, words))}}};")
        return "\n".join([*lines, ""])
