#include "core/road/locate/locate.h"

#include "core/formats/track_file.h"
#include "core/geometry/triangle.h"
#include "core/road/locate/hint.h"
#include "core/road/queries/guide.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

SpeedAnswer Ask(const Guide& guide, SpeedQuery query, const Pose& pose = {}) {
  query.profile.vehicle = Must(FindVehicle("gt"));
  return Must(guide.Answer(pose, query));
}

SpeedAnswer Ask(const Track& track, SpeedQuery query) {
  return Ask(Guide(track), std::move(query), track.pose());
}

TEST(Locate, TheLastStretchIsLikeAnyOther) {
  const SpeedAnswer open =
      Ask(OpenTrack({{0, 0, 0}, {0, 0, 10}, {0, 0, 20}, {0, 0, 21}}), {{1, 0, 20.5}});
  EXPECT_NEAR(open.station_m, 20.5, 1e-9);
  EXPECT_NEAR(open.lateral_m, 1, 1e-9);
  EXPECT_TRUE(open.walls.on_track);
  const SpeedAnswer closed = Ask(SquareTrack(), {{50, 0, -2}});
  EXPECT_NEAR(closed.station_m, 350, 1e-9);
  EXPECT_NEAR(closed.lateral_m, -2, 1e-9);
}

TEST(Locate, WallsRunStraightBetweenInterfaces) {
  // The corners' interfaces stand at 45 degrees, so the straights are 10 / sqrt(2) m wide.
  EXPECT_TRUE(Ask(SquareTrack(), {{3.5, 0, 50}}).walls.on_track);
  EXPECT_FALSE(Ask(SquareTrack(), {{3.6, 0, 50}}).walls.on_track);
  const SpeedAnswer corner = Ask(SquareTrack(), {{-3, 1.5, 104}});
  EXPECT_NEAR(corner.lateral_m, -5, 1e-9);
  EXPECT_NEAR(corner.height_m, 1.5, 1e-9);
  EXPECT_FALSE(corner.walls.on_track);
}

TEST(Locate, ASkewedRoadHoldsACarSomeStepsFromItsNearestMiddle) {
  std::vector<Vec3> points;
  for (int z = 0; z <= 40; ++z) points.push_back({0, 0, 1.0 * z});
  Track track = OpenTrack(points, 20);
  for (int id = 1; id <= 41; ++id)
    Alter(track, id, [](Interface& i) { i.rotation = AboutAxis(kUp, 1.03); });
  EXPECT_TRUE(Ask(track, {{5.1, 0, 20}}).walls.on_track);
  EXPECT_FALSE(Ask(track, {{5.2, 0, 20}}).walls.on_track);
}

TEST(Locate, AnOpenRoadEndsAndSaysSo) {
  const Track track = OpenTrack({{0, 0, 0}, {0, 0, 100}, {100, 0, 100}});
  const SpeedAnswer near_end = Ask(track, {.position = {80, 0, 100}, .look_ahead_m = 50});
  EXPECT_TRUE(near_end.aim.at_end);
  EXPECT_TRUE(Near(near_end.aim.point, {100, 0, 100}));
  const SpeedAnswer beyond = Ask(track, {{103, 0, 100}});
  EXPECT_EQ(beyond.station_m, 200);
  EXPECT_FALSE(beyond.walls.on_track);
  EXPECT_TRUE(Near(beyond.direction, kRight));
}

TEST(Locate, EmptyLoneAndCoincidentInterfacesGetAnAnswerOrAnError) {
  EXPECT_TRUE(FailsWith(Guide(Track()).Answer({}, {}), reason::kEmptyTrack));
  for (const Track& track : {OpenTrack({{0, 0, 5}}), ClosedTrack({{0, 0, 5}}),
                             ClosedTrack({{0, 0, 5}, {0, 0, 5}, {0, 0, 5}})}) {
    const SpeedAnswer answer = Ask(track, {.position = {3, 0, 9}, .look_ahead_m = 20});
    EXPECT_EQ(answer.nearest.interface, InterfaceId{1});
    EXPECT_EQ(answer.nearest.distance_m, 5);
    EXPECT_EQ(answer.station_m, 0);
    EXPECT_EQ(answer.target_speed_mps, 70);
    EXPECT_EQ(answer.direction, kLook);
    EXPECT_EQ(answer.aim.point, (Vec3{0, 0, 5}));
  }
  const SpeedAnswer repeated = Ask(OpenTrack({{0, 0, 0}, {10, 0, 0}, {10, 0, 0}, {20, 0, 0}}),
                                   {.position = {10, 0, -1}, .look_ahead_m = 4});
  EXPECT_NEAR(repeated.lateral_m, 1, 1e-9);
  EXPECT_TRUE(repeated.walls.on_track);
  EXPECT_EQ(repeated.target_speed_mps, 70);
  EXPECT_TRUE(Near(repeated.aim.point, {14, 0, 0}));
}

TEST(Locate, AHintKeepsTheRoadAtALevelCrossing) {
  SKIP_WITHOUT_REAL_DATA();
  const Guide suzuka(Must(ImportTrack(ReadFile(RealData("tum/tracks/Suzuka.csv")), {})).edit.track);
  const Vec3 crossing{-729.688, 0, -123.859};
  EXPECT_NEAR(Ask(suzuka, {.position = crossing, .hint_station = {{.station_m = 2540}}}).station_m,
              2548.9, 1);
  EXPECT_NEAR(Ask(suzuka, {.position = crossing, .hint_station = {{.station_m = 4915}}}).station_m,
              4927.5, 1);
}

// North along x = 0, then round and east along z = 0 at this height.
Track Crossing(double height) {
  return OpenTrack({{0, 0, -100},
                    {0, 0, 0},
                    {0, 0, 100},
                    {-100, height, 100},
                    {-100, height, 0},
                    {0, height, 0},
                    {100, height, 0}},
                   16);
}

TEST(Locate, AHintSurvivesEditsAndGivesWayWhenItNoLongerFits) {
  Track track = Crossing(0);
  const std::uint64_t northbound = Ask(track, {{0, 0, -20}}).hint;
  EXPECT_NEAR(Ask(track, {{3, 0, 0.5}}).lateral_m, -0.5, 1e-9);
  EXPECT_NEAR(Ask(track, {.position = {3, 0, 0.5}, .hint = northbound}).lateral_m, 3, 1e-9);
  const SpeedAnswer wide = Ask(track, {.position = {9, 0, 0.5}, .hint = northbound});
  EXPECT_FALSE(wide.walls.on_track);
  EXPECT_EQ(wide.nearest.interface, InterfaceId{2});
  EXPECT_TRUE(Ask(track, {.position = {60, 0, 0.5}, .hint = northbound}).walls.on_track);

  track.Insert(PathId{1}, kNoInterface, {track.NewInterfaceId(), {0, 0, -150}});
  EXPECT_NEAR(Ask(track, {.position = {3, 0, 0.5}, .hint = northbound}).station_m, 150.5, 1e-9);
  track.Erase(InterfaceId{1});
  for (const std::uint64_t useless : {northbound, ~std::uint64_t{0}}) {
    EXPECT_NEAR(Ask(track, {.position = {3, 0, 0.5}, .hint = useless}).lateral_m, -0.5, 1e-9);
  }
}

TEST(Locate, ACarUnderALowBridgeIsOnTheRoadItStandsOn) {
  const Track track = Crossing(4);
  // The bridge's middle is nearer than its own road's.
  const SpeedAnswer below = Ask(track, {{7, 0.3, 0}});
  EXPECT_NEAR(below.station_m, 100, 1e-9);
  EXPECT_NEAR(Ask(track, {{0, 4.3, 7}}).lateral_m, -7, 1e-9);
  const std::uint64_t on_bridge = Ask(track, {{-5, 4, 0}}).hint;
  EXPECT_NEAR(Ask(track, {.position = {0, 0, 1}, .hint = on_bridge}).station_m, 101, 1e-9);
}

TEST(Locate, WhereABranchOverlapsTheRoadACarWithoutAHintIsOnItsRoute) {
  Track track = OpenTrack({{0, 0, 0}, {0, 0, 100}, {0, 0, 400}}, 12);
  const PathId pit =
      AddPath(track, {.from = InterfaceId{2}}, {{3, 0, 140}, {7, 0, 180}, {20, 0, 220}}, 6);
  EXPECT_EQ(Ask(track, {{4, 0, 150}}).path, PathId{1});
  EXPECT_EQ(Ask(track, {{4, 0, 150}, {.route = {{pit}}}}).path, pit);
  EXPECT_EQ(Ask(track, {{7, 0, 175}}).path, pit);
}

TEST(Locate, AnswersFollowTheTracksPose) {
  Track track = SquareTrack();
  track.SetPose({{1000, 20, 0}, LookAlong(kRight)});
  const SpeedAnswer answer = Ask(track, {.position = {1030, 20, -1}, .look_ahead_m = 70});
  EXPECT_NEAR(answer.station_m, 30, 1e-9);
  EXPECT_NEAR(answer.lateral_m, 1, 1e-9);
  EXPECT_TRUE(Near(answer.direction, kRight));
  EXPECT_TRUE(Near(answer.aim.point, {1100, 20, 0}));
}

double MiddleDistance(const Road& road, StepIndex step, const Vec3& point) {
  return std::sqrt(SquaredDistanceToSegment(road.middles()[road.steps()[step].from],
                                            road.middles()[road.steps()[step].to], point));
}

TEST(Locate, TheIndexFindsWhatAScanOfEveryStepFinds) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const Road road(RandomTrack(random));
    for (int i = 0; i < 200; ++i) {
      const Vec3 point =
          road.middles()[random.Below(road.middles().size())] + random.Within(i % 2 == 0 ? 8 : 300);
      const auto cost = [&](StepIndex step, double /*least*/) {
        return road.SurfaceDistanceM(step, point);
      };
      StepIndex best = 0;
      for (StepIndex step = 1; step < road.steps().size(); ++step)
        best = cost(step, 0) < cost(best, 0) ? step : best;
      ASSERT_EQ(road.CheapestStep(point, cost), best) << "seed " << seed;
    }
  }
}

TEST(Locate, ACarOnTheRoadGetsTheNearestPointOfItsPathWithOrWithoutAHint) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    Track track = RandomTrack(random);
    const Road road(track);
    const RouteView route_view = Must(RouteView::Along(road, {}));
    const PathLayout& main = road.paths()[0];
    std::uint64_t hint = HintFor(road, 0);
    for (StepIndex step = 0; step < main.end_step; ++step) {
      const auto [left, right, next_right, next_left] = road.Corners(step);
      const double t = random.Between(0.01, 0.99);
      const Vec3 car =
          Lerp(Lerp(left, right, t), Lerp(next_left, next_right, t), random.Between(0, 1)) +
          kUp * 0.4;
      StepIndex nearest = 0;
      for (StepIndex other = 1; other < main.end_step; ++other) {
        if (MiddleDistance(road, other, car) < MiddleDistance(road, nearest, car)) nearest = other;
      }
      std::array<LocateQuery, 2> located_cars = {{{car, hint}, {car}}};
      Locate(route_view, located_cars);
      const auto& [hinted, fresh] = located_cars;
      ASSERT_NEAR(MiddleDistance(road, hinted.place.step, car), MiddleDistance(road, nearest, car),
                  1e-9)
          << seed << ", " << step;
      for (const LocateQuery& located : located_cars)
        ASSERT_TRUE(BetweenWalls(route_view, located.place,
                                 RoadFrameAt(route_view, located.place, car).up, car));
      // Where a branch overlaps the main road, a car without a hint may be on either.
      ASSERT_TRUE(road.steps()[fresh.place.step].path != 0 ||
                  std::abs(road.StationAt(fresh.place) - road.StationAt(hinted.place)) < 1e-6);
      hint = hinted.hint;
    }
  }
}

// The least distance to the middles of any step within `reach_m` of `place` along the way.
double ScanAlong(const RouteView& route_view, const Place& place, double reach_m,
                 const Vec3& point) {
  const Road& road = route_view.road();
  double least_m = MiddleDistance(road, place.step, point);
  for (const bool forwards : {true, false}) {
    double gap_m = road.steps()[place.step].length_m * (forwards ? 1 - place.share : place.share);
    for (StepIndex step = route_view.Beyond(place.step, forwards);
         step != kNone && gap_m <= reach_m; step = route_view.Beyond(step, forwards)) {
      least_m = std::min(least_m, MiddleDistance(road, step, point));
      gap_m += road.steps()[step].length_m;
    }
  }
  return least_m;
}

TEST(Locate, ACellHoldsOnlyPointsThatNoStepNearbyIsNearerTo) {
  int held = 0;
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const Road road(AwkwardTrack(random, seed));
    const RouteView route_view = Must(RouteView::Along(road, {}));
    for (int i = 0; i < 3000; ++i) {
      const Place place{static_cast<StepIndex>(random.Below(road.steps().size())),
                        random.Between(0, 1)};
      const Vec3 point = SomewhereOn(road, place, random, 1) + kUp * random.Between(-2, 2);
      const Cell& cell = road.cells()[place.step];
      if (!Cell::Holds(cell.Measure(point - cell.from))) continue;
      ++held;
      const double own_m = MiddleDistance(road, place.step, point);
      ASSERT_NEAR(ScanAlong(route_view, place, own_m, point), own_m, 1e-6)
          << seed << ", " << place.step;
    }
  }
  EXPECT_GT(held, 15'000);
}

TEST(Locate, MovingCarsGetTheNearestPointOfTheirRoadAloneOrAllAtOnce) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Road road(AwkwardTrack(random, seed));
    Route route{.reversed = seed % 4 >= 2};
    if (seed % 3 == 0 && road.paths().size() > 1) route.branches = {PathId{2}, PathId{3}};
    const RouteView route_view = Must(RouteView::Along(road, route));
    std::vector<Place> places(150);
    std::vector<LocateQuery> located_cars(places.size());
    for (size_t car = 0; car < places.size(); ++car) {
      places[car] = {static_cast<StepIndex>(random.Below(road.steps().size())), 0.5};
      located_cars[car].hint = HintFor(road, places[car].step);
    }
    for (int tick = 0; tick < 20; ++tick) {
      for (size_t car = 0; car < places.size(); ++car) {
        places[car] =
            route_view.Advance(places[car], random.Between(0, car % 2 == 0 ? 1 : 8)).place;
        located_cars[car].point = SomewhereOn(road, places[car], random, 0.3);
      }
      std::vector<LocateQuery> alone = located_cars;
      Locate(route_view, located_cars);
      for (size_t car = 0; car < places.size(); ++car) {
        const LocateQuery& located = located_cars[car];
        Locate(route_view, {&alone[car], 1});
        ASSERT_EQ(std::tie(alone[car].hint, alone[car].place.share),
                  std::tie(located.hint, located.place.share));
        ASSERT_EQ(StepOfHint(road, located.hint), located.place.step);
        const double own_m = Distance(road.MiddleAt(located.place), located.point);
        ASSERT_NEAR(ScanAlong(route_view, located.place, std::min(own_m, 5.0), located.point),
                    own_m, 1e-6)
            << seed << ", " << car;
        ASSERT_LT(own_m, road.WidthM(located.place.step)) << seed << ", " << car;
      }
    }
  }
}

TEST(RouteView, AdvanceAgreesWithWalkingStepByStep) {
  Random random(5);
  const Road road(RandomTrack(random));
  for (int i = 0; i < 500; ++i) {
    Route route{.reversed = random.Chance(0.5)};
    for (const PathId id : {PathId{2}, PathId{3}}) {
      if (random.Chance(0.5)) route.branches.push_back(id);
    }
    const RouteView route_view = Must(RouteView::Along(road, route));
    const Place start{static_cast<StepIndex>(random.Below(road.steps().size())),
                      random.Between(0, 1)};
    const double distance_m = random.Between(0, 4000);
    StepIndex step = start.step;
    double left_m = distance_m + route_view.Driven(start) * road.steps()[step].length_m;
    for (; left_m > road.steps()[step].length_m; step = route_view.Ahead(step))
      left_m -= road.steps()[step].length_m;
    const Place end = route_view.Advance(start, distance_m).place;
    ASSERT_EQ(end.step, step);
    ASSERT_NEAR(route_view.Driven(end) * road.steps()[step].length_m, left_m, 1e-6);
  }
}

}  // namespace
}  // namespace trackd
