"""The driver as a library, and the manifest by which Vulkan's loader finds it."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from eddy.base.cache import cached, digest

from .. import library
from .api import API
from .instances import API_VERSION

_MANIFEST = "eddy.json"
_CHOOSERS = "VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"


def environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """One in which the loader finds Eddy, and no other driver. Layers stay as they are."""
    kept = {name: value for name, value in inherited.items() if name not in _CHOOSERS}
    # Loaders before 1.3.207 know only the second name.
    return kept | dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), str(_manifest()))


def _manifest() -> Path:
    names = (each.name for each in API.calls if each.name.startswith("vk"))
    sources = {
        name: Path(__file__).with_name(name).read_text(encoding="utf-8")
        for name in ("icd.c", "window.c")
    }
    sources["functions.h"] = "".join(f'{{"{name}", {name}}},\n' for name in names)
    driver = {
        "library_path": str(library.shared(API, sources, "libeddy-vulkan.so")),
        "api_version": ".".join(map(str, API_VERSION)),
    }
    text = json.dumps({"file_format_version": "1.0.0", "ICD": driver}, ensure_ascii=False)
    data = os.fsencode(text)
    return cached("icd", digest(data), lambda to: (to / _MANIFEST).write_bytes(data)) / _MANIFEST
