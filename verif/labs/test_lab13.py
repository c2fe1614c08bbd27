"""Lab 13. Each check boots a guest."""

import pytest

from verif.labs.student import check, edit, solved, started, unpassed

pytestmark = pytest.mark.slow


def failed(folder, seed):
    return {name: v.message for name, v in check(folder, seed).items() if v.state == "failed"}


def test_the_starter_fails_at_its_first_function(tmp_path, seed):
    [(step, message)] = failed(started("driver", tmp_path), seed).items()
    assert step == "find" and "NOT_WRITTEN" in message


def test_the_solution_passes_and_what_it_prints_is_shown(tmp_path, seed, capsys):
    edit(solved("driver", tmp_path) / "driver.c", "closedir(", 'printf("hello"); closedir(')
    assert unpassed(check(tmp_path, seed)) == {}
    assert capsys.readouterr().err == "hello\n"


def test_eddys_own_driver_cannot_be_called_and_errors_name_the_students_line(tmp_path, seed):
    source = solved("driver", tmp_path) / "driver.c"
    edit(source, "closedir(devices);", "eddy_open(0, 0);")
    assert "undefined reference to `eddy_open'" in failed(tmp_path, seed)["find"]
    edit(source, "eddy_open(0, 0);", "oops;")
    assert "\ndriver.c:" in failed(tmp_path, seed)["find"]


@pytest.mark.parametrize(
    "old, new, step, message",
    [
        ("ids[1] == EDDY_PCI_DEVICE_ID", "ids[1] != EDDY_PCI_DEVICE_ID", "find", "same vendor"),
        ("to - EDDY_GLOBAL_BASE + i", "to + i", "load", "segmentation fault"),
        ("REGISTER(card, EDDY_REG_GRID_Y) = 1;", "", "launch", "BAD_LAUNCH: the grid is (8, 0, 1)"),
        ("command |= 2 | 4;", "command |= 2;", "dma", "NOT_BUS_MASTER"),
        ("part = PAGE_BYTES - (uintptr_t)start % PAGE_BYTES;", "part = bytes;", "dma", "lie apart"),
        (
            "    load_image(card, &kernels_image);",
            "while (n--) y[n] += a * x[n]; return 0;",
            "axpy",
            "no launch",
        ),
    ],
    ids=["vendor", "pointer", "grid", "master", "pages", "cpu"],
)
def test_a_mistake_fails_its_own_step_with_a_hint(tmp_path, seed, old, new, step, message):
    edit(solved("driver", tmp_path) / "driver.c", old, new)
    failures = failed(tmp_path, seed)
    assert list(failures) == [step] and message in failures[step]
