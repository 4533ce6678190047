#include <numeric>

#include "core/race/pace_control.h"
#include "tests/core/race/race_rig.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

Track PaceCircuit() {
  Random random(2);
  return Flattened(ClosedTrack(WindingLoop(random, 300, 1500), 12));
}

struct StyledRun {
  // Of the laps from the third on.
  double MeanS() const {
    return std::accumulate(laps_s.begin() + 2, laps_s.end(), 0.0) /
           static_cast<double>(laps_s.size() - 2);
  }

  std::vector<double> laps_s;
  double fastest_mps = 0;
  double slowest_mps = kInfinity;  // After the first lap.
  int mishaps = 0;                 // Spins, and trips off the track.
};

StyledRun DriveInStyle(const Guide& guide, const DriverStyle& style, size_t laps, double skill = 1,
                       const char* vehicle = "gt") {
  TyreRace race(guide, 1, vehicle);
  race.styles = {style};
  race.drivers[0]->vehicle.skill = skill;
  StyledRun run;
  bool was_on_track = true;
  race.RunLaps(laps, [&] {
    run.fastest_mps = std::max(run.fastest_mps, race.SpeedMps(0));
    if (race.out.laps[0] > 0) run.slowest_mps = std::min(run.slowest_mps, race.SpeedMps(0));
    const bool on_track = race.cars[0].ground().on_track;
    run.mishaps += std::exchange(was_on_track, on_track) && !on_track ? 1 : 0;
  });
  run.laps_s = race.laps_s[0];
  run.laps_s.resize(laps, kInfinity);
  run.mishaps += race.cars[0].spins();
  return run;
}

void ExpectTargetsMet(const Track& track, const char* vehicle) {
  const Guide guide(track);
  const double best_s = DriveInStyle(guide, {}, 3, 1, vehicle).laps_s[2];
  for (const double share : {1.03, 1.15, 1.5}) {
    const StyledRun run = DriveInStyle(guide, {.target_lap_s = share * best_s}, 4, 1, vehicle);
    if (std::getenv("TRACKD_TEST_LONG") != nullptr) {
      fmt::print("{}, target {:.2f} s: {:.2f}, {:.2f}, {:.2f}, {:.2f}\n", vehicle, share * best_s,
                 run.laps_s[0], run.laps_s[1], run.laps_s[2], run.laps_s[3]);
    }
    EXPECT_NEAR(run.laps_s[2] / best_s, share, 0.01 * share) << vehicle;
    EXPECT_NEAR(run.laps_s[3] / best_s, share, 0.01 * share) << vehicle;
    EXPECT_EQ(run.mishaps, 0) << vehicle;
  }
  // One that is out of reach holds nothing back.
  EXPECT_EQ(DriveInStyle(guide, {.target_lap_s = 0.6 * best_s}, 3, 1, vehicle).laps_s[2], best_s);
}

TEST(DriverPace, ATargetLapIsMetByTheThirdLap) {
  for (const char* vehicle : {"gt", "kart"}) ExpectTargetsMet(PaceCircuit(), vehicle);
}

TEST(DriverPace, ATargetLapIsMetOnRealCircuits) {
  SKIP_WITHOUT_REAL_DATA();
  ExpectTargetsMet(Read(ReadFile(RealData("tum/tracks/Norisring.csv"))), "formula");
  ExpectTargetsMet(Read(ReadFile(RealData("f1tenth/Oschersleben_centerline.csv"))), "f1tenth");
  if (std::getenv("TRACKD_TEST_LONG") == nullptr) return;
  for (const auto& file : FilesIn(RealData("tum/tracks"), {".csv"}))
    ExpectTargetsMet(Read(ReadFile(file)), "gt");
}

TEST(DriverPace, ASlowerDriverLosesItsTimeInTheBendsAndNotOnTheStraights) {
  const Guide guide(StadiumTrack());
  const StyledRun best = DriveInStyle(guide, {}, 3);
  for (const StyledRun& slow : {DriveInStyle(guide, {}, 3, 0.5),
                                DriveInStyle(guide, {.target_lap_s = 1.27 * best.MeanS()}, 3)}) {
    // Half of the grip gives 0.71 of the speed in a bend.
    EXPECT_LT(slow.slowest_mps, 0.76 * best.slowest_mps);
    // It gains at least as much speed from one bend to the next.
    EXPECT_GT(slow.fastest_mps - slow.slowest_mps, 0.95 * (best.fastest_mps - best.slowest_mps));
  }
}

TEST(DriverPace, VariationFollowsTheSeedAndCostsLittle) {
  const Guide guide(PaceCircuit());
  const StyledRun steady = DriveInStyle(guide, {}, 8);
  const StyledRun varied = DriveInStyle(guide, {.consistency = 0, .seed = 1}, 8);
  EXPECT_EQ(varied.laps_s, DriveInStyle(guide, {.consistency = 0, .seed = 1}, 8).laps_s);
  const StyledRun other = DriveInStyle(guide, {.consistency = 0, .seed = 2}, 8);
  double apart_s = 0;
  for (size_t lap = 0; lap < 8; ++lap) apart_s += std::abs(varied.laps_s[lap] - other.laps_s[lap]);
  EXPECT_GT(apart_s / 8, 0.003 * steady.MeanS());
  EXPECT_GT(varied.MeanS(), 1.02 * steady.MeanS());
  EXPECT_LT(varied.MeanS(), 1.08 * steady.MeanS());
  EXPECT_EQ(varied.mishaps, 0);
}

TEST(DriverPace, MistakesCostTimeAndSeldomEndOffTheTrack) {
  constexpr size_t kLaps = 8;
  constexpr double kPerLap = 4;
  std::vector<Track> tracks = {PaceCircuit(), StadiumTrack()};
  if (std::getenv("TRACKD_TEST_LONG") != nullptr && !RealData().empty()) {
    for (const auto& file : FilesIn(RealData("tum/tracks"), {".csv"}))
      tracks.push_back(Read(ReadFile(file)));
  }
  double mistakes = 0;
  double lost_s = 0;
  int mishaps = 0;
  for (const Track& track : tracks) {
    const Guide guide(track);
    const double steady_s = DriveInStyle(guide, {}, kLaps).MeanS();
    for (const std::uint64_t seed : {1, 2, 3}) {
      const StyledRun run = DriveInStyle(guide, {.mistakes_per_lap = kPerLap, .seed = seed}, kLaps);
      EXPECT_GT(run.MeanS(), steady_s + 0.1 * kPerLap) << seed;
      lost_s += (run.MeanS() - steady_s) * kLaps;
      mistakes += kPerLap * kLaps;
      mishaps += run.mishaps;
    }
  }
  if (std::getenv("TRACKD_TEST_LONG") != nullptr)
    fmt::print("{} mistakes cost {:.2f} s each; {} mishaps\n", mistakes, lost_s / mistakes,
               mishaps);
  EXPECT_LT(lost_s / mistakes, 1.5);
  EXPECT_LT(mishaps, 0.03 * mistakes);
}

TEST(DriverPace, MistakesComeAsOftenAsIsAsked) {
  const Guide guide(PaceCircuit());
  RaceStream stream(guide, 1);
  stream.styles = {{.mistakes_per_lap = 1}};
  int hesitations = 0;
  bool hesitated = false;
  // Every mistake ends in one, which shows in the target speed of a car that goes slowly.
  for (int tick = 0; tick < 200 * 1500; tick += 2) {
    stream.TickAt(tick / 8.0, {tick * stream.LapM() / 1500});
    const bool hesitates = stream.out.target_speed_mps[0] < 8.1;
    hesitations += !std::exchange(hesitated, hesitates) && hesitates ? 1 : 0;
  }
  EXPECT_NEAR(hesitations, 200, 40);
}

// Car 1 stands for a player, and car 2 adapts to it.
void AdaptToPlayer(TyreRace& race, double player_skill, const AdaptivePace& adapts) {
  race.drivers.resize(2, race.drivers[0]);
  race.driver_indexes = {0, 1};
  race.drivers[0]->vehicle.skill = player_skill;
  race.styles = {{}, {.adapts = adapts}};
  race.RunLaps(5, [&] {
    ASSERT_GE(race.out.pace[1], adapts.least_pace - 1e-6);
    ASSERT_LE(race.out.pace[1], adapts.most_pace + 1e-6);
  });
}

TEST(DriverPace, AdaptsToAPlayerWithinItsLimits) {
  const Guide guide(PaceCircuit());
  for (const double lead_s : {-3, 2}) {
    TyreRace race(guide, 2);
    AdaptToPlayer(race, 0.8, {.car_id = 1, .lead_s = lead_s, .most_pace = 0.95});
    EXPECT_NEAR(race.out.gap_s[0] - race.out.gap_s[1], lead_s, 0.3);
    EXPECT_NEAR(race.out.pace[1], 0.8, 0.03);
  }
  TyreRace race(guide, 2);
  AdaptToPlayer(race, 0.5, {.car_id = 1});
  EXPECT_NEAR(race.out.pace[1], 0.7, 1e-6);
  EXPECT_GT(race.out.gap_s[0], 20);
}

TEST(DriverPace, AdaptsToACarOfAnotherStreamUnlessThatIsAmbiguous) {
  const Guide guide(StadiumTrack());
  const auto control = std::make_shared<RaceControl>();
  RaceStream bot(guide, 1, control);
  bot.ids = {7};
  bot.styles = {{.adapts = AdaptivePace{.car_id = 0}}};
  RaceStream player(guide, 1, control);
  std::optional<RaceStream> other(std::in_place, guide, 1, control);
  double now_s = 0;
  const auto tick = [&] {
    ++now_s;
    player.TickAt(now_s - 500, {20 * now_s});
    return Must(bot.TryTick(now_s, {bot.PointAt(30 * now_s)}));
  };
  while (now_s < 20) EXPECT_TRUE(tick().empty());
  EXPECT_NEAR(bot.out.pace[0], 0.7, 1e-6);
  other->TickAt(0, {0});
  tick();
  EXPECT_TRUE(FailsWith(tick().at(0), reason::kInvalidValue, "several other streams"));
  other.reset();
  EXPECT_TRUE(tick().empty());
  bot.outputs = {Output::kProgress};
  EXPECT_TRUE(FailsWith(tick().at(0), reason::kInvalidValue, "lacks RACE"));
}

TEST(DriverPace, AYellowFlagSlowsACarThatAsksForControlsAlone) {
  Track track = StadiumTrack();
  AddRaceZone(track, Zone::Kind::kYellowFlag, 51, 40);  // From 250 m into the first bend.
  const Guide guide(track);
  TyreRace race(guide, 1);
  race.outputs = {Output::kControls, Output::kProgress};
  double in_zone_mps = 0;
  double elsewhere_mps = 0;
  race.RunLaps(3, [&] {
    const Vec3 at = race.cars[0].position();
    double& fastest_mps = at.z > 250 && at.x < 10 ? in_zone_mps : elsewhere_mps;
    fastest_mps = std::max(fastest_mps, race.SpeedMps(0));
  });
  EXPECT_LT(in_zone_mps, 35.5);
  EXPECT_GT(in_zone_mps, 28);
  EXPECT_GT(elsewhere_mps, 45);
  EXPECT_EQ(race.off_track_ticks + race.cars[0].spins(), 0);
}

}  // namespace
}  // namespace trackd
