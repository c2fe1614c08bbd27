"""`eddy qemu`, up to where a guest would boot."""

import shutil
import subprocess
from pathlib import Path

import pytest

import eddy
from eddy.host.qemu import packages
from eddy.host.qemu.command_line import shared_ram

MODEL = "--backend", "model", "--config", "tiny"


def fake_qemu(script):
    (path := Path("qemu").absolute()).write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def fake_kernel(path, release):
    """The version's text is where the word at 0x20E says, less 0x200."""
    path.parent.mkdir(parents=True, exist_ok=True)
    header = bytes(0x202) + b"HdrS" + bytes(8) + (0x100).to_bytes(2, "little")
    path.write_bytes(header.ljust(0x300, b"\0") + f"{release} (built) #1".encode())
    return path


@pytest.mark.parametrize(
    "options, size",
    [
        ("", "128M"),
        ("-m 512", "512M"),
        ("-m 1G --m size=1.5G,slots=2,maxmem=8G", "1.5G"),
        ("-machine q35 -append m -object memory-backend-file,id=other,size=1M", "128M"),
    ],
)
def test_the_ram_of_a_command_line_is_shared(options, size):
    added = shared_ram(["qemu", *options.split()])
    assert added[1].startswith("memory-backend-memfd,") and f",size={size}," in added[1]


def test_a_users_own_ram_is_kept_if_dma_can_reach_it_and_refused_if_not():
    for use in ("-M q35,memory-backend=a", "-numa node,memdev=a"):
        for good in ("memory-backend-memfd,id=a", '{"qom-type":"memory-backend-memfd","id":"a"}'):
            assert shared_ram(["qemu", "-object", good, *use.split()]) == []
        for bad in ("memory-backend-memfd,id=a,share=off", "memory-backend-file,id=a", "{", ""):
            with pytest.raises(eddy.Error, match="cannot reach the RAM in 'a'"):
                shared_ram(["qemu", "-object", bad, *use.split()])


def test_run_adds_to_the_users_words_and_gives_qemus_status(command):
    qemu = fake_qemu('printf "%s\\n" "$@"; exit 7')
    result = command("qemu", "run", *MODEL, qemu, "-name", "a b;$c", "--config")
    assert result.status == 7 and result.out.splitlines()[:3] == ["-name", "a b;$c", "--config"]
    assert "x-pci-proxy-dev" in result.out
    assert command("qemu", "run", *MODEL, "--", fake_qemu("kill -9 $$")).status == 137


def test_run_stops_qemu_when_its_time_is_up(command):
    qemu = fake_qemu("echo $$; exec sleep 600")
    result = command("qemu", "run", *MODEL, "--timeout", 1, qemu)
    assert result.status == 1 and "stopped after 1 seconds" in result.err
    assert not result.out or not Path("/proc", result.out.strip()).exists()


@pytest.mark.parametrize(
    "words, message",
    [
        ("run -- no-such-qemu", "there is no program no-such-qemu"),
        ("run -- -m 1G", "put qemu-system-x86_64 before"),
        ("run -- true -m lots", "-m must give a size"),
        ("run --set memory_mib=1024 -- true", "takes up to 512"),
        ("demo --backend serial:nothing", "must be rtl, fast or model"),
        ("boot", "needs a terminal"),
    ],
)
def test_bad_input_is_refused_before_anything_is_built(command, words, message):
    result = command("qemu", *words.split())
    assert result.status == 1 and message in result.err


def test_one_error_names_every_missing_package(command, monkeypatch, tmp_path):
    # The package `busybox` has a program of that name too, which needs libraries.
    shutil.copy(shutil.which("true"), tmp_path / "busybox")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("EDDY_GUEST_KERNEL", raising=False)
    monkeypatch.setattr(packages, "ROOT", tmp_path)
    result = command("qemu", "demo")
    wanted = "apt install qemu-system-x86 gcc libc6-dev busybox-static linux-image-cloud-amd64\n"
    assert result.status == 1 and wanted in result.err
    monkeypatch.setenv("EDDY_GUEST_KERNEL", "busybox")
    assert "busybox, which is no vmlinuz" in command("qemu", "demo").err


@pytest.mark.slow
def test_the_kernel_is_the_newest_for_clouds_or_the_one_that_is_named(monkeypatch, tmp_path):
    monkeypatch.delenv("EDDY_GUEST_KERNEL", raising=False)
    monkeypatch.setattr(packages, "ROOT", tmp_path)
    for release in ("6.1.0-9-cloud", "6.1.0-10-cloud", "6.12.0-1"):
        fake_kernel(tmp_path / f"boot/vmlinuz-{release}", release)
    (tmp_path / "boot/vmlinuz-7-cloud").write_text("not a kernel")
    assert packages.find_parts().kernel.name == "vmlinuz-6.1.0-10-cloud"

    own = fake_kernel(tmp_path / "unpacked/boot/mine", "5.0")
    (folder := tmp_path / "unpacked/lib/modules/5.0/kernel/drivers/uio").mkdir(parents=True)
    for name in ("uio_pci_generic.ko.xz", "uio_other.ko.xz", "uio.ko.xz"):
        (folder / name).touch()
    monkeypatch.setenv("EDDY_GUEST_KERNEL", str(own))
    parts = packages.find_parts()
    assert parts.kernel == own
    assert parts.modules == (folder / "uio.ko.xz", folder / "uio_pci_generic.ko.xz")


@pytest.mark.slow
def test_a_program_that_cannot_be_built_says_why(command):
    Path("main.c").write_text("int main(void) { return missing; }")
    Path("eddy_pci.cu").write_text("__global__ void nothing() {}")
    for files, message in (
        ("main.c", "main.c:1:"),
        ("absent.c", "absent.c: No such file"),
        ("main.c notes.txt", "notes.txt is not a .c"),
        ("eddy_pci.cu", "needs a .c file"),
        ("main.c eddy_pci.cu", "two headers would be named eddy_pci.h"),
    ):
        result = command("qemu", "boot", *MODEL, *files.split())
        assert result.status == 1 and message in result.err


@pytest.mark.slow
def test_the_driver_is_clean_c_and_an_edited_copy_is_not_replaced(command):
    assert [command("qemu", "driver", "out").status for _ in range(2)] == [0, 0]
    strict = "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-O2", "-c"
    subprocess.run(["gcc", *strict, *Path("out").glob("*.c")], check=True)
    Path("out/eddy_pci.c").write_text("mine")
    assert "would overwrite" in command("qemu", "driver", "out").err
    assert Path("out/eddy_pci.c").read_text() == "mine"
