#include "core/race/race_control.h"

#include <thread>

#include "tests/core/race/race_rig.h"

namespace trackd {
namespace {

struct ListedCar {
  Standing standing;
  std::vector<double> last_s;
  std::vector<double> best_s;
};

std::vector<ListedCar> ListedCars(const RaceControl& race) {
  std::vector<ListedCar> cars;
  race.ListStandings(0, [&](const Standing& one) {
    cars.push_back({one,
                    {one.last_sectors_s.begin(), one.last_sectors_s.end()},
                    {one.best_sectors_s.begin(), one.best_sectors_s.end()}});
    return true;
  });
  return cars;
}

TEST(GapHistory, StaysCloseToTheWholeRecord) {
  // A lap of 5 km at 15 to 75 m/s, with a bend every 12 s.
  const auto turns_at = [](double time_s) {
    return (45 * time_s + 57.3 * std::sin(time_s / 1.91)) / 5000;
  };
  Random random(3);
  GapHistory history(turns_at(0), 1e9);
  double time_s = 0;
  for (int tick = 0; tick < 30'000; ++tick) {
    time_s += random.Between(0.001, 0.04);
    history.Note(turns_at(time_s), 1e9 + time_s);
    const double age_s = std::min(0.01 * std::pow(50'000, random.Between(0, 1)), time_s);
    ASSERT_NEAR(history.TimeAtS(turns_at(time_s - age_s)) - 1e9, time_s - age_s,
                0.01 + (age_s < 7 ? 0.005 : 0.035) * age_s)
        << age_s;
  }
}

TEST(RaceTiming, ThreeEqualSectorsAddUpToTheLap) {
  const Guide guide(StadiumTrack());
  const auto race = std::make_shared<RaceControl>();
  RaceStream stream(guide, 1, race);
  const double third_m = stream.LapM() / 3;
  stream.TickAt(0, {-20});
  EXPECT_EQ(stream.out.sectors[0], 2U);
  for (int tick = 1; tick < 110; ++tick) {
    const double station_m = 40 * 0.37 * tick - 20;
    stream.TickAt(0.37 * tick, {station_m});
    if (station_m < 0) continue;
    ASSERT_EQ(stream.out.sectors[0], static_cast<std::uint32_t>(station_m / third_m) % 3);
    ASSERT_EQ(std::isnan(stream.out.last_sector_s[0]), station_m < third_m);
  }
  EXPECT_NEAR(stream.out.last_sector_s[0], third_m / 40, 1e-6);
  const std::vector<double> times_s = ListedCars(*race)[0].best_s;
  EXPECT_NEAR(times_s.at(0) + times_s.at(1) + times_s.at(2), stream.out.best_lap_s[0], 1e-9);
}

TEST(RaceTiming, SectorZonesSetTheSectorsInBothDirections) {
  Track track = StadiumTrack();
  AddRaceZone(track, Zone::Kind::kSector, 61, 5);
  AddRaceZone(track, Zone::Kind::kSector, 21, 40);
  const Guide guide(track);
  for (const double sense : {1, -1}) {
    const auto race = std::make_shared<RaceControl>();
    RaceStream stream(guide, 1, race);
    stream.drivers[0]->route.reversed = sense < 0;
    for (int second = 0; second < 25; ++second) stream.TickAt(second, {sense * 50 * second});
    std::vector<double> expected_s = {100.0 / 50, 200.0 / 50, (stream.LapM() - 300) / 50};
    if (sense < 0) std::ranges::reverse(expected_s);
    const std::vector<double> times_s = ListedCars(*race)[0].last_s;
    ASSERT_EQ(times_s.size(), 3U);
    for (size_t i = 0; i < 3; ++i) EXPECT_NEAR(times_s[i], expected_s[i], 1e-6) << sense;
  }
}

TEST(RaceTiming, ACutLapIsMarkedCountedAndSetsNoBestSectorAfterTheCut) {
  const Guide guide(StadiumTrack());
  const auto race = std::make_shared<RaceControl>();
  RaceStream stream(guide, 1, race);
  for (int tick = 0; tick < 230; ++tick) {
    stream.TickAt(0.1 * tick, {5.0 * tick + (tick >= 100 ? 100 : 0)});
    ASSERT_EQ(stream.out.lap_valid[0], tick < 100 || stream.out.laps[0] == 1) << tick;
    ASSERT_EQ(stream.out.last_lap_valid[0], stream.out.laps[0] == 0);
  }
  const ListedCar car = ListedCars(*race)[0];
  EXPECT_EQ(car.standing.invalid_laps, 1U);
  EXPECT_EQ(car.best_s[0], car.last_s[0]);
  EXPECT_TRUE(std::isnan(car.best_s[1]));
  EXPECT_NEAR(car.last_s[1], car.last_s[0] - 2, 1e-6);
}

TEST(RaceControl, RanksStreamsThatShareNeitherClockNorIds) {
  const Guide guide(StadiumTrack());
  const auto race = std::make_shared<RaceControl>();
  RaceStream first(guide, 2, race);
  RaceStream second(guide, 2, race);
  for (int tick = 0; tick <= 3000; ++tick) {
    const double at_m = 40 * 0.02 * tick;
    first.TickAt(0.02 * tick, {at_m - 100, at_m + 200});
    second.TickAt(1.7e9 + 0.02 * tick, {at_m + 120, at_m - 400});
  }
  EXPECT_EQ(std::vector(first.out.race_places.begin(), first.out.race_places.end()),
            (std::vector<std::uint32_t>{3, 1}));
  EXPECT_EQ(first.out.places[0], 2U);
  EXPECT_EQ(second.out.race_places[0], 2U);
  EXPECT_EQ(first.out.gap_s[1], 0);
  EXPECT_NEAR(first.out.gap_s[0], 300.0 / 40, 1e-3);
  EXPECT_NEAR(first.out.interval_s[0], 220.0 / 40, 0.021);  // The other stream is a tick behind.
  EXPECT_NEAR(second.out.gap_s[1], 600.0 / 40, 1e-3);
  EXPECT_NEAR(second.out.interval_s[1], 300.0 / 40, 1e-3);
  const std::vector<ListedCar> listed = ListedCars(*race);
  ASSERT_EQ(listed.size(), 4U);
  EXPECT_EQ(listed[1].standing.stream, 2U);
  EXPECT_EQ(listed[1].standing.car_id, 0U);
  EXPECT_NEAR(listed[1].standing.progress_m, 2520, 1e-6);
}

TEST(RaceControl, PlacesAreThoseOfASortWhateverComesAndGoes) {
  const Guide guide(StadiumTrack());
  const auto race = std::make_shared<RaceControl>();
  Random random(8);
  constexpr size_t kCars = 40;
  std::array<std::optional<RaceStream>, 3> streams;
  std::array<std::vector<double>, 3> stations_m;
  for (int tick = 0; tick < 900; ++tick) {
    const size_t s = random.Below(3);
    if (!streams[s] || random.Chance(0.02)) {
      streams[s].emplace(guide, kCars, race);
      stations_m[s].assign(kCars, 0);
    }
    if (random.Chance(0.2)) {
      const std::uint64_t id = random.Below(kCars);
      streams[s]->ticker.Forget({&id, 1});
      stations_m[s][id] = 0;
    }
    const double most_m = tick % 9 == 0 ? 300 : 3;
    for (double& station_m : stations_m[s]) station_m += random.Between(0, most_m);
    streams[s]->TickAt(tick, stations_m[s]);
    for (size_t car = 0; car < kCars; ++car) {
      std::int64_t place = 1;
      for (const std::vector<double>& others_m : stations_m)
        place += std::ranges::count_if(others_m, [&](double m) { return m > stations_m[s][car]; });
      ASSERT_EQ(streams[s]->out.race_places[car], place) << tick;
    }
  }
}

TEST(RaceControl, CarsLeaveWhenForgottenOrWhenTheirStreamEndsOrGoesSilent) {
  const Guide guide(StadiumTrack());
  const auto race = std::make_shared<RaceControl>();
  std::optional<RaceStream> ahead(std::in_place, guide, 2, race);
  RaceStream behind(guide, 1, race);
  const auto place_at = [&](double now_s) {
    race->Expire(now_s);
    behind.TickAt(now_s, {10});
    return behind.out.race_places[0];
  };
  race->Expire(100);
  ahead->TickAt(0, {100, 200});
  EXPECT_EQ(place_at(109), 3U);
  EXPECT_EQ(place_at(111), 1U);
  ahead->TickAt(1, {100, 200});
  EXPECT_EQ(place_at(112), 3U);
  ahead->ticker.Forget(std::array<std::uint64_t, 1>{1});
  EXPECT_EQ(place_at(113), 2U);
  ahead.reset();
  EXPECT_EQ(place_at(114), 1U);
  race->Expire(200);
  EXPECT_EQ(race->size(), 0U);
}

TEST(RaceControl, AReconnectedCarTakesItsPlaceFromTheOldStream) {
  const Guide guide(StadiumTrack());
  const auto race = std::make_shared<RaceControl>();
  RaceStream dead(guide, 2, race);
  dead.outputs.push_back(Output::kState);
  for (int second = 0; second < 9; ++second)
    dead.TickAt(second, {30.0 * second, 30.0 * second + 60});
  RaceStream again(guide, 2, race);
  again.states.assign(dead.out.states.begin(), dead.out.states.end());
  again.TickAt(9, {270, 330});
  EXPECT_EQ(race->size(), 2U);
  EXPECT_EQ(again.out.race_places[0], 2U);
  EXPECT_NEAR(again.out.gap_s[0], 2, 1e-3);
}

TEST(RaceControl, AtTheEndOfAnOpenRoadTheQuickerCarStaysAhead) {
  const Guide guide(OpenTrack({{0, 0, 0}, {0, 0, 100}, {0, 0, 200}}));
  RaceStream stream(guide, 2);
  for (int second = 0; second < 20; ++second)
    stream.TickAt(second, {std::min(20.0 * second, 200.0), std::min(25.0 * second, 200.0)});
  EXPECT_EQ(stream.out.race_places[1], 1U);
  EXPECT_NEAR(stream.out.gap_s[0], 2, 1e-9);
  EXPECT_EQ(stream.out.sectors[0], 2U);
  EXPECT_NEAR(stream.out.last_sector_s[0], 10.0 / 3, 1e-9);
}

TEST(RaceControl, ABlueFlagIsOutOnlyWhileALappingCarIsClose) {
  const Guide guide(StadiumTrack());
  const auto race = std::make_shared<RaceControl>();
  RaceStream slow(guide, 2, race);
  RaceStream quick(guide, 1, race);
  int blue_ticks = 0;
  for (int tick = 0; tick < 800; ++tick) {
    const double slow_m = 2.0 * tick + 100;
    quick.TickAt(0.1 * tick, {4.0 * tick});
    slow.TickAt(0.1 * tick, {slow_m, slow_m - 20});
    // The reach is 1.5 s at 40 m/s and two lengths, and it lasts until the car is a length ahead.
    const double behind_m = slow_m + slow.LapM() - 4.0 * tick;
    ASSERT_EQ(slow.FlagOf(0) == RaceFlag::kBlue, behind_m <= 69 && behind_m >= -4.5) << tick;
    ASSERT_EQ(quick.FlagOf(0), RaceFlag::kGreen);
    blue_ticks += slow.FlagOf(0) == RaceFlag::kBlue ? 1 : 0;
  }
  EXPECT_GT(blue_ticks, 30);
}

TEST(RaceControl, StreamsMayReportAtOnce) {
  const Guide guide(StadiumTrack());
  const auto race = std::make_shared<RaceControl>();
  std::deque<RaceStream> streams;
  for (int s = 0; s < 4; ++s) streams.emplace_back(guide, 1, race);
  {
    std::vector<std::jthread> threads;
    threads.reserve(streams.size());
    for (int s = 0; s < 4; ++s) {
      threads.emplace_back([&, s] {
        for (int tick = 0; tick < 500; ++tick) streams[s].TickAt(0.1 * tick, {(s + 1.0) * tick});
      });
    }
  }
  const std::vector<ListedCar> listed = ListedCars(*race);
  for (std::uint32_t place = 0; place < 4; ++place)
    EXPECT_NEAR(listed.at(place).standing.progress_m, (4 - place) * 499, 1e-6);
}

TEST(FlagZones, AYellowFlagSlowsACarInTimeAndBothKindsKeepTheOrder) {
  Track track = StadiumTrack();
  AddRaceZone(track, Zone::Kind::kYellowFlag, 41, 20);     // From 200 to 300 m.
  AddRaceZone(track, Zone::Kind::kNoOvertaking, 121, 10);  // From about 597 to 647 m.
  const Guide guide(track);
  FlagZones zones;
  zones.Read(guide.road());
  for (const bool reversed : {false, true}) {
    const DriverQueries driver =
        Must(guide.QueriesFor({}, {Must(FindVehicle("gt")), 0, {.reversed = reversed}}));
    const auto orders_at = [&](double station_m) {
      RaceOrders orders;
      zones.Order(
          driver,
          Must(PoseAt({driver.route_view(), Pose{}, Vehicle{}, Ground{}}, {.station_m = station_m}))
              .place,
          orders);
      return orders;
    };
    EXPECT_EQ(orders_at(250).most_speed_mps, 35);
    // 35^2 + 2 * 50 m * 0.4 * 12 m/s^2
    EXPECT_NEAR(orders_at(reversed ? 350 : 150).most_speed_mps, std::sqrt(1705), 1e-9);
    EXPECT_GT(orders_at(reversed ? 190 : 310).most_speed_mps, 100);
    EXPECT_FALSE(orders_at(250).may_overtake || orders_at(620).may_overtake);
    EXPECT_TRUE(orders_at(150).may_overtake && orders_at(660).may_overtake);
  }
  RaceStream stream(guide, 2);
  stream.TickAt(0, {250, 620});
  EXPECT_EQ(stream.FlagOf(0), RaceFlag::kYellow);
  EXPECT_EQ(stream.FlagOf(1), RaceFlag::kGreen);
  EXPECT_EQ(stream.out.target_speed_mps[0], 35);
}

// Cars with styles and pit stops, which a fresh ticker and race take over from their states.
TEST(RaceControl, ARaceGoesOnBitForBitFromItsCarsStates) {
  const Guide guide(StadiumWithPits());
  const auto set_up = [](RaceStream& stream) {
    stream.outputs.push_back(Output::kState);
    stream.drivers.resize(3, stream.drivers[0]);
    stream.styles = {{.consistency = 0.3, .mistakes_per_lap = 9, .seed = 4},
                     {.target_lap_s = 50},
                     {.adapts = AdaptivePace{.car_id = 0, .lead_s = -20}}};
    stream.driver_indexes = {0, 1, 2};
  };
  RaceStream whole(guide, 3);
  set_up(whole);
  std::vector<CarState> before;
  for (int tick = 0; tick < 900; ++tick) {
    const double lane_m = std::min(2.0 * tick - 100, 120.0) + std::max(2.0 * (tick - 150), 0.0);
    const std::vector<Vec3> points = {
        whole.PointAt(5.0 * tick + (tick > 500 ? 90 : 0), 5 * std::sin(tick / 9.0)),
        lane_m > 0 && lane_m < 270 ? whole.PointAt(lane_m, 0, kStadiumPitLane)
                                   : whole.PointAt(lane_m + 105),
        whole.PointAt(3.0 * tick - 30, tick % 100 < 20 ? -12 : 0)};
    RaceStream fresh(guide, 3);
    set_up(fresh);
    fresh.states = before;
    for (RaceStream* stream : {&whole, &fresh}) {
      if (tick == 3) stream->pit_calls = {{1, ZoneId{1}, 2.0}};
      stream->Tick(0.1 * tick, points);
    }
    for (size_t car = 0; car < 3; ++car) {
      std::string ours, theirs;
      SaveCarState(whole.out.states[car], ours);
      SaveCarState(fresh.out.states[car], theirs);
      ASSERT_EQ(ours, theirs) << tick;
      ASSERT_LT(ours.size(), 1100U);
      ASSERT_EQ(whole.out.gap_s[car], fresh.out.gap_s[car]);
      ASSERT_EQ(whole.out.pace[car], fresh.out.pace[car]);
      ASSERT_EQ(whole.out.flags[car], fresh.out.flags[car]);
      ASSERT_EQ(whole.out.target_speed_mps[car], fresh.out.target_speed_mps[car]);
    }
    before.assign(whole.out.states.begin(), whole.out.states.end());
  }
  EXPECT_EQ(whole.out.pit_stops[1], 1U);
}

// A checksum stops accidents, but not a client that seals bytes of its own.
TEST(RaceControl, NoChangeToASavedCarGivesAnAnswerThatIsOutOfRange) {
  const Guide guide(StadiumWithPits());
  RaceStream stream(guide, 2);
  stream.outputs.push_back(Output::kState);
  stream.styles = {{.consistency = 0.5, .mistakes_per_lap = 3, .target_lap_s = 60}};
  stream.pit_calls = {{0, ZoneId{1}}};
  for (int second = 0; second < 50; ++second) stream.TickAt(second, {30.0 * second, 29.0 * second});
  const std::vector<CarState> states(stream.out.states.begin(), stream.out.states.end());
  for (size_t at = 0; at + kSealBytes < states[0].race.size(); ++at) {
    for (const char value : {'\x7F', '\xFF'}) {
      stream.states = states;
      std::string& bytes = stream.states[0].race;
      bytes.resize(bytes.size() - kSealBytes);
      bytes[at] = value;
      if (at > 0) bytes[at - 1] = '\xFF';
      Seal(bytes);
      for (const double second : {50, 60}) stream.TickAt(second, {30 * second, 29 * second});
      ASSERT_TRUE(stream.out.pace[0] >= 0.09 && stream.out.pace[0] < 1.2) << at;
      ASSERT_TRUE(std::isfinite(stream.out.gap_s[1] + stream.out.target_speed_mps[0])) << at;
    }
  }
}

}  // namespace
}  // namespace trackd
