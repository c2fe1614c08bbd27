"""Runs a user's Python file for what it defines."""

import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from eddy.base.cache import digest
from eddy.base.errors import ConfigError
from eddy.base.text import read_bytes

from .backends import Request
from .watchers import Watcher

MAX_FILE_BYTES = 16 << 20

_loaded: dict[Path, tuple[bytes, ModuleType]] = {}
"""Each with the source that it was made from."""


class _OpensDevice(BaseException):
    """What follows in the file is its work, and no definition."""


class _UntilFirstDevice(Watcher):
    def adjust(self, request: Request) -> Request:
        raise _OpensDevice


def load_file(file: Path) -> ModuleType:
    """Imports it, as far as its first `Device`. It can import the files beside it.

    Until the file is edited, this and any `import` give the same module. So a table and a unit have
    the same enum of operations, whichever files they are in.
    """
    if file.suffix != ".py" or not file.is_file():
        raise ConfigError(f"there is no Python file {file}")
    path, source = file.resolve(), read_bytes(file, ConfigError, MAX_FILE_BYTES)
    if path not in _loaded and _is_from(imported := sys.modules.get(path.stem), path):
        assert imported
        _loaded[path] = source, imported
    if path not in _loaded or _loaded[path][0] != source:
        try:
            _loaded[path] = source, _run(path, source)
        except (Exception, SystemExit) as error:
            raise ConfigError(f"cannot load {file}: {_describe(error, path)}") from error
    return _loaded[path][1]


def _run(path: Path, source: bytes) -> ModuleType:
    module = ModuleType(_name(path))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    search_path = sys.path[:]
    sys.path.insert(0, str(path.parent))
    try:
        with _UntilFirstDevice():
            # Not through a loader, whose bytecode cache can miss an edit made within a second.
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except _OpensDevice:
        pass
    except BaseException:
        del sys.modules[module.__name__]
        raise
    finally:
        sys.path[:] = search_path
    return module


def _name(path: Path) -> str:
    """The file's own, unless that would hide another module, as `random.py` would."""
    name = path.stem
    if name in sys.modules:
        is_free = _is_from(sys.modules[name], path)
    elif name.isidentifier():
        found = importlib.util.find_spec(name)
        is_free = not (found and found.origin) or Path(found.origin).resolve() == path
    else:
        is_free = False
    return name if is_free else f"eddy_user_{digest(bytes(path))}"


def _is_from(module: ModuleType | None, path: Path) -> bool:
    file = getattr(module, "__file__", None)
    return isinstance(file, str) and Path(file).resolve() == path


def _describe(error: BaseException, path: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [each.lineno for each in frames if each.filename == str(path)]
    where = f"line {lines[-1]}: " if lines else ""
    return f"{where}{type(error).__name__}: {error}"
