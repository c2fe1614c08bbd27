import pytest

import eddy
from eddy.runtime.configuration import resolve
from eddy_rtl import Components

TEXT = '# Größe\nformat = 1\npreset = "tiny"\nwarps = 8\nscheduler = "gto"\n'
EXPECTED = eddy.Config.preset("tiny", warps=8, scheduler="gto")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    path = tmp_path / "my gpu.toml"
    path.write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert resolve(path) == resolve(str(path)) == EXPECTED


def test_settings_apply_after_the_file_and_the_file_after_its_preset(tmp_path):
    (path := tmp_path / "gpu.toml").write_text(TEXT)
    changed = resolve(path, ["warps = 2", "fpu=False", "scheduler=rr"])
    assert changed == eddy.Config.preset("tiny", warps=2, fpu=False)


def test_a_scheduler_file_is_found_beside_the_configuration(tmp_path):
    (path := tmp_path / "gpu.toml").write_text('scheduler = "mine.py:Mine"')
    assert resolve(path).scheduler == f"{tmp_path / 'mine.py'}:Mine"


@pytest.mark.parametrize("version", ["", "format = 1"])
@pytest.mark.parametrize(
    ("fields", "lanes"),
    [("", 32), ("memory_mib = 16", 32), ("memory_mib = 8", 8), ("cores = 8\nstack_kib = 64", 8)],
)
def test_a_file_of_version_1_keeps_8_lanes_only_if_more_stacks_would_not_fit(
    tmp_path, version, fields, lanes
):
    (path := tmp_path / "gpu.toml").write_text(f'{version}\npreset = "default"\n{fields}')
    assert resolve(path).lanes == lanes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Nothing.", "empty"),
        ("format = 3", "format must be 1 or 2"),
        ("format = 2\nmemory_mib = 8", "1024 stacks"),
        ("lanes = 32\nmemory_mib = 8", "1024 stacks"),
        ("memory_mib = 2", "256 stacks"),
        ("wraps = 4", "'wraps'.*did you mean 'warps'"),
        ("warps = 3", "warps must be"),
        ('warps = "4"', "warps must be"),
        ("warps: 4", "not valid TOML.*line 1"),
        ("[gpu]\nwarps = 4", r"remove the \[gpu\] header"),
        ('preset = "huge"', "unknown preset"),
        ("#" * 2**21, "limit of 1,048,576 bytes"),
        ("warps = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("a = " + "{a = " * 5000 + "1" + "}" * 5000, "nested too deeply"),
        ("a." * 400_000 + "a = 1", "nested too deeply"),
        ("lanes = " + "9" * 5000, "not valid TOML"),
        ("cores = [0x" + "f" * 5000 + "]", "100 digits"),
    ],
    ids=lambda text: text[:12],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, text, message):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(eddy.ConfigError, match=rf"bad\.toml.*{message}"):
        eddy.Device("model", path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "cuda"}, "backend must be"),
        ({"config": "tinny"}, "did you mean 'tiny'"),
        ({"config": "absent.toml"}, "cannot read absent.toml"),
        ({"config": {"warps": 4}}, "Config.preset"),
        ({"mem_latency": 0}, "mem_latency must be"),
        ({"check": "yes"}, "check must be"),
        ({"profile": [0, 1]}, "profile must be"),
        ({"isa": "rv32"}, "isa must be"),
        ({"components": {"alu": None}}, "components must be"),
        ({"backend": "serial:absent", "components": Components()}, "hardware that is built"),
        ({"backend": "model", "waves": "out.fst"}, "only on the"),
        ({"wave_cycles": (0, 10)}, "wave_cycles needs"),
    ],
)
def test_bad_device_options_are_refused_before_any_build(options, message, monkeypatch, tmp_path):
    monkeypatch.setenv("EDDY_CACHE", str(tmp_path))
    with pytest.raises(eddy.ConfigError, match=message):
        eddy.Device(**options)
    assert not any(tmp_path.iterdir())


def test_a_transport_built_for_another_configuration_is_refused(model):
    from eddy.model import ModelTransport

    with pytest.raises(eddy.ConfigError, match="warps=4, but config has warps=32"):
        eddy.Device(ModelTransport(model.config))
