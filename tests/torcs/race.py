"""Races trackd against TORCS's built-in robots. `./run torcs` installs and builds what it needs.

trackd gets a circuit's mesh, the layer that is its road, where the car stands, and a preset with the
car's size. It practises for ten laps, and then races from a standing start. Each rival is timed
alone over as many laps, unless --field puts them all in one race.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import game

# The line is optimised again after each of these stints, for the car as it is then known.
PRACTICE_LAPS = (3, 3, 4)
# The longest break in the road's layer that the tracer carries on over.
MAX_GAP_M = 5
# Beyond half the car's width.
SPARE_MARGIN_M = 0.35


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./run torcs", description=__doc__.partition("\n\n")[2])
    parser.add_argument("--track", action="append", metavar="NAME",
                        help="a circuit, or road, oval or dirt for all of that kind; road by default")
    parser.add_argument("--car", default="car1-trb1", metavar="NAME", help="one of TORCS's cars")
    parser.add_argument("--preset", default="gt", metavar="NAME", help="the vehicle that trackd starts from")
    parser.add_argument("--laps", type=int, default=5, metavar="N", help="of the timed race")
    parser.add_argument("--field", type=int, default=1, metavar="N",
                        help="how many cars race together, with trackd's last on the grid")
    parser.add_argument("--through", choices=("replica", "library", "obstacles"), default="replica",
                        help="a local replica, libtrackd, or the server with the rivals as obstacles")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each circuit")
    parser.add_argument("--telemetry", type=Path, metavar="DIR", help="write a CSV file for each stint there")
    parser.add_argument("--rival-times", type=Path, metavar="FILE",
                        help="keep the rivals' times there, and do not measure them again")
    parser.add_argument("--keep-practice", type=Path, metavar="DIR",
                        help="keep each circuit's session and practice there, and do not repeat them")
    parser.add_argument("--build", type=Path, default=Path("build"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    options.circuits = []
    for name in options.track or ["road"]:
        chosen = [game.circuits()[name]] if name in game.circuits() else list(game.circuits(name).values())
        if not chosen:
            parser.error(f"{name} is no circuit; they are {', '.join(game.circuits())}")
        options.circuits += chosen
    if not (game.DATA / "cars" / options.car).is_dir():
        cars = sorted(path.name for path in (game.DATA / "cars").iterdir())
        parser.error(f"{options.car} is no car; they are {', '.join(cars)}")
    options.rivals = (game.robots_driving(options.car, game.RIVAL_MODULES)
                      or game.robots_driving(options.car, game.OTHER_MODULES))
    options.field_rivals = game.field_for(options.car)
    if options.laps < 1 or not 1 <= options.field <= len(options.field_rivals) + 1:
        parser.error(f"--laps must be positive, and --field 1 to {len(options.field_rivals) + 1} for this car")
    return options


@contextlib.contextmanager
def server(build, scratch):
    """Runs trackd on a free port, and names it in TRACKD_SERVER."""
    with open(scratch / "trackd.log", "w") as log:
        process = subprocess.Popen([build / "bin/trackd", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0",
                                    "--data", scratch / "data", "--log-level", "info"], stderr=log)
    try:
        while not (found := re.search(r'"grpc":"([^"]+)"', (scratch / "trackd.log").read_text())):
            if process.poll() is not None:
                sys.exit((scratch / "trackd.log").read_text())
            time.sleep(0.02)
        os.environ["TRACKD_SERVER"] = found[1]
        yield
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def scratch_for(options, circuit):
    if not options.keep_practice:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    scratch = options.keep_practice.resolve() / f"{circuit.name}-{options.car}-{options.preset}"
    if not (scratch / "practice.json").exists():
        shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True, exist_ok=True)
    yield scratch


class Event:
    """All that happens at one circuit."""

    def __init__(self, options, torcs, circuit, scratch):
        self.options, self.torcs, self.circuit, self.scratch = options, torcs, circuit, scratch

    def trackctl(self, *words):
        done = subprocess.run([self.options.build / "bin/trackctl", *map(str, words), "--json"],
                              capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"trackctl {words[0]}: {done.stderr.strip() or done.stdout.strip()}")
        return json.loads(done.stdout.splitlines()[-1] if words[0] in ("trace", "optimize") else done.stdout)

    def race(self, robots, laps, *bridge_words):
        """Returns the finishes, our laps, and what the bridge printed."""
        printed = []

        def bridge(socket):
            printed.append(subprocess.run(
                [self.options.build / "bin/torcs_bridge", str(socket), *bridge_words],
                pass_fds=[socket], stdout=subprocess.PIPE, text=True, check=True).stdout)

        return *self.torcs.race(self.scratch, self.circuit, self.options.car, robots, laps,
                                bridge if bridge_words else None), "".join(printed)

    def drive(self, name, rivals, laps):
        how = self.options.through
        if how == "library":
            how = self.scratch / "torcs.trackd"
            self.trackctl("export", "torcs", how, "--format", "ship")
        words = ["drive", how, self.scratch / "state", "learnt"]
        if self.options.telemetry:
            self.options.telemetry.mkdir(parents=True, exist_ok=True)
            words.append(self.options.telemetry.resolve() / f"{self.circuit.name}-{name}.csv")
        return self.race([*rivals, game.OURS], laps, *words)[:2]

    def practise(self):
        car = json.loads(self.race([game.OURS], 1, "describe")[2])
        self.trackctl("mesh", "add", "torcs", game.mesh_of(self.circuit), "--frame", "godot",
                      "--layer", "road=TKMN*")
        self.trackctl("trace", "torcs", "--layers", "road", "--max-gap", MAX_GAP_M,
                      f"--start={car.pop('start')}", f"--direction={car.pop('direction')}")
        self.trackctl("vehicle", "set", "torcs", "car", "--base", self.options.preset,
                      *(f"--{name}={value}" for name, value in car.items()))
        laps = []
        for stint, count in enumerate(PRACTICE_LAPS):
            self.trackctl("optimize", "torcs", "--vehicle", "learnt" if stint > 0 else "car",
                          "--margin", car["width"] / 2 + SPARE_MARGIN_M)
            laps += self.drive(f"practice{stint + 1}", [], count)[1]
        return laps

    def practise_once(self):
        """Starts the race from the end of the practice, which may be that of an earlier run."""
        laps, state = self.scratch / "practice.json", self.scratch / "practice.state"
        if not laps.exists():
            driven = self.practise()
            shutil.copy(self.scratch / "state", state)
            laps.write_text(json.dumps(driven))
        shutil.copy(state, self.scratch / "state")
        return json.loads(laps.read_text())

    def time_rivals(self):
        """Returns the best lap and the best race of the rivals, each driving alone."""
        file, key = self.options.rival_times, f"{self.circuit.name} {self.options.car} {self.options.laps}"
        kept = json.loads(file.read_text()) if file and file.exists() else {}
        if key not in kept:
            kept[key] = self.best_of([finish for rival in self.options.rivals
                                      for finish in self.race([rival], self.options.laps)[0].values()])
            if file:
                file.write_text(json.dumps(kept))
        return kept[key]

    def best_of(self, finishes):
        return (min((one.best_lap_s for one in finishes if one.best_lap_s), default=None),
                min((one.race_s for one in finishes if one.laps >= self.options.laps), default=None))

    def run(self):
        practice = self.practise_once()
        finishes, laps = self.drive("race", self.options.field_rivals[:self.options.field - 1], self.options.laps)
        ours = finishes.pop(game.OURS, None)
        rival_lap_s, rival_race_s = self.best_of(finishes.values()) if finishes else self.time_rivals()
        return {"track": self.circuit.name, "car": self.options.car,
                "best_lap_s": ours and ours.best_lap_s,
                "race_s": ours.race_s if ours and ours.laps >= self.options.laps else None,
                "place": ours and ours.place, "damage": ours and ours.damage,
                "best_rival_lap_s": rival_lap_s, "best_rival_race_s": rival_race_s,
                "median_rival_damage": statistics.median(one.damage for one in finishes.values()) if finishes else None,
                "valid_laps": sum(valid for _, valid in laps),
                "laps": [{"time_s": seconds, "valid": valid} for seconds, valid in laps],
                "practice_laps": [{"time_s": seconds, "valid": valid} for seconds, valid in practice]}


def ratio_of(result):
    both = result.get("best_lap_s") and result.get("best_rival_lap_s")
    return result["best_lap_s"] / result["best_rival_lap_s"] if both else None


def describe(result, options):
    if "error" in result:
        return f"{result['track']:<12}{result['error']}"
    cells = [f"{value:>9.{digits}f}" if value is not None else f"{'-':>9}" for value, digits in (
        (result["best_lap_s"], 2), (result["best_rival_lap_s"], 2), (ratio_of(result), 3), (result["damage"], 0),
        *([(result["median_rival_damage"], 0), (result["place"], 0)] if options.field > 1 else []))]
    history = " | ".join(" ".join(f"{lap['time_s']:.1f}{'' if lap['valid'] else '*'}" for lap in result[key])
                         for key in ("practice_laps", "laps"))
    return f"{result['track']:<12}{''.join(cells)}{result['valid_laps']:>5}/{options.laps}  {history}"


def describe_races(results):
    raced = [result for result in results if result.get("place")]
    won = [result for result in raced if result["place"] == 1]
    gentler = [result for result in raced if result["damage"] < result["median_rival_damage"]]
    return (f"Starting last, trackd won {len(won)} of {len(results)} races. It took less damage than the median robot "
            f"in {len(gentler)}, and in {sum(result in gentler for result in won)} of those that it won. "
            f"In all it took {sum(result['damage'] for result in raced)} points, and the median robot "
            f"{sum(result['median_rival_damage'] for result in raced):.0f}.")


def main():
    options = parse_arguments()
    options.build = options.build.resolve()
    torcs = game.Game(options.build / "torcs/lib", options.build / "torcs/include")
    if not options.json:
        field = f"{'median':>9}{'place':>9}" if options.field > 1 else ""
        print(f"{'circuit':<12}{'best lap':>9}{'rival':>9}{'ratio':>9}{'damage':>9}{field}{'valid':>7}"
              "  practice | race (* is not valid)")
    results = []
    for circuit in options.circuits:
        with scratch_for(options, circuit) as scratch, server(options.build, scratch):
            try:
                results.append(Event(options, torcs, circuit, scratch).run())
            except (RuntimeError, subprocess.CalledProcessError) as error:
                results.append({"track": circuit.name, "error": str(error)})
        print(json.dumps(results[-1]) if options.json else describe(results[-1], options), flush=True)
    ratios = [ratio for ratio in map(ratio_of, results) if ratio]
    valid = sum(result.get("valid_laps") == options.laps for result in results)
    if not options.json and ratios:
        print(f"Of {len(results)} circuits, {valid} had only valid laps, and trackd was the faster on "
              f"{sum(ratio < 1 for ratio in ratios)}. The mean of {len(ratios)} ratios is {statistics.mean(ratios):.3f}.")
    if not options.json and options.field > 1:
        print(describe_races(results))
    return 1 if any("error" in result for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
