#include "core/race/pit_stop.h"

#include "tests/core/race/race_rig.h"

namespace trackd {
namespace {

// Cars without controls, which move at their target speed along the road that they are told is
// theirs: each steers to its aim point.
class AimedCars : public RaceStream {
 public:
  AimedCars(const Guide& track, const std::vector<double>& stations_m)
      : RaceStream(track, stations_m.size()),
        speeds_mps(stations_m.size()),
        aims_(3 * stations_m.size()) {
    for (const double station_m : stations_m) points.push_back(PointAt(station_m));
    outputs.push_back(Output::kAim);
    out.aim_points = aims_;
    out.aim_at_end = std::span(at_end_).first(points.size());
    inputs.look_ahead_m = look_ahead_m_;
  }

  void Step() {
    constexpr double kTickS = 0.02;
    Tick(now_s += kTickS, points);
    for (size_t i = 0; i < points.size(); ++i) {
      speeds_mps[i] = std::min(out.target_speed_mps[i], speeds_mps[i] + 5 * kTickS);
      const Vec3 aim{aims_[3 * i], aims_[3 * i + 1], aims_[3 * i + 2]};
      points[i] = points[i] + DirectionOr(aim - points[i], {}) * (speeds_mps[i] * kTickS);
    }
  }

  // How long it took. It gives up after three minutes.
  double StepUntil(const std::function<bool()>& done) {
    const double began_s = now_s;
    do Step();
    while (!done() && now_s < began_s + 180);
    return now_s - began_s;
  }
  double StepUntil(size_t car, PitState state) {
    return StepUntil([&] { return PitStateOf(car) == state; });
  }

  std::vector<Vec3> points;
  std::vector<double> speeds_mps;
  double now_s = 0;

 private:
  std::vector<double> aims_;
  std::array<bool, 4> at_end_{};
  std::array<double, 1> look_ahead_m_{6};
};

TEST(PitStop, ACarGoesToItsOwnBoxWaitsAndRejoinsWhileAnotherStaysOut) {
  const Guide guide(StadiumWithPits());
  AimedCars cars(guide, {-100, -200});
  cars.pit_calls = {{0, ZoneId{2}, 4.0}};
  double fastest_mps = 0;
  cars.StepUntil([&] {
    EXPECT_EQ(cars.out.path_ids[1], 1U);
    if (cars.points[0].z > 110) fastest_mps = std::max(fastest_mps, cars.speeds_mps[0]);
    return cars.PitStateOf(0) == PitState::kStopped;
  });
  EXPECT_NEAR(fastest_mps, kStadiumPitLimitMps, 0.1);
  EXPECT_TRUE(Near(cars.points[0], {-16, 0, 240}, 0.5));
  EXPECT_EQ(cars.out.pit_stops[0], 1U);
  EXPECT_NEAR(cars.StepUntil(0, PitState::kLeaving), 4, 0.03);
  EXPECT_LT(cars.speeds_mps[0], 0.2);
  cars.StepUntil(0, PitState::kNone);
  EXPECT_GT(cars.points[0].z, 340);
  cars.StepUntil([&] { return cars.out.laps[0] == 2; });
  EXPECT_EQ(cars.out.pit_stops[0], 1U);
  EXPECT_TRUE(cars.out.last_lap_valid[0]);
  EXPECT_EQ(cars.PitStateOf(1), PitState::kNone);
}

TEST(PitStop, ACallWithNoClockOrTwoForOneCarIsRefused) {
  const Guide guide(StadiumWithPits());
  AimedCars cars(guide, {-100, -200});
  cars.pit_calls = {{0, ZoneId{1}}, {0, ZoneId{2}}};
  EXPECT_TRUE(FailsWith(cars.TryTick(0, cars.points), reason::kInvalidValue, "car 0 twice"));
  cars.pit_calls = {{0, ZoneId{1}}};
  // Cars may stand on the grid while the clock does.
  for (int tick = 0; tick < 20; ++tick) cars.Tick(0, cars.points);
  CarFaults faults;
  for (int tick = 0; tick < 20; ++tick)
    faults = Must(cars.TryTick(0, {cars.PointAt(tick - 100), cars.PointAt(tick - 200)}));
  ASSERT_EQ(faults.size(), 1U);
  EXPECT_TRUE(FailsWith(faults[0], reason::kInvalidValue, "time_s stays 0"));
  cars.Tick(1, {cars.PointAt(-80), cars.PointAt(-180)});
}

TEST(PitStop, ACallThatComesTooLateWaitsForTheNextLap) {
  const Guide guide(StadiumWithPits());
  AimedCars cars(guide, {-100});
  cars.StepUntil([&] { return cars.out.progress_m[0] > 60; });
  cars.pit_calls = {{0, ZoneId{1}}};
  cars.StepUntil(0, PitState::kStopped);
  EXPECT_EQ(cars.out.laps[0], 1U);
  // With no wait, it stands until it is released.
  for (int tick = 0; tick < 2000; ++tick) cars.Step();
  EXPECT_EQ(cars.PitStateOf(0), PitState::kStopped);
  cars.pit_calls = {{0}};
  EXPECT_LT(cars.StepUntil(0, PitState::kLeaving), 0.05);
}

TEST(PitStop, ACancelledStopStaysOutOrIfItIsLateDrivesThrough) {
  const Guide guide(StadiumWithPits());
  for (const double cancelled_m : {-50, 95}) {
    AimedCars cars(guide, {-100});
    cars.pit_calls = {{0, ZoneId{1}}};
    cars.StepUntil([&] { return cars.out.progress_m[0] > cancelled_m; });
    cars.pit_calls = {{0}};
    cars.StepUntil([&] { return cars.out.progress_m[0] > 250; });
    EXPECT_EQ(cars.out.path_ids[0], cancelled_m < 0 ? 1U : 2U);
    cars.StepUntil([&] { return cars.out.progress_m[0] > 420; });
    EXPECT_EQ(cars.PitStateOf(0), PitState::kNone);
    EXPECT_EQ(cars.out.pit_stops[0], 0U);
  }
}

TEST(PitStop, AReleaseWaitsForACarThatIsComingDownTheLane) {
  const Guide guide(StadiumWithPits());
  AimedCars cars(guide, {0, -200});
  cars.pit_calls = {{0, ZoneId{1}}, {1, ZoneId{3}, 1.0}};
  cars.StepUntil([&] { return cars.out.progress_m[1] > 190; });
  ASSERT_EQ(cars.PitStateOf(0), PitState::kStopped);
  cars.pit_calls = {{0}};
  cars.StepUntil(0, PitState::kLeaving);
  EXPECT_NEAR(cars.points[1].z, 220 + 4.5, 1.5);
}

TEST(PitStop, WorksOnTheMainPathAndOnAReversedRoute) {
  Track track = StadiumWithPits();
  const ZoneId roadside = AddRaceZone(track, Zone::Kind::kPitBox, 152, 2);
  const Guide guide(track);
  for (const auto& [box, at] :
       {std::pair(roadside, Vec3{100, 0, 200}), {ZoneId{1}, {-16, 0, 220}}}) {
    for (const bool reversed : {false, true}) {
      AimedCars cars(guide, {20});
      cars.drivers[0]->route.reversed = reversed;
      cars.pit_calls = {{0, box, 0.5}};
      cars.StepUntil(0, PitState::kStopped);
      EXPECT_TRUE(Near(cars.points[0], at, 0.5)) << reversed;
      EXPECT_LT(cars.StepUntil(0, PitState::kNone), 20) << reversed;
    }
  }
}

TEST(PitStop, ACarWhoseBoxIsDeletedDrivesOn) {
  Track track = StadiumWithPits();
  const Guide guide(track);
  AimedCars cars(guide, {0});
  cars.pit_calls = {{0, ZoneId{1}}};
  cars.StepUntil(0, PitState::kStopped);
  track.WriteZones({}, std::array{ZoneId{1}});
  const Guide edited(track);
  cars.guide = &edited;
  EXPECT_LT(cars.StepUntil([&] { return cars.out.progress_m[0] > 400; }), 20);
  EXPECT_EQ(cars.PitStateOf(0), PitState::kNone);
}

struct TyrePitCase {
  const char* name;
  std::optional<Behaviour> behaviour;
};

// Three tyre cars come in together after a lap, and the first has the first box.
TEST(PitStop, TyreCarsStopInTheirBoxesAndLeaveWithoutTouching) {
  const Guide guide(StadiumWithPits());
  for (const auto& [name, behaviour] : {TyrePitCase{"no bodies"},
                                        {"careful", Behaviour::kCareful},
                                        {"racing", Behaviour::kRacing}}) {
    SCOPED_TRACE(name);
    TyreRace race(guide, 3);
    if (behaviour) race.kinds = {{.behaviour = *behaviour}};
    while (race.out.progress_m[2] < 600 && race.now_s < 60) race.Step();
    race.pit_calls = {{1, ZoneId{1}, 6.0}, {2, ZoneId{3}, 3.0}, {3, ZoneId{2}, 2.0}};
    const std::array box_z = {220, 260, 240};
    std::array<double, 3> stood_s{};
    double worst_miss_m = 0;
    double worst_across_m = 0;
    double fastest_mps = 0;
    int touches = 0;
    race.RunLaps(3, [&] {
      for (size_t car = 0; car < 3; ++car) {
        const Vec3 at = race.cars[car].position();
        if (at.x < -10) fastest_mps = std::max(fastest_mps, race.SpeedMps(car));
        const Vec3 apart = race.cars[(car + 1) % 3].position() - at;
        touches += at.x < -7 && std::abs(apart.x) < 2 && std::abs(apart.z) < 4.5 ? 1 : 0;
        if (race.PitStateOf(car) != PitState::kStopped) continue;
        stood_s[car] += TyreRace::kTickS;
        worst_miss_m = std::max(worst_miss_m, std::abs(at.z - box_z[car]));
        worst_across_m = std::max(worst_across_m, std::abs(at.x + 19.6));  // At t = 0.2.
      }
    });
    EXPECT_LT(worst_miss_m, 1.5);
    EXPECT_LT(fastest_mps, 1.03 * kStadiumPitLimitMps);
    EXPECT_EQ(race.off_track_ticks, 0);
    for (size_t car = 0; car < 3; ++car) {
      EXPECT_EQ(race.laps_s[car].size(), 3U);
      EXPECT_EQ(race.out.pit_stops[car], 1U);
      EXPECT_EQ(race.PitStateOf(car), PitState::kNone);
      EXPECT_GE(stood_s[car], (std::array{5.99, 2.99, 1.99}[car]));
    }
    EXPECT_LT(worst_across_m, 1);
    EXPECT_EQ(touches > 0, !behaviour);
  }
}

TEST(PitStop, ABadCallNamesItsCause) {
  Track track = StadiumWithPits();
  const ZoneId sector = AddRaceZone(track, Zone::Kind::kSector, 5, 2);
  const PathId island = AddPath(track, {}, {{500, 0, 0}, {500, 0, 20}});
  const ZoneId lost =
      AddRaceZone(track, Zone::Kind::kPitBox, Number(track.paths().at(island).first), 1);
  const Guide guide(track);
  RaceStream stream(guide, 2);
  const auto status_of = [&](const PitCall& call) {
    stream.pit_calls = {call};
    const absl::StatusOr<CarFaults> faults = stream.TryTick(0, {{}, {0, 0, 9}});
    EXPECT_TRUE(!faults.ok() || !faults->contains(0));
    return faults.ok() ? faults->at(1) : faults.status();
  };
  EXPECT_TRUE(FailsWith(status_of({1, ZoneId{99}}), reason::kUnknownZone, "no zone 99"));
  EXPECT_TRUE(FailsWith(status_of({1, sector}), reason::kInvalidValue, "is no pit box"));
  EXPECT_TRUE(FailsWith(status_of({1, lost}), reason::kInvalidValue, "no road leads into"));
  EXPECT_TRUE(FailsWith(status_of({1, ZoneId{1}, kNoValue}), reason::kInvalidValue, "wait_s"));
  EXPECT_TRUE(FailsWith(status_of({7, ZoneId{1}}), reason::kInvalidValue, "car 7"));
  stream.outputs = {Output::kProgress};
  EXPECT_TRUE(FailsWith(status_of({1, ZoneId{1}}), reason::kInvalidValue, "lacks RACE"));
}

}  // namespace
}  // namespace trackd
