"""The installed C library is enough for a game, and the guides' code works with it."""

import re
import shutil
import tempfile
from pathlib import Path

import pytest

from project import BUILD, SOURCE, attempt, run

WARNINGS = ["-Wall", "-Wextra", "-Wno-missing-field-initializers", "-Werror"]
has_its_dependencies = pytest.mark.skipif(
    not list(BUILD.glob("libtrackd_dependencies.a")), reason="it was built without TRACKD_SOURCES_DIR")


@pytest.fixture(scope="module")
def prefix():
    """Outside the checkout, and moved after it was installed."""
    with tempfile.TemporaryDirectory() as folder:
        run("cmake", "--install", BUILD, "--component", "c", "--strip", "--prefix", f"{folder}/first")
        yield Path(folder, "first").rename(Path(folder, "second"))


@pytest.fixture(scope="module")
def lib(prefix):
    return next(prefix.rglob("libtrackd.a")).parent


@pytest.fixture(scope="module")
def track(prefix):
    run(BUILD / "tests/write_sample", prefix / "ring.trackd")
    return prefix / "ring.trackd"


def build(lib, source, package, *command):
    flags = run("pkg-config", "--cflags", "--libs", *package.split(),
                env={"PKG_CONFIG_PATH": str(lib / "pkgconfig")})
    program = source.with_suffix("")
    run(*command, *WARNINGS, source, "-o", program, *flags.split(), "-lm")
    return program


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (SOURCE / "docs" / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("package, flags", [
    ("trackd", []), ("trackd-static", []),
    pytest.param("--static trackd", ["-static"], marks=has_its_dependencies)])
def test_a_short_program_races_eight_cars_with_no_server(prefix, lib, track, tmp_path, package, flags):
    source = Path(shutil.copy(prefix / "share/doc/libtrackd/race.c", tmp_path))
    assert source.read_text().count("\n") < 60
    program = build(lib, source, package, "cc", "-std=c99", "-pedantic", "-O1", *flags)
    environment = {"LD_LIBRARY_PATH": str(lib) if package == "trackd" else ""}
    results = re.findall(r"place (\d), best lap (\S+) s", run(program, track, env=environment))
    assert sorted(place for place, _ in results) == list("12345678")
    assert all(35 < float(lap) < 50 for _, lap in results), results
    assert "trackctl export" in attempt(program, source, env=environment).stderr


@has_its_dependencies
def test_it_is_small_and_needs_only_the_runtimes(lib):
    assert (lib / "libtrackd.so").stat().st_size < 3_000_000
    needed = re.findall(r"NEEDED.*\[(.+?)\.so", run("readelf", "-d", lib / "libtrackd.so"))
    assert "libc" in needed
    assert all(re.fullmatch(r"lib(c|m|stdc\+\+|gcc_s|pthread)|ld-.*", name) for name in needed), needed


def test_it_exports_the_headers_functions_and_nothing_else(prefix, lib):
    declared = set(re.findall(r"^TRACKD_API [^(]*?(\w+)\(", (prefix / "include/trackd.h").read_text(), re.M))
    assert "trackd_drive_tick" in declared and all(name.startswith("trackd_") for name in declared)
    for table, file in [("--dynamic", lib / "libtrackd.so"), ("--extern-only", BUILD / "lib/libtrackd.a")]:
        assert set(re.findall(r"^\w+ \w (\S+)", run("nm", "--defined-only", table, file), re.M)) == declared


def test_it_comes_with_its_notices(prefix):
    notices = (prefix / "share/doc/libtrackd/THIRD-PARTY-NOTICES.txt").read_text()
    assert "Apache License" in notices and "Victor Zverovich" in notices


@has_its_dependencies
def test_it_configures_with_no_installed_package(tmp_path):
    sources = re.search(r"TRACKD_SOURCES_DIR:PATH=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    nothing = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ["PACKAGE", "LIBRARY", "INCLUDE"]]
    run("cmake", "-S", SOURCE, "-B", tmp_path, "-G", "Ninja", "-DTRACKD_LIBRARY_ONLY=ON",
        f"-DTRACKD_SOURCES_DIR={sources}", f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", *nothing)
    assert "libtrackd.so" in run("ninja", "-C", tmp_path, "-t", "commands")


def test_the_c_guide_runs(lib, track, tmp_path):
    (tmp_path / "guide.c").write_text("""
        #include <stdio.h>
        #include <stdlib.h>
        #include <trackd.h>
        #define CHECK(call) if ((call) != TRACKD_OK) return fputs(trackd_last_error(), stderr), 1
        static char file_bytes[1 << 20];
        int main(void) {
          size_t file_size = fread(file_bytes, 1, sizeof file_bytes, stdin);
        """ + "".join(blocks("c.md", "c")) + "}\n")
    program = build(lib, tmp_path / "guide.c", "trackd-static", "cc", "-std=c99", "-pedantic")
    with track.open("rb") as file:
        assert run(program, stdin=file) == "car 1 leads a field of 4\n"


def test_the_unreal_guides_race_laps_in_centimetres(lib, tmp_path):
    (tmp_path / "TrackdRace.h").write_text(blocks("unreal.md", "cpp")[0])
    (tmp_path / "game.cc").write_text("""
        #include <algorithm>
        #include <cstdio>
        #include "TrackdRace.h"
        struct FVector { double X, Y, Z; };
        int main() {
          static char File[1 << 20];
          FTrackdRace Race;
          if (!Race.Start(File, std::fread(File, 1, sizeof File, stdin), 1)) return 1;
          const auto [P, Q] = Race.Grid[0].pose;
          FVector At{P.x, P.y, P.z};
          double Yaw = 2 * std::atan2(Q.z, Q.w), Speed = 0, Rate = 0, Time = 0;
          for (; Race.Laps[0] < 2 && Time < 200; Time += 0.02) {
            const FVector Forward{std::cos(Yaw), std::sin(Yaw), 0};
            const FVector Velocity{100 * Speed * Forward.X, 100 * Speed * Forward.Y, 0};
            Race.Report(0, At, Forward, Velocity, Rate);
            if (!Race.Tick(Time)) return std::fputs(trackd_last_error(), stderr), 1;
            const double Most = 12.5 / std::max(Speed, 1.0);
            Rate = std::clamp(Speed * std::tan(Race.WheelAngles[0]) / 2.7, -Most, Most);
            Yaw += Rate * 0.02, At.X += Velocity.X * 0.02, At.Y += Velocity.Y * 0.02;
            Speed = std::max(0.0, Speed + (5.3 * Race.Throttles[0] - 12 * Race.Brakes[0]) * 0.02);
          }
          std::printf("%f", Time);
        }""")
    program = build(lib, tmp_path / "game.cc", "trackd-static", "c++", "-std=c++17", "-fno-exceptions",
                    "-fno-rtti", "-Wshadow", "-Wundef")
    run(BUILD / "tests/write_sample", tmp_path / "level.trackd", "level")
    with (tmp_path / "level.trackd").open("rb") as file:
        assert 70 < float(run(program, stdin=file)) < 100
