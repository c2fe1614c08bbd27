import shutil

import numpy as np
import pytest

from verif.cli.conftest import eddy
from verif.debug.driving import KERNEL

__all__ = ["eddy"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working directory, with `kernel.cu` and its input."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(KERNEL, tmp_path)
    np.save("x.npy", np.arange(40, dtype=np.float32))
    return tmp_path
