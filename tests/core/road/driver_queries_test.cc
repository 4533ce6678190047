#include <numbers>

#include "core/base/text.h"
#include "core/formats/tables/number_table.h"
#include "core/geometry/triangle.h"
#include "core/road/line/line_curve.h"
#include "core/road/queries/guide.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

SpeedAnswer AskQueries(const Guide& guide, SpeedQuery query, const Pose& pose = {}) {
  if (query.profile.vehicle == Vehicle{}) query.profile.vehicle = Must(FindVehicle("gt"));
  return Must(guide.Answer(pose, query));
}

// From the origin along +Z, turning right.
Track Circle(double radius_m) {
  std::vector<Vec3> points;
  for (int i = 0; i < 120; ++i) {
    const double angle = i * std::numbers::pi / 60;
    points.push_back({radius_m * (1 - std::cos(angle)), 0, radius_m * std::sin(angle)});
  }
  return ClosedTrack(points);
}

TEST(Walls, TheGapsAreSignedAndTIsANodesOwn) {
  const Guide guide(OpenTrack({{0, 0, 0}, {0, 0, 50}, {0, 0, 100}}));
  const auto gaps = [&](const Vec3& at) {
    const WallGaps walls = AskQueries(guide, {at}).walls;
    return Vec3{walls.left_m, walls.right_m, walls.t};
  };
  EXPECT_TRUE(Near(gaps({-3, 1, 50}), {2, 8, 0.2}));
  EXPECT_TRUE(Near(gaps({8, 0, 20}), {13, -3, 1.3}));
  EXPECT_TRUE(Near(gaps({-6, 0, 20}), {-1, 11, -0.1}));
  EXPECT_TRUE(Near(gaps({6, 0, 150}), {11, -1, 1.1}));
}

TEST(Walls, AgreeWithAScanOfEveryStepNearby) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const Road road(AwkwardTrack(random, seed));
    const RouteView route_view = Must(RouteView::Along(road, {}));
    const PathLayout& main = road.paths()[0];
    for (int i = 0; i < 150; ++i) {
      Place place{static_cast<StepIndex>(random.Below(main.end_step)), random.Between(0, 1)};
      const Vec3 car = SomewhereOn(road, place, random, 0.4);
      place = SlideAlong(route_view, place.step, car);
      const RoadFrame road_frame = RoadFrameAt(route_view, place, car);
      const auto flat = [&](const Vec3& p) {
        return p - road_frame.normal * Dot(p - car, road_frame.normal);
      };
      const WallGaps expected = [&] {
        WallGaps gaps{false, kInfinity, kInfinity};
        for (StepIndex step = 0; step < main.end_step; ++step) {
          const Step& span = road.steps()[step];
          const double apart_m = std::remainder(
              span.station_m + span.length_m / 2 - road.StationAt(place), main.length_m);
          if (std::abs(apart_m) - span.length_m / 2 > road.WidthM(step)) continue;
          const auto [a, b, c, d] = road.Corners(step);
          gaps.on_track = gaps.on_track || road.Covers(step, road_frame.up, car);
          gaps.left_m =
              std::min(gaps.left_m, std::sqrt(SquaredDistanceToSegment(flat(a), flat(d), car)));
          gaps.right_m =
              std::min(gaps.right_m, std::sqrt(SquaredDistanceToSegment(flat(b), flat(c), car)));
        }
        return gaps;
      }();
      const WallGaps actual = GapsToWalls(route_view, place, road_frame, car);
      ASSERT_EQ(actual.on_track, expected.on_track) << seed << ", " << i;
      ASSERT_NEAR(std::abs(actual.left_m), expected.left_m, 1e-9) << seed << ", " << i;
      ASSERT_NEAR(std::abs(actual.right_m), expected.right_m, 1e-9) << seed << ", " << i;
      ASSERT_EQ(actual.t >= 0 && actual.t <= 1, expected.on_track) << seed << ", " << i;
    }
  }
}

TEST(Curvature, IsPositiveInARightTurnAsTheCarDrives) {
  const Guide guide(Circle(50));
  EXPECT_NEAR(AskQueries(guide, {{0, 0, 1}}).curvature_per_m, 0.02, 1e-4);
  EXPECT_NEAR(AskQueries(guide, {{0, 0, 1}, {.route = {.reversed = true}}}).curvature_per_m, -0.02,
              1e-4);
}

TEST(Skill, CostsItsShareOfGripAndBraking) {
  Vehicle novice = Must(FindVehicle("gt"));
  novice.skill = 0.64;
  const Guide guide(Circle(50));
  EXPECT_NEAR(AskQueries(guide, {{0, 0, 1}, {novice}}).target_speed_mps,
              0.8 * AskQueries(guide, {{0, 0, 1}}).target_speed_mps, 1e-3);
  Track straight = OpenTrack({{0, 0, 0}, {0, 0, 100}});
  Alter(straight, 2, [](Interface& end) {
    end.nodes[0].max_speed_mps = 0;
    end.radius_m = 0;
  });
  novice.drag_per_m = 0;
  EXPECT_NEAR(AskQueries(Guide(straight), {{}, {novice}}).target_speed_mps,
              std::sqrt(2 * 12 * 0.64 * 100), 1e-4);
}

TEST(TargetSpeeds, ManyAtOnceAreEachOnesOwn) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Road road(AwkwardTrack(random, seed));
    const RouteView route_view = Must(RouteView::Along(road, {.reversed = seed > 2}));
    const Envelope envelope(route_view, Must(FindVehicle(seed % 3 == 0 ? "f1tenth" : "gt")), 2);
    std::vector<LocateQuery> located_cars(1000);
    for (LocateQuery& located : located_cars) {
      located.place = {static_cast<StepIndex>(random.Below(road.steps().size())),
                       std::clamp(random.Between(-0.1, 1.1), 0.0, 1.0)};
    }
    std::vector<double> speeds(located_cars.size());
    envelope.SpeedsMps(route_view, located_cars, speeds);
    for (size_t i = 0; i < located_cars.size(); ++i) {
      ASSERT_EQ(speeds[i], envelope.SpeedMps(located_cars[i].place.step,
                                             route_view.Driven(located_cars[i].place)));
      ASSERT_GT(speeds[i], 0);
    }
  }
}

TEST(Preview, StopsWhereAnOpenRoadDoesAndSaysSo) {
  const Guide guide(OpenTrack({{0, 0, 0}, {0, 0, 100}, {100, 0, 100}}));
  EXPECT_EQ(guide.road().paths()[0].length_m, 200);
  const SpeedAnswer answer = AskQueries(guide, {.position = {80, 0, 100}, .preview = {{50, 6}}});
  EXPECT_NEAR(answer.preview_reach_m, 20, 1e-9);
  for (size_t i = 0; i < 6; ++i) {
    EXPECT_NEAR(answer.preview.at(i).station_m,
                std::min(200.0, 180.0 + 10.0 * static_cast<double>(i)), 1e-9);
  }
  EXPECT_TRUE(Near(answer.preview[5].left_wall, {100, 0, 105}));
  EXPECT_TRUE(Near(answer.preview[5].right_wall, {100, 0, 95}));
}

TEST(Preview, AgreesWithWalkingTheRouteStepByStep) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Guide guide(AwkwardTrack(random, seed));
    const Road& road = guide.road();
    Profile profile{Must(FindVehicle("kart")), 2, {.reversed = seed % 4 >= 2}};
    if (road.paths().size() > 1) profile.route.branches = {PathId{3}};
    const Pose pose{random.Within(100), AboutAxis(kUp, random.Between(0, 6))};
    const DriverQueries driver_queries = Must(guide.QueriesFor(pose, profile));
    const RouteView& route_view = driver_queries.route_view();
    const Envelope envelope(route_view, profile.vehicle, 2);
    for (int i = 0; i < 20; ++i) {
      const Place start{static_cast<StepIndex>(random.Below(road.steps().size())),
                        random.Between(0, 1)};
      const double spacing_m = random.Between(0.1, 40);
      std::array<PreviewSample, 21> samples;
      ASSERT_EQ(driver_queries.Preview(start, 20 * spacing_m, samples), 20 * spacing_m);
      StepIndex step = start.step;
      double along_m = route_view.Driven(start) * road.steps()[step].length_m;
      for (const PreviewSample& sample : samples) {
        for (; along_m > road.steps()[step].length_m; step = route_view.Ahead(step))
          along_m -= road.steps()[step].length_m;
        if (road.steps()[step].length_m == 0) break;
        const double driven = along_m / road.steps()[step].length_m;
        ASSERT_TRUE(
            Near(sample.point, pose.ToWorld(LineCurve(route_view, step, 2).AtShare(driven)), 1e-6));
        ASSERT_NEAR(sample.target_speed_mps, envelope.SpeedMps(step, driven), 1e-4);
        along_m += spacing_m;
      }
    }
  }
}

TEST(Direction, HoldsAtTheEndOfAnOpenRoad) {
  EXPECT_EQ(AskQueries(Guide(OpenTrack({{0, 0, 0}, {10, 0, 0}})), {{10, 0, 0}}).direction, kRight);
}

TEST(Direction, ARepeatedClosingPointGivesNoNanAndNoJump) {
  SKIP_WITHOUT_REAL_DATA();
  const std::string text = DecodeTextFile(ReadFile(RealData("f1tenth/Spa_raceline.csv")));
  const NumberTable table = Must(NumberTable::Parse(text, 10'000));
  std::vector<Vec3> points;
  points.reserve(table.rows());
  for (size_t row = 0; row < table.rows(); ++row)
    points.push_back({Must(table.Number(row, 1, "x")), 0, Must(table.Number(row, 2, "y"))});
  const Guide guide(ClosedTrack(points, 1));
  EXPECT_EQ(std::ranges::count_if(guide.road().steps(),
                                  [](const Step& step) { return step.length_m > 0; }),
            2710);
  SpeedQuery query{points.back(), {Must(FindVehicle("f1tenth"))}, 0, {}, 0.5, kLook};
  SpeedAnswer last = AskQueries(guide, query);
  for (const Vec3& point : points) {
    query.position = point;
    query.hint = last.hint;
    const SpeedAnswer answer = AskQueries(guide, query);
    ASSERT_GT(Dot(answer.direction, std::exchange(last, answer).direction), 0.95);
    ASSERT_TRUE(
        std::isfinite(answer.curvature_per_m + answer.walls.t + answer.steering.value().angle_rad));
    ASSERT_GT(answer.target_speed_mps, 1);
  }
}

TEST(Steering, AgreesWithProbesRoundTheCar) {
  Random random(4);
  const Guide guide(OpenTrack({{0, 0, 0}, {0, 0, 100}}));
  for (int i = 0; i < 500; ++i) {
    const Pose pose{random.Within(50), Normalized({random.Between(-1, 1), random.Between(-1, 1),
                                                   random.Between(-1, 1), 1})};
    const Pose car{pose.ToWorld(Vec3{1, 0, 40}),
                   pose.rotation * AboutAxis(kUp, random.Between(0, 7))};
    const Vec3 target = car.position + random.Within(30);
    const Steering steering = AskQueries(guide,
                                         {.position = car.position,
                                          .forward = Rotate(car.rotation, kLook) * 3,
                                          .target = target,
                                          .straight_within_rad = 0},
                                         pose)
                                  .steering.value();
    const auto nearer = [&](const Vec3& probe) {
      return Distance(car.ToWorld(probe), target) < Distance(car.ToWorld(-probe), target);
    };
    ASSERT_EQ(steering.turn, nearer(kRight) ? Turn::kRight : Turn::kLeft);
    ASSERT_EQ(steering.behind, nearer(-kLook));
    ASSERT_EQ(steering.angle_rad > 0, nearer(kRight));
    if (steering.behind) continue;
    // A bicycle with its front wheel at that angle turns about a point that is as far from the
    // target.
    const Vec3 centre = kRight * (2.7 / std::tan(steering.angle_rad));
    ASSERT_NEAR(Distance(centre, Horizontal(car.ToLocal(target))) / Length(centre), 1, 1e-9);
  }
}

TEST(Steering, IsStraightForAPointDeadAheadOrBehindAndAimsAtTheLineByDefault) {
  const Guide guide(OpenTrack({{0, 0, 0}, {0, 0, 100}}));
  const auto steer = [&](const Vec3& at, const Vec3& forward) {
    return AskQueries(guide, {.position = at, .look_ahead_m = 20, .forward = forward})
        .steering.value();
  };
  EXPECT_EQ(steer({0.1, 0, 10}, kLook).turn, Turn::kStraight);
  EXPECT_EQ(steer({1, 0, 10}, kLook).turn, Turn::kLeft);
  EXPECT_EQ(steer({0, 0, 10}, kUp).angle_rad, 0);
  EXPECT_NEAR(
      AskQueries(guide, {.position = {1, 0, 10}, .forward = kLook}).steering.value().angle_rad,
      -0.03, 0.001);
  const Steering turned_round = steer({0, 0, 10}, -kLook);
  EXPECT_EQ(turned_round.turn, Turn::kStraight);
  EXPECT_TRUE(turned_round.behind);
  EXPECT_GT(std::abs(turned_round.angle_rad), 1);
  EXPECT_TRUE(FailsWith(guide.Answer({}, {.forward = Vec3{}}), reason::kInvalidValue, "forward"));
  EXPECT_TRUE(
      FailsWith(guide.Answer({}, {.target = kUp}), reason::kInvalidValue, "without forward"));
}

}  // namespace
}  // namespace trackd
