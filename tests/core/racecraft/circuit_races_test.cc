// Whole races on real circuits. TRACKD_TEST_LONG runs more seeds, laps and tracks.
#include <gtest/gtest.h>

#include <cstdlib>
#include <numeric>

#include "core/optimize/optimizer.h"
#include "core/track/edit/track_manager.h"
#include "tests/core/racecraft/race_tracks.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

bool RacesAreLong() { return std::getenv("TRACKD_TEST_LONG") != nullptr; }

Track RacingCircuit(const std::string& file) {
  return file.starts_with("stk/") ? RealStkTrack(file.substr(4)) : Read(ReadFile(RealData(file)));
}

Track WithRacingLine(const Track& raw, const Vehicle& vehicle) {
  TrackManager manager({raw}, 0, {});
  Must(manager.Apply(Must(Optimize(Road(raw), {.vehicle = vehicle})).edits, World()));
  return manager.workspace().track;
}

// Skills are evenly spread from `least` to 1, in a random order but for the best, which is last.
std::vector<RaceRigEntry> MixedField(size_t count, double least, const std::string& vehicle,
                                     Random& random) {
  std::vector<RaceRigEntry> entries(count);
  for (size_t i = 0; i < count; ++i) {
    entries[i] = RacerOfSkill(
        std::lerp(least, 1.0, static_cast<double>(i) / static_cast<double>(count - 1)), vehicle);
    if (i + 1 < count) std::swap(entries[i], entries[random.Below(i + 1)]);
  }
  return entries;
}

double TimeOfLaps(const RaceRigCar& car, int laps) {
  return std::accumulate(car.laps_s.begin(), car.laps_s.begin() + laps, 0.0);
}

void ExpectAFairRace(const Track& track, std::uint64_t seed) {
  constexpr int kLaps = 5;
  Random random(seed);
  const std::vector<RaceRigEntry> entries = MixedField(20, 0.7, "gt", random);
  RaceRig rig(track, entries);
  ASSERT_TRUE(rig.Race(kLaps)) << rig.Describe();
  EXPECT_LT(rig.WorstContactMps(), 2) << rig.Describe();
  EXPECT_LE(rig.PlaceOf(19), 3);
  for (size_t i = 0; i < entries.size(); ++i) {
    RaceRig alone(track, {entries[i]});
    ASSERT_TRUE(alone.Race(kLaps));
    EXPECT_LT(TimeOfLaps(rig[i], kLaps), 1.04 * TimeOfLaps(alone[0], kLaps)) << "car " << i;
  }
}

TEST(CircuitRaces, OfFiveLapsAreCleanAndQuickAndLetTheBestComeThrough) {
  SKIP_WITHOUT_REAL_DATA();
  if (!RacesAreLong()) GTEST_SKIP() << "TRACKD_TEST_LONG is not set";
  for (const std::string name : {"Monza", "Spa"}) {
    SCOPED_TRACE(name);
    const Track raw = RacingCircuit("tum/tracks/" + name + ".csv");
    ExpectAFairRace(raw, 1);
    ExpectAFairRace(WithRacingLine(raw, RacingVehicle("gt")), 2);
  }
}

TEST(CircuitRaces, GetTwentyCarsThroughTheFirstCornerWithoutContact) {
  SKIP_WITHOUT_REAL_DATA();
  for (const std::string name : {"Monza", "Spa"}) {
    Random random(3);
    RaceRig rig(RacingCircuit("tum/tracks/" + name + ".csv"), MixedField(20, 0.7, "gt", random));
    rig.RunFor(55);
    EXPECT_LT(rig.WorstContactMps(), 2) << name << " " << rig.Describe();
    for (const RaceRigCar& car : rig.cars()) {
      EXPECT_GT(car.progress_m, 1000) << name;
      EXPECT_EQ(car.off_track_ticks, 0) << name;
    }
  }
}

TEST(CircuitRaces, AllFinishWithForksAndInEitherDirection) {
  SKIP_WITHOUT_REAL_DATA();
  std::vector<std::pair<std::string, std::string>> races = {
      {"stk/xr591", "kart"}, {"slam/e7_floor5_square.csv", "f1tenth"}};
  if (RacesAreLong()) {
    races.insert(races.end(), {{"stk/hacienda", "kart"},
                               {"stk/city", "kart"},
                               {"f1tenth/Oschersleben_centerline.csv", "f1tenth"},
                               {"f1tenth/Spa_centerline.csv", "f1tenth"},
                               {"f1tenth/YasMarina_centerline.csv", "f1tenth"},
                               {"tum/berlin_2018.csv", "gt"},
                               {"tum3d/mount_panorama_edges.csv", "gt"},
                               {"edges/assetto_corsa_gym/monza.csv", "truck"}});
    for (const auto& file : FilesIn(RealData("tum/tracks"), {".csv"}))
      races.emplace_back("tum/tracks/" + file.filename().string(), "gt");
  }
  Random random(20);
  for (const auto& [file, vehicle] : races) {
    const Track track = RacingCircuit(file);
    std::vector<RaceRigEntry> entries =
        MixedField(20 + (RacesAreLong() ? random.Below(21) : 0), 0.7, vehicle, random);
    const bool reversed = random.Chance(0.3);
    for (RaceRigEntry& entry : entries) {
      entry.style.aggression = random.Between(0, 1);
      entry.profile.route.reversed = reversed;
      for (const auto& [id, path] : track.paths()) {
        if (path.path.from != kNoInterface && path.path.rejoin != kNoInterface &&
            random.Chance(0.5))
          entry.profile.route.branches.push_back(id);
      }
    }
    RaceRig rig(track, entries, {.ticks_per_s = 50});
    EXPECT_TRUE(rig.Race(1)) << file << " " << rig.Describe();
    RecordProperty(file, fmt::format("{} cars, {:.0f} s, {} contacts, worst {:.1f}", entries.size(),
                                     rig.now_s(), rig.contacts().size(), rig.WorstContactMps()));
  }
}

}  // namespace
}  // namespace trackd
