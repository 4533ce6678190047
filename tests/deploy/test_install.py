"""What `cmake --install` leaves is enough for its users, wherever it is put."""

import re
import shutil
import subprocess

import pytest

from project import BUILD, DEPLOY, ENVIRONMENT, SOURCE, attempt, eventually, run

# A fixed place, so that a compiler cache knows the example again.
WORK = BUILD / "tests/deploy/install"
PREFIX = WORK / "prefix"
TRACKCTL = PREFIX / "bin/trackctl"


@pytest.fixture(scope="module", autouse=True)
def installed():
    shutil.rmtree(WORK, ignore_errors=True)
    run("cmake", "--install", BUILD, "--prefix", WORK / "first")
    (WORK / "first").rename(PREFIX)
    run(TRACKCTL, "sample", WORK)
    yield
    shutil.rmtree(WORK)


@pytest.fixture(scope="module")
def example():
    cache = ["-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") else []
    run("cmake", "-S", PREFIX / "share/doc/trackd/example", "-B", WORK / "example", "-G", "Ninja",
        f"-DCMAKE_PREFIX_PATH={PREFIX}", *cache)
    run("cmake", "--build", WORK / "example", env={"CCACHE_BASEDIR": str(SOURCE)})
    return WORK / "example"


@pytest.fixture
def server(tmp_path):
    log, free = tmp_path / "log", "127.0.0.1:0"
    command = [PREFIX / "bin/trackd", "--listen", free, "--http", free, "--data", tmp_path / "data"]
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, env=ENVIRONMENT) as process:
        try:
            found = eventually(lambda: re.search(r'"grpc":"([^"]+)"', log.read_text()), "listening")
            yield {"TRACKD_SERVER": found[1]}
        finally:
            process.kill()


@pytest.mark.parametrize("program", ["trackd", "trackctl", "trackbot"])
def test_each_program_has_the_projects_version(program):
    version = re.search(r"project\(trackd VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
    assert run(PREFIX / "bin" / program, "--version") == f"{program} {version}\n"


def test_the_proto_files_compile_by_themselves(tmp_path):
    protos = PREFIX / "share/trackd/proto"
    names = sorted(path.relative_to(protos) for path in protos.rglob("*.proto"))
    assert [name.name for name in names] == sorted(p.name for p in SOURCE.glob("proto/trackd/v1/*"))
    run("protoc", f"-I{protos}", f"--descriptor_set_out={tmp_path / 'all'}", *names)


def test_the_headers_claim_no_name_but_trackd():
    assert sorted(path.name for path in (PREFIX / "include").iterdir()) == ["trackd", "trackd.h"]
    public = sorted(path.name for path in (PREFIX / "include/trackd").iterdir())
    assert public == ["client.h", "core.h", "internal", "v1"]
    macros = {name for path in (PREFIX / "include/trackd/internal").rglob("*.h")
              for name in re.findall(r"^#define (\w+)", path.read_text(), re.M)}
    assert macros and all(name.startswith("TRACKD_") for name in macros), macros


def test_the_cmake_package_does_not_lead_back_to_the_checkout():
    files = list(PREFIX.rglob("*.cmake"))
    assert files and not [path for path in files if str(SOURCE) in path.read_text()]


def test_the_example_bot_laps(example, server):
    run(TRACKCTL, "import", "ring", WORK / "sample.json", env=server)
    report = re.fullmatch(r"a lap in (\S+) s, 0 ticks off\n", run(example / "bot", "ring", env=server))
    assert report and 30 < float(report[1]) < 70
    assert "missing" in attempt(example / "bot", "missing", env=server).stderr


def test_the_core_optimises_as_the_server_does(example, server):
    run(TRACKCTL, "import", "ring", WORK / "sample.json", env=server)
    run(TRACKCTL, "optimize", "ring", env=server)
    theirs = run(TRACKCTL, "export", "ring", "-", "--format", "raceline-csv", env=server)
    assert theirs.count("\n") > 100
    assert run(example / "offline", input=(WORK / "sample.json").read_text()) == theirs


def test_systemd_accepts_the_unit(tmp_path):
    def complaints(text):
        (tmp_path / "trackd.service").write_text(text.replace("/usr/bin/", f"{PREFIX}/bin/"))
        result = attempt("systemd-analyze", "verify", "--man=no", tmp_path / "trackd.service")
        # It also reports on the system's own units.
        return [line for line in result.stderr.splitlines() if "trackd.service" in line]

    unit = (DEPLOY / "debian/trackd.service").read_text()
    assert complaints(unit) == []
    assert complaints(unit.replace("ProtectHome", "ProtectHouse")) != []
