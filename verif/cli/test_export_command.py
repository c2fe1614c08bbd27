"""`eddy export`. verif/fpga/test_export.py runs what it writes."""

from pathlib import Path

import numpy as np
import pytest

from eddy import ops, soc

TINY = ("--config", "tiny")
MINE = """
import numpy as np
def copy(x): return x.copy()
def peek(x): return x.item()
def fail(x): return 1 / 0
"""


@pytest.mark.slow
def test_the_words_give_the_call_that_python_would_make(eddy):
    np.save("w.npy", w := np.arange(36, dtype=np.int8).reshape(3, 3, 2, 2))
    words = "conv2d input:5x5x2:int8 w.npy 2,1 relu=true scale=0.5 dtype=int8 zero_point=-3"
    assert eddy("export", *words.split(), *TINY, "-o", "my layer.h").status == 0
    options = {"relu": True, "scale": 0.5, "dtype": np.int8, "zero_point": -3}
    arguments = soc.Input((5, 5, 2), np.int8), w, (2, 1)
    expected = soc.export(ops.conv2d, arguments, options, config="tiny", name="my_layer")
    assert Path("my layer.h").read_text() == expected
    assert eddy("export", "axpy", "-2", *["input:4:int32"] * 2, *TINY, "-o", "a.h").status == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("matmull -o f.h", "nor one of attention"),
        ("matmul input:4x4:int8 -o f.h", "missing a required argument: 'b'"),
        ("sum input:4x4 -o f.h", "cannot read the argument 'input:4x4'"),
        ("sum input:4:int9 -o f.h", "dtype must be"),
        ("sum input:4:int8 axis=0 axis=1 -o f.h", "axis is given twice"),
        ("sum absent.npy -o f.h", "cannot read absent.npy"),
        ("mine.py:absent -o f.h", "does not define absent"),
        ("mine.py:np -o f.h", "cannot call numpy"),
        ("mine.py:peek input::int8 -o f.h", "ExportError: cannot export a function that reads"),
        ("mine.py:fail input:1:int8 -o f.h", "mine.py:fail raised ZeroDivisionError"),
        ("mine.py:copy x.npy -o x.npy", "would overwrite the input"),
        ("mine.py:copy x.npy -o mine.py", "would overwrite the input"),
    ],
)
def test_a_mistake_is_one_message_and_changes_no_file(eddy, words, message):
    Path("mine.py").write_text(MINE)
    np.save("x.npy", np.ones(3))
    before = {each: each.read_bytes() for each in Path().glob("*.*")}
    result = eddy("export", *words.split(), *TINY)
    assert result.status == 1 and message in result.err
    assert {each: each.read_bytes() for each in Path().glob("*.*")} == before
