#include "core/race/timing/progress.h"

#include "core/race/timing/fleet.h"
#include "core/road/locate/locate.h"
#include "core/road/locate/route_choice.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

const Vehicle& FourMetreCar() {
  static const Vehicle kCar{.top_speed_mps = 70, .drive_mps2 = 5, .length_m = 4, .width_m = 2};
  return kCar;
}

// A car that is seen once a second.
struct Racer {
  const Progress& At(const Track& track, const Vec3& point, std::optional<bool> faces_back = {}) {
    const Road road(track);
    const RouteView route_view = Must(RouteView::Along(road, route));
    located.point = point;
    Locate(route_view, {&located, 1});
    progress.Note(route_view, {located.place, point, time_s++, FourMetreCar(), faces_back});
    return progress;
  }

  void Lap(const Track& square) {
    for (const Vec3& point : {Vec3{0, 0, 75}, {75, 0, 100}, {100, 0, 25}, {25, 0, 0}})
      At(square, point);
  }

  Route route;
  LocateQuery located;
  Progress progress;
  double time_s = 0;
};

TEST(Progress, ReversingOverTheLineGainsNoLap) {
  const Track square = SquareTrack();
  Racer car;
  for (int round = 0; round < 20; ++round) {
    EXPECT_NEAR(car.At(square, {0, 0, 5}).DistanceM(), 5, 1e-9);
    EXPECT_NEAR(car.At(square, {0, 0, 0}).DistanceM(), 0, 1e-9);
    EXPECT_NEAR(car.At(square, {5, 0, 0}).DistanceM(), -5, 1e-9);
    EXPECT_NEAR(car.At(square, {0, 0, 0}).DistanceM(), 0, 1e-9);
  }
  EXPECT_EQ(car.progress.laps, 0U);
  car.Lap(square);
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(car.At(square, {0, 0, 5}).laps, 1U);
    EXPECT_NEAR(car.At(square, {5, 0, 0}).DistanceM(), 395, 1e-9);
  }
  EXPECT_EQ(car.progress.laps, 1U);
}

TEST(Progress, ALapIsTimedFromLineToLineBetweenSightings) {
  const Track square = SquareTrack();
  Racer car;
  EXPECT_EQ(car.At(square, {25, 0, 0}).LapS(), 0);
  car.Lap(square);
  EXPECT_NEAR(car.progress.LapS(), 3.75, 1e-9);
  car.time_s += 1;
  car.Lap(square);
  EXPECT_NEAR(car.progress.last_lap_s, 4.25, 1e-9);
  car.time_s += 4;
  car.Lap(square);
  EXPECT_NEAR(car.progress.last_lap_s, 5.75, 1e-9);
  EXPECT_NEAR(car.progress.best_lap_s, 4.25, 1e-9);

  Racer joiner;
  joiner.Lap(square);
  joiner.Lap(square);
  EXPECT_EQ(joiner.progress.laps, 1U);
  EXPECT_TRUE(std::isnan(joiner.progress.best_lap_s));
}

TEST(Progress, AnOpenRoadIsOneLapAndAReversedRaceCountsTheOtherWay) {
  const Track road = OpenTrack({{0, 0, 0}, {0, 0, 100}});
  Racer car{{.reversed = true}};
  EXPECT_NEAR(car.At(road, {0, 0, 90}).DistanceM(), 10, 1e-9);
  EXPECT_EQ(car.At(road, {0, 0, 1}).laps, 0U);
  EXPECT_EQ(car.At(road, {0, 0, -1}).laps, 1U);
  EXPECT_EQ(car.At(road, {0, 0, -2}).laps, 1U);
  EXPECT_EQ(car.progress.best_lap_s, 2);
}

TEST(Progress, WrongWayGoesByFacingOrElseByMoreThanALengthOfMotion) {
  Track square = SquareTrack();
  Racer car;
  for (const auto& [z, wrong] : std::vector<std::pair<double, bool>>{
           {50, false}, {47, false}, {45, true}, {30, true}, {33, true}, {35, false}})
    EXPECT_EQ(car.At(square, {0, 0, z}).wrong_way, wrong) << z;
  EXPECT_FALSE(car.At(square, {0, 0, 10}, false).wrong_way);
  EXPECT_TRUE(car.At(square, {0, 0, 90}, true).wrong_way);
  square.PutPath({.id = PathId{1}, .closed = true, .two_way = true});
  EXPECT_FALSE(car.At(square, {0, 0, 20}, true).wrong_way);
}

TEST(Progress, AnEditThatChangesTheLapsLengthGivesAndTakesNoLap) {
  Track square = SquareTrack();
  Racer car;
  for (int lap = 0; lap < 4; ++lap) car.Lap(square);
  for (const double far : {400.0, 60.0}) {
    Alter(square, 3, [&](Interface& corner) { corner.position = {far, 0, far}; });
    const Progress& progress = car.At(square, {25, 0, 0});
    EXPECT_EQ(progress.laps, 3U);
    EXPECT_NEAR(progress.DistanceM(), 4 * progress.lap_length_m - 25, 1e-6);
    EXPECT_FALSE(progress.wrong_way);
  }
}

TEST(Progress, AParkedCarGainsNothingFromADetourAnOpenedLoopOrAMovedLine) {
  Racer car;
  for (int lap = 0; lap < 3; ++lap) car.Lap(SquareTrack());
  car.At(SquareTrack(), {100, 0, 5});
  Track detour = SquareTrack();
  detour.Insert(PathId{1}, InterfaceId{4}, {detour.NewInterfaceId(), {100, 0, -600}});
  Track open = SquareTrack();
  open.PutPath({.id = PathId{1}});
  Track restarted = SquareTrack();
  const Interface last = restarted.interfaces().Find(InterfaceId{4})->iface;
  restarted.Erase(last.id);
  restarted.Insert(PathId{1}, kNoInterface, last);
  for (const Track& edited : {detour, open, restarted}) {
    EXPECT_EQ(car.At(edited, {100, 0, 5}).laps, 2U);
    EXPECT_NEAR(car.At(SquareTrack(), {100, 0, 5}).DistanceM(), 1095, 1e-6);
    EXPECT_EQ(car.progress.laps, 2U);
  }
}

TEST(Progress, RisesSmoothlyOnAnyRouteAndCountsEachCrossingOfTheLine) {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Random random(seed);
    Track track = RandomTrack(random);
    // A branch from one branch to the other, which skips a part of the lap.
    const auto middle_of = [&](PathId id) {
      return InterfaceId{Number(track.paths().at(id).first) + 15};
    };
    const Vec3 between = Lerp(track.interfaces().Find(middle_of(PathId{3}))->iface.position,
                              track.interfaces().Find(middle_of(PathId{2}))->iface.position, 0.5);
    AddPath(track, {.from = middle_of(PathId{3}), .rejoin = middle_of(PathId{2})},
            {between + kUp * 20});
    const Road road(track);
    const RouteView route_view =
        Must(RouteView::Along(road, Must(ChooseRoute(road, {seed, seed % 2 == 1, 0.7}))));
    const Place start{road.paths()[0].end_step * 2 / 5, 0};
    Progress progress;
    progress.Note(route_view, {start, road.MiddleAt(start), 0, FourMetreCar()});
    const double start_m = progress.DistanceM();
    Place place = start;
    for (int second = 1, passes = 0; passes < 3; ++second) {
      const StepIndex before = std::exchange(place, route_view.Advance(place, 1).place).step;
      const double before_m = progress.DistanceM();
      progress.Note(route_view, {place, road.MiddleAt(place), 1.0 * second, FourMetreCar()});
      ASSERT_GT(progress.DistanceM() - before_m, 0) << seed;
      ASSERT_LT(progress.DistanceM() - before_m, 3) << seed;
      ASSERT_FALSE(progress.wrong_way);
      const StepIndex mark = route_view.reversed() ? start.step - 1 : start.step;
      passes += second > 10 && place.step == mark && before != mark ? 1 : 0;
    }
    const double lap_m = road.paths()[0].length_m;
    EXPECT_NEAR(progress.DistanceM() - start_m, 3 * lap_m, 1) << seed;
    EXPECT_EQ(progress.laps, start_m < 0 ? 2U : 3U) << seed;
  }
}

TEST(Standings, GoByDistanceAndLeaveOutCarsWithoutOne) {
  std::array<std::uint32_t, 5> places{};
  RankOrder order;
  Rank(std::array{-3.0, 700.0, kNoValue, 20.0, 700.0}, places, order);
  EXPECT_EQ(places, (std::array<std::uint32_t, 5>{4, 1, 0, 3, 2}));
}

TEST(Standings, AreTheSameWhateverTheTickBeforeHad) {
  Random random(5);
  std::vector<double> distances_m;
  RankOrder order;
  for (int tick = 0; tick < 400; ++tick) {
    if (tick % 50 == 0) distances_m.assign(30 + random.Below(2), 0);
    // Whole metres make ties, and now and then the field is shuffled or a car has no distance.
    for (double& distance_m : distances_m)
      distance_m += static_cast<double>(random.Below(tick % 7 == 0 ? 500 : 3));
    std::vector<double> given_m = distances_m;
    if (tick % 11 == 0) given_m[random.Below(given_m.size())] = kNoValue;
    std::vector<std::uint32_t> places(given_m.size(), 99);
    Rank(given_m, places, order);
    for (size_t car = 0; car < given_m.size(); ++car) {
      std::uint32_t place = std::isnan(given_m[car]) ? 0 : 1;
      for (size_t other = 0; other < given_m.size(); ++other)
        place += given_m[other] > given_m[car] || (given_m[other] == given_m[car] && other < car)
                     ? 1
                     : 0;
      ASSERT_EQ(places[car], place) << tick;
    }
  }
}

TEST(RouteChoice, TakesEveryOpenArmSometimesAndNoOther) {
  Track track = SquareTrack();
  const auto branch = [&](std::uint64_t from, std::uint64_t rejoin, bool avoid) {
    return AddPath(track,
                   {.ai_avoid = avoid, .from = InterfaceId{from}, .rejoin = InterfaceId{rejoin}},
                   {{50, 0, 50}});
  };
  const PathId open = branch(1, 3, false);
  const PathId shunned = branch(1, 2, true);
  branch(2, Number(track.paths().at(shunned).first), false);
  branch(2, 0, false);
  branch(3, 2, false);
  const PathId nested = branch(Number(track.paths().at(open).first), 4, false);
  const auto choices = [&](bool reversed, std::optional<double> chance) {
    const Road road(track);
    std::set<std::vector<PathId>> routes;
    for (std::uint64_t seed = 0; seed < 64; ++seed)
      routes.insert(Must(ChooseRoute(road, {seed, reversed, chance})).branches);
    return routes;
  };
  using Routes = std::set<std::vector<PathId>>;
  EXPECT_EQ(choices(false, {}), (Routes{{}, {open}, {open, nested}}));
  EXPECT_EQ(choices(true, {}), (Routes{{}, {open}, {nested}}));
  EXPECT_EQ(choices(false, 0), (Routes{{}}));
  track.PutPath({.id = PathId{1}, .closed = true, .ai_avoid = true});
  EXPECT_EQ(choices(false, 0), (Routes{{open}}));
}

TEST(Fleet, KeepsEachCarByItsIdThroughAnyOrderOfBatches) {
  Random random(1);
  Fleet fleet(100);
  std::map<std::uint64_t, std::uint64_t> expected;
  std::vector<std::uint64_t> ids;
  for (std::uint64_t round = 1; round < 500; ++round) {
    if (random.Chance(0.2)) {
      const std::uint64_t gone = random.Below(12);
      fleet.Forget({&gone, 1});
      expected.erase(gone);
    }
    const bool numbered = random.Chance(0.3);
    if (numbered || random.Chance(0.6)) ids.resize(random.Below(8));
    for (size_t i = 0; i < ids.size(); ++i)
      ids[i] = numbered ? i : random.Chance(0.1) ? random.Below(12) : ids[i];
    Must(fleet.LineUp(numbered ? std::span<std::uint64_t>() : ids, ids.size()));
    std::set<std::uint64_t> seen;
    for (std::uint32_t i = 0; i < ids.size(); ++i) {
      const bool repeat = !seen.insert(ids[i]).second;
      ASSERT_EQ(std::ranges::count(fleet.repeats(), i), repeat ? 1 : 0);
      if (repeat) continue;
      ASSERT_EQ(fleet.hints()[i], expected[ids[i]]);
      fleet.hints()[i] = expected[ids[i]] = round * 100 + i;
    }
  }
  EXPECT_TRUE(FailsWith(fleet.LineUp({}, 101), reason::kLimitExceeded, "forget_ids"));
}

}  // namespace
}  // namespace trackd
