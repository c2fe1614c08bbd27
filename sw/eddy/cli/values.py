"""A kernel's arguments from the words of a command line, and its arrays back to files."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eddy import Device, DeviceArray, Kernel, LaunchError, LocalMemory
from eddy.compiler import Kind, Parameter

_WORDS = {"null": None, "true": True, "false": False}


def integers(option: str, text: str) -> tuple[int, ...]:
    """Such as `16,4` or `16x4`."""
    if not re.fullmatch(r"\d{1,20}(\s*[,x]\s*\d{1,20})*", text.strip()):
        raise LaunchError(f"{option} takes whole numbers with commas between them, not {text!r}")
    return tuple(map(int, re.findall(r"\d+", text)))


class Arguments:
    """The `values` for a launch. Input files are only ever read."""

    def __init__(
        self, device: Device, kernel: Kernel | None, texts: Sequence[str], out: Path | None
    ) -> None:
        parameters = kernel.signature.parameters if kernel else ()
        if kernel and len(texts) != len(parameters):
            raise LaunchError(
                f"{kernel.signature} takes {len(parameters)} arguments, but got {len(texts)}"
            )
        self.values = [_value(device, *pair) for pair in zip(parameters, texts, strict=True)]
        self._out = out
        self._arrays = {
            parameter.name or f"argument{number}": (value, value.get().tobytes())
            for number, (parameter, value) in enumerate(
                zip(parameters, self.values, strict=True), 1
            )
            if isinstance(value, DeviceArray)
        }
        if out:
            inputs = {Path(text).resolve() for text in texts}
            for name in self._arrays:
                if (path := out / f"{name}.npy").resolve() in inputs:
                    raise LaunchError(
                        f"--out would overwrite the input {path}; name another folder"
                    )
            out.mkdir(parents=True, exist_ok=True)

    def collect(self) -> dict[str, NDArray[Any]]:
        """Saves the arrays if there is a folder for them, and gives those that changed."""
        changed = {}
        for name, (array, before) in self._arrays.items():
            host = array.get()
            if self._out:
                np.save(self._out / f"{name}.npy", host)
            if host.tobytes() != before:
                changed[name] = host
        return changed


def _value(device: Device, parameter: Parameter, text: str) -> Any:
    if text.lower().endswith(".npy"):
        array = _load(Path(text))
        if parameter.kind is Kind.POINTER:
            return device.asarray(array)
        return array.reshape(())[()] if array.size == 1 else array
    match text.split(":"):
        case ["zeros", shape, dtype]:
            return device.zeros(integers("the shape of zeros:SHAPE:DTYPE", shape), dtype)
        case ["local", size] if size.isdecimal():
            return LocalMemory(int(size))
        case [word] if word.lower() in _WORDS:
            return _WORDS[word.lower()]
    for parse in (int, lambda text: int(text, 0), float):
        with suppress(ValueError):
            return parse(text)
    raise LaunchError(
        f"cannot read {text!r} as the argument for {parameter}; give a number, FILE.npy, "
        "zeros:SHAPE:DTYPE (as in zeros:64x64:float32), local:BYTES or null"
    )


def _load(path: Path) -> NDArray[Any]:
    try:
        # Mapped, so that a header that claims terabytes is refused and not believed.
        return np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise LaunchError(f"cannot read {path}: {error.strerror}") from None
    except Exception as error:  # NumPy lets its parser's many kinds through.
        raise LaunchError(f"{path} is not an array of numbers from numpy.save: {error}") from None
