// The driver against the tyre car on every circuit: no spin, no tick off the track, and a lap
// within 5% of what the car's true limits allow.
#include <cstdlib>
#include <map>
#include <set>

#include "core/formats/samples/sample_circuit.h"
#include "core/formats/vehicles/vehicle_csv.h"
#include "core/optimize/optimizer.h"
#include "core/track/edit/track_manager.h"
#include "core/track/edit/vehicle_patch.h"
#include "core/world/world.h"
#include "tests/support/lap_rig.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

struct LapCircuit {
  std::string name;
  std::string file;     // Empty for the sample circuit.
  std::string vehicle;  // A preset, "truck", or the file of a table.
};

struct LapTrial {
  std::string name;
  int laps = 3;
  LapRigOptions options;
};

struct LapCase {
  LapCircuit circuit;
  bool optimised = false;
  LapTrial trial;
};

void PrintTo(const LapCase& one, std::ostream* out) {
  *out << one.circuit.name << (one.optimised ? "_optimised_" : "_raw_") << one.trial.name;
}

Vehicle LapVehicle(const std::string& name) {
  if (name.ends_with(".csv")) {
    PutVehicle edit{.name = "table"};
    Must(AddVehicleTables({ReadFile(RealData(name))}, edit));
    return Must(PatchedVehicle(Must(FindVehicle("gt")), edit));
  }
  if (name != "truck") return Must(FindVehicle(name));
  return {.top_speed_mps = 33,
          .lateral_grip_mps2 = 5,
          .braking_mps2 = 6,
          .drive_mps2 = 2,
          .power_w_per_kg = 35,
          .drag_per_m = 0.0004,
          .length_m = 9,
          .width_m = 2.5,
          .wheelbase_m = 5.5,
          .max_steer_rad = 0.7};
}

// Each is optimised once in a process.
const Track& LapTrack(const LapCircuit& circuit, bool optimised) {
  static auto& tracks = *new std::map<std::pair<std::string, bool>, Track>;
  if (const auto found = tracks.find({circuit.name, optimised}); found != tracks.end())
    return found->second;
  Track track;
  if (optimised) {
    const Track& raw = LapTrack(circuit, false);
    TrackManager manager({raw}, 0, {});
    Must(manager.Apply(Must(Optimize(Road(raw), {.vehicle = LapVehicle(circuit.vehicle)})).edits,
                       World()));
    track = manager.workspace().track;
  } else if (circuit.file.empty()) {
    track = MakeSampleCircuit().track;
  } else if (circuit.file.starts_with("stk/")) {
    track = RealStkTrack(circuit.file.substr(4));
  } else {
    track = Read(ReadFile(RealData(circuit.file)));
  }
  return tracks[{circuit.name, optimised}] = track;
}

std::vector<LapCircuit> LapCircuits() {
  std::vector<LapCircuit> circuits = {
      {"Sample", "", "gt"},
      {"Berlin", "tum/berlin_2018.csv", "gt"},
      {"Panorama", "tum3d/mount_panorama_edges.csv", "gt"},
      {"IndyPanorama", "tum3d/mount_panorama_edges.csv", "tum3d/av21_grip.csv"},
      {"EdgesMonza", "edges/assetto_corsa_gym/monza.csv", "gt"},
      {"Slam", "slam/e7_floor5_square.csv", "f1tenth"},
      {"FormulaSpielberg", "tum/tracks/Spielberg.csv", "formula"},
      {"RoadSample", "", "road"},
      {"RallySample", "", "rally"},
      {"StudentSample", "", "formula-student"},
      {"TruckSample", "", "truck"},
      {"TruckNorisring", "tum/tracks/Norisring.csv", "truck"}};
  for (const std::string name :
       {"Austin", "BrandsHatch", "Budapest", "Hockenheim", "IMS", "Monza", "Norisring",
        "Silverstone", "Spa", "Spielberg", "Suzuka", "YasMarina"})
    circuits.push_back({name, "tum/tracks/" + name + ".csv", "gt"});
  for (const std::string name : {"Oschersleben", "Spa", "YasMarina"})
    circuits.push_back({"Tenth" + name, "f1tenth/" + name + "_centerline.csv", "f1tenth"});
  for (const std::string name : {"city", "hacienda", "xr591"})
    circuits.push_back({"Stk_" + name, "stk/" + name, "kart"});
  return circuits;
}

std::vector<LapCase> LapCases() {
  const std::vector<LapTrial> everywhere = {{"usual"},
                                            {"delay100", 3, {.chassis = {.delay_s = 0.1}}},
                                            {"grip75", 5, {.truth = {.grip = 0.75}}},
                                            {"grip125", 5, {.truth = {.grip = 1.25}}}};
  const std::vector<LapTrial> on_a_few = {
      {"hz20", 3, {.ticks_per_s = 20}},
      {"hz500", 3, {.ticks_per_s = 500}},
      {"noise", 3, {.noise = 1}},
      {"nowheels", 3, {.sends_wheel_speeds = false}},
      {"bare", 3, {.sends_velocities = false, .sends_wheel_speeds = false}}};
  const std::set<std::string> few = {"Sample", "TruckSample", "Norisring", "TenthOschersleben"};
  std::vector<LapCase> cases;
  for (const LapCircuit& circuit : LapCircuits()) {
    for (const bool optimised : {false, true}) {
      for (const LapTrial& trial : everywhere) cases.push_back({circuit, optimised, trial});
    }
    if (!few.contains(circuit.name)) continue;
    for (const LapTrial& trial : on_a_few) cases.push_back({circuit, true, trial});
  }
  return cases;
}

class CircuitLaps : public testing::TestWithParam<LapCase> {};

// TRACKD_TEST_LAPS=1 prints a line for each case, and 2 prints every tick as well.
TEST_P(CircuitLaps, AreCleanAndOnTime) {
  const auto& [circuit, optimised, trial] = GetParam();
  if (!circuit.file.empty()) {
    SKIP_WITHOUT_REAL_DATA();
  }
  const char* const asked = std::getenv("TRACKD_TEST_LAPS");
  const std::string detail = asked == nullptr ? "" : asked;
  LapRigOptions options = trial.options;
  options.profile.vehicle = LapVehicle(circuit.vehicle);
  LapRig rig(LapTrack(circuit, optimised), options);
  const LapRigResult& result = rig.Run(trial.laps, [&] {
    if (detail == "2") fmt::print("{}\n", rig.Describe());
  });
  const double ratio = std::cmp_equal(result.laps_s.size(), trial.laps)
                           ? result.laps_s.back() / rig.PromisedLapS()
                           : kInfinity;
  // A lap much quicker than the promise would mean a car that has more than its stated limits.
  const bool passed =
      result.Clean() && result.bad_controls == 0 && ratio <= 1.05 && (ratio >= 0.99 || !optimised);
  const std::string name = testing::PrintToString(GetParam());
  const std::string line =
      fmt::format("{} {} ratio {:.3f} {}", passed ? "ok  " : "FAIL", name, ratio, Describe(result));
  if (!detail.empty()) fmt::print("{}\n", line);
  EXPECT_TRUE(passed) << (detail.empty() ? line : "");
}

// Its branch joins the main path at about 80 degrees.
TEST(BranchLaps, AKartDrivesThroughASharpMerge) {
  SKIP_WITHOUT_REAL_DATA();
  const Track track = RealStkTrack("xr591");
  LapRigOptions options{.profile = {LapVehicle("kart")}};
  for (const auto& [id, stored] : track.paths()) {
    if (!stored.path.closed) options.profile.route.branches.push_back(id);
  }
  LapRig rig(track, options);
  const LapRigResult& result = rig.Run(3);
  EXPECT_EQ(result.laps_s.size(), 3U);
  EXPECT_TRUE(result.Clean() && result.recoveries == 0) << Describe(result);
}

INSTANTIATE_TEST_SUITE_P(All, CircuitLaps, testing::ValuesIn(LapCases()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace trackd
