"""A small Linux guest: the system's kernel, and a RAM disk with BusyBox and one program."""

import stat
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from eddy.base.cache import cached, digest
from eddy.base.errors import Error, ToolError

from .card import Card
from .machine import OutOfTime, run_machine
from .packages import Parts
from .registers import DEVICE_ID, VENDOR_ID

RAM = "512M"
_KERNEL_OPTIONS = (
    "console=ttyS0 quiet panic=-1",
    "no_timer_check",  # On a busy host, Linux would take an emulated timer for a broken one.
    "cryptomgr.notests mitigations=off",  # These cost seconds under emulation.
    "transparent_hugepage=never",  # Making those moves locked pages too.
    f"card={VENDOR_ID:x}:{DEVICE_ID:x}",
)
_FOLDERS = ("bin", "dev", "modules", "proc", "sys", "tmp")
_LOG_LINES = 20


@dataclass(frozen=True)
class Guest:
    """It runs `program` as root and powers off. With `shell`, it leaves that to the user.

    `options` are more of QEMU's, and `slot` is the card's on the bus.
    """

    parts: Parts
    program: bytes | None
    shell: bool = False
    kvm: bool = False
    options: Sequence[str] = ()
    slot: int | None = None

    def boot(
        self, card: Card, seconds: float | None = None, stdout: IO[bytes] | None = None
    ) -> int:
        """The program's exit status, as a shell gives it."""
        with tempfile.TemporaryDirectory(prefix="eddy-") as scratch:
            folder, stdin = Path(scratch), None if self.shell else subprocess.DEVNULL
            command = self._command(folder)
            try:
                ended = run_machine(
                    command, card, slot=self.slot, seconds=seconds, stdin=stdin, stdout=stdout
                )
            except OutOfTime as error:
                raise OutOfTime(_with_log(str(error), folder)) from None
            if ended:
                raise ToolError(f"QEMU failed with status {ended}")
            if not (status := (folder / "status").read_bytes().strip()).isdigit():
                raise Error(_with_log("the guest stopped before its program had ended", folder))
            return int(status)

    def _command(self, folder: Path) -> list[str]:
        # Linux unpacks archives that follow each other into one tree.
        own = {"program": self.program} if self.program else {}
        (folder / "initrd").write_bytes(_system(self.parts).read_bytes() + _archive(own))
        run = "run=shell" if self.shell else "run=program"
        return [
            str(self.parts.qemu),
            *("-machine", "q35", "-accel", "kvm" if self.kvm else "tcg", "-m", RAM),
            *("-nodefaults", "-no-user-config", "-display", "none"),
            *("-action", "reboot=reset" if self.shell else "reboot=shutdown"),
            *("-kernel", str(self.parts.kernel), "-initrd", str(folder / "initrd")),
            *("-append", " ".join([*_KERNEL_OPTIONS, run])),
            # In a shell, Ctrl-C is the guest's.
            *("-chardev", f"stdio,id=user,signal={'off' if self.shell else 'on'}"),
            *("-serial", f"file:{folder / 'log'}"),
            *("-serial", "chardev:user"),
            *("-serial", f"file:{folder / 'status'}"),
            *self.options,
        ]


def _with_log(message: str, folder: Path) -> str:
    """And the last lines of the kernel's log, which has only its errors."""
    log = (folder / "log").read_text(errors="replace") if (folder / "log").exists() else ""
    return "\n".join([message, *log.splitlines()[-_LOG_LINES:]])


def _system(parts: Parts) -> Path:
    """The archive of all but the program."""
    files = {
        "init": Path(__file__).with_name("init.sh").read_bytes(),
        "bin/busybox": parts.busybox.read_bytes(),
        **{f"modules/{n}-{each.name}": each.read_bytes() for n, each in enumerate(parts.modules)},
    }

    def build(entry: Path) -> None:
        (entry / "system.cpio").write_bytes(_archive(dict.fromkeys(_FOLDERS) | files))

    return cached("guests", digest(*_FOLDERS, *files, *files.values()), build) / "system.cpio"


def _archive(files: Mapping[str, bytes | None]) -> bytes:
    """In cpio's format `newc`, which Linux reads. None is a folder. All belongs to root."""
    archive = bytearray()
    for inode, (name, data) in enumerate({**files, "TRAILER!!!": b""}.items(), start=1):
        mode = (stat.S_IFDIR if data is None else stat.S_IFREG) | 0o755
        owner, group, links, date, devices, checksum = 0, 0, 1, 0, (0, 0, 0, 0), 0
        path, contents = name.encode() + b"\0", data or b""
        fields = inode, mode, owner, group, links, date, len(contents), *devices, len(path)
        header = b"070701" + b"".join(b"%08x" % each for each in (*fields, checksum))
        for part in (header + path, contents):
            archive += part + bytes(-len(part) % 4)
    return bytes(archive)
