"""Debian's TORCS: its circuits, cars and robots, and running a race with no display."""

import os
import re
import shutil
import socket
import subprocess
import xml.etree.ElementTree as ElementTree
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
DATA = Path("/usr/share/games/torcs")
OUR_MODULE = "trackd_robot"
# The other built-in robots are copies of these, or are slower.
RIVAL_MODULES = ("inferno", "berniw", "bt", "olethros")
OTHER_MODULES = ("tita", "lliaw", "damned", "berniw2", "inferno2")


@dataclass(frozen=True)
class Robot:
    module: str
    index: int


@dataclass(frozen=True)
class Finish:
    place: int
    laps: int
    race_s: float
    best_lap_s: float | None  # None if no lap was valid.
    damage: int


OURS = Robot(OUR_MODULE, 0)


def circuits(category="*"):
    return {path.name: path for path in sorted(DATA.glob(f"tracks/{category}/*")) if path.is_dir()}


def mesh_of(circuit):
    text = (circuit / f"{circuit.name}.xml").read_text("latin-1")
    return circuit / re.search(r'name="3d description" val="([^"]+)"', text)[1]


def robots_driving(car, modules):
    found = []
    for module in modules:
        text = (DATA / "drivers" / module / f"{module}.xml").read_text("latin-1")
        listed = re.findall(r'<section name="(\d+)">.*?"car name" val="([^"]+)"', text, re.DOTALL)
        found += [Robot(module, int(index)) for index, name in listed if name == car][:1]
    return found


def field_for(car):
    """The robots that drive this car, and then one of each other module that has a car of its class."""
    modules = RIVAL_MODULES + OTHER_MODULES
    field = robots_driving(car, modules)
    for other in sorted(DATA.glob(f"cars/*-{car.rpartition('-')[2]}")):
        field += robots_driving(other.name, [name for name in modules if all(one.module != name for one in field)])
    return field


def setup_of(car):
    """The default set-up of the first built-in robot that has one for this car."""
    for robot in robots_driving(car, RIVAL_MODULES + OTHER_MODULES):
        if (path := DATA / "drivers" / robot.module / str(robot.index) / "default.xml").exists():
            return path
    return DATA / "cars" / car / f"{car}.xml"


def _section(name, *children, **values):
    section = ElementTree.Element("section", name=name)
    for key, value in values.items():
        tag = "attstr" if isinstance(value, str) else "attnum"
        ElementTree.SubElement(section, tag, name=key.replace("_", " "), val=str(value))
    section.extend(children)
    return section


def _write_params(path, *sections):
    root = ElementTree.Element("params", name=path.stem, type="param")
    root.extend(sections)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path, "UTF-8", xml_declaration=True)


def _read_finishes(path):
    finishes = {}
    for rank in ElementTree.parse(path).iterfind(".//section[@name='Rank']/section"):
        value = {one.get("name"): one.get("val") for one in rank}
        finishes[Robot(value["module"], int(value["idx"]))] = Finish(
            int(rank.get("name")), int(value["laps"]), float(value["time"]),
            float(value["best lap time"]) or None, int(value["dammages"]))
    return finishes


class Game:
    """TORCS's installed modules and robots, with ours beside them in `folder`."""

    def __init__(self, folder, headers):
        self.installed = next(Path("/usr/lib").glob("*/torcs/torcs-bin")).parent
        self.folder = folder
        ours = folder / "drivers" / OUR_MODULE / f"{OUR_MODULE}.so"
        if not ours.parent.exists():
            ours.parent.mkdir(parents=True)
            (folder / "modules").symlink_to(self.installed / "modules")
            for robot in (self.installed / "drivers").iterdir():
                (folder / "drivers" / robot.name).symlink_to(robot)
        newest = max((HERE / name).stat().st_mtime for name in ("robot.cc", "messages.h"))
        if not ours.exists() or ours.stat().st_mtime < newest:
            subprocess.run(["c++", "-std=c++20", "-O1", "-Wall", "-shared", "-fPIC", "-isystem", headers,
                            "-I", HERE.parents[1], HERE / "robot.cc", "-o", ours], check=True)

    def race(self, scratch, circuit, car, robots, laps, bridge=None):
        """Returns each robot's Finish, and our laps as (seconds, valid).

        `bridge` is called with our robot's socket, and returns when the race is over. There are no
        finishes if it ends the race early. Each race has a new home, so no robot remembers another.
        """
        home = scratch / "home"
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir()
        shutil.copytree(DATA / "config", home / "config")
        _write_params(home / "drivers" / OUR_MODULE / f"{OUR_MODULE}.xml", _section(
            "Robots", _section("index", _section("0", car_name=car, team="trackd"))))
        grid = _section("Starting Grid", rows=2, distance_to_start=25, distance_between_columns=20,
                        offset_within_a_column=10, initial_speed=0, initial_height=0.2)
        track = _section("1", category=circuit.parent.name)
        ElementTree.SubElement(track, "attstr", name="name", val=circuit.name)
        header, listed = _section("Header"), _section("1")
        for named in (header, listed):
            ElementTree.SubElement(named, "attstr", name="name", val="Race")
        drivers = [_section(str(place), module=robot.module, idx=robot.index)
                   for place, robot in enumerate(robots, 1)]
        _write_params(home / "race.xml", header, _section("Tracks", track), _section("Races", listed),
                      _section("Race", grid, type="race", starting_order="drivers list", laps=laps),
                      _section("Drivers", *drivers))

        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours, open(scratch / "torcs.log", "w") as log:
            with theirs:
                game = subprocess.Popen(
                    [self.installed / "torcs-bin", "-l", home, "-L", self.folder, "-D", DATA, "-r",
                     home / "race.xml"],
                    cwd=DATA, stdout=log, stderr=log, pass_fds=[theirs.fileno()],
                    env=os.environ | {"HOME": str(home), "LD_LIBRARY_PATH": str(self.installed / "lib"),
                                      "TRACKD_TORCS_SOCKET": str(theirs.fileno()),
                                      "TRACKD_TORCS_SETUP": str(setup_of(car)),
                                      "TRACKD_TORCS_LAPS": str(home / "laps")})
            try:
                if bridge is not None:
                    bridge(ours.fileno())
            finally:
                ours.close()
                game.wait()
        results = list(home.glob("results/*/*.xml"))
        rows = (home / "laps").read_text().splitlines() if (home / "laps").exists() else []
        own_laps = [(float(seconds), valid == "1") for seconds, valid in map(str.split, rows)]
        return (_read_finishes(results[0]) if results else {}), own_laps
