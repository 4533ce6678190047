"""The C# wrapper, on .NET and on Mono. ctest names the build folder in TRACKD_BUILD."""

import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from toolchain import HERE, PACKAGE, PROJECT, Toolchain

BUILD = Path(os.environ["TRACKD_BUILD"])
RECORDING = BUILD / "tests/race.recording"


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    toolchain = Toolchain(BUILD, tmp_path_factory.mktemp("csharp"))
    if not toolchain.has("dotnet"):
        pytest.skip("there is no .NET, which comes from conda-forge through micromamba")
    toolchain.compile_wrapper()
    return toolchain


@pytest.fixture(params=["dotnet", "mono"])
def runtime(request, tools):
    if not tools.has(request.param):
        pytest.skip(f"there is no {request.param}")
    return request.param


@pytest.fixture(scope="module")
def track(tools):
    """The shipping file, which is the recording's first record."""
    data = RECORDING.read_bytes()
    (size,) = struct.unpack_from("<Q", data, 48)
    (tools.folder / "race.trackd").write_bytes(data[56 : 56 + size])
    return tools.folder / "race.trackd"


@pytest.fixture(scope="module")
def programs(tools):
    replay = [HERE / "Replay.cs", HERE / "Recording.cs", tools.write_columns()]
    return {
        "tests": tools.compile("WrapperTests.exe", HERE / "WrapperTests.cs"),
        "replay": tools.compile("Replay.exe", *replay),
    }


def code_of(page):
    return re.findall(r"```csharp\n(.*?)```", (PROJECT / "docs" / page).read_text(), re.S)


def test_the_wrapper(tools, runtime, programs, track):
    cases = re.findall(r"public static void (\w+)", (HERE / "WrapperTests.cs").read_text())
    passed = re.findall(r"passed (\w+)", tools.run(runtime, programs["tests"], track))
    assert cases and sorted(passed) == sorted(cases)


def test_it_gives_the_servers_bits(tools, runtime, programs):
    ticks, compared = map(int, re.findall(r"\d+", tools.run(runtime, programs["replay"], RECORDING)))
    assert ticks > 1000 and compared > 1000 * ticks


def test_the_guides_program_races_eight_cars_outside_the_checkout(tools, track, tmp_path):
    program = (PACKAGE / "Samples~/Race/Program.cs").read_text()
    assert code_of("csharp.md") == [program] and program.count("\n") < 60
    copy = shutil.copytree(PACKAGE, tmp_path / "csharp", ignore=shutil.ignore_patterns("bin", "obj"))
    # The empty folder stands for NuGet: the build needs no package.
    (tmp_path / "none").mkdir()
    flags = ["--source", tmp_path / "none", "--disable-build-servers", "--output", tmp_path / "out"]
    tools.dotnet("build", copy / "Samples~/Race", *flags)
    table = tools.dotnet(tmp_path / "out/Race.dll", track)
    rows = re.findall(r"(\d)\. car (\d): (\d+) laps, best ([\d.]+) s", table)
    assert [row[0] for row in rows] == sorted(row[1] for row in rows) == list("12345678"), table
    assert all(int(laps) >= 2 and float(best) > 5 for *_, laps, best in rows), table


def test_the_unity_components_and_the_engines_guides_compile(tools):
    sources = [HERE / "EngineStubs.cs", *PACKAGE.glob("Unity/*.cs")]
    for page in ("unity.md", "godot.md"):
        (code,) = code_of(page)
        sources.append(tools.folder / f"{page}.cs")
        sources[-1].write_text(code)
    assert tools.compile("Engines.dll", *sources).exists()
