#include "core/drive/envelope.h"

#include <numbers>

#include "core/drive/line_curve.h"
#include "core/drive/speed.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

constexpr Vehicle kPlain{.top_speed_mps = 50,
                         .lateral_grip_mps2 = 10,
                         .braking_mps2 = 8,
                         .drive_mps2 = 5,
                         .power_w_per_kg = 200,
                         .length_m = 4,
                         .width_m = 2};

SpeedAnswer Ask(const Track& track, const Vec3& at, const Profile& profile = {kPlain}) {
  return Must(Guide(track, nullptr).Answer({}, {at, profile}));
}

double TargetAt(const Track& track, double z, const Profile& profile = {kPlain}) {
  return Ask(track, {0, 0, z}, profile).target_speed_mps;
}

void Limit(Track& track, std::uint64_t id, double speed_mps, std::optional<double> radius_m) {
  Alter(track, id, [&](Interface& interface) {
    interface.nodes[0].max_speed_mps = speed_mps;
    interface.radius_m = radius_m;
  });
}

Track Straight() { return OpenTrack({{0, 0, 0}, {0, 0, 200}, {0, 0, 300}}); }

// Starts at the origin, in the middle of a 2 km straight along +Z with an interface every 50 m.
Track Stadium() {
  std::vector<Vec3> points;
  for (int z = 0; z <= 1000; z += 50) points.push_back({0, 0, 1.0 * z});
  points.insert(points.end(), {{500, 0, 1000}, {500, 0, -1000}});
  for (int z = -1000; z < 0; z += 50) points.push_back({0, 0, 1.0 * z});
  return ClosedTrack(points);
}

TEST(Envelope, BrakesBeforeASlowNode) {
  Track track = Straight();
  Limit(track, 2, 10, 0);
  EXPECT_NEAR(TargetAt(track, 50), 50, 0.005);
  EXPECT_NEAR(TargetAt(track, 100), 41.23, 0.005);
  EXPECT_NEAR(TargetAt(track, 190), 16.12, 0.005);
  EXPECT_EQ(TargetAt(track, 200), 10);
  EXPECT_EQ(TargetAt(track, 200.1), 50);
  EXPECT_EQ(TargetAt(track, 300), 50);  // An open end is no limit.
  EXPECT_NEAR(TargetAt(track, 210, {kPlain, 0, {.reversed = true}}), 16.12, 0.005);
}

TEST(Envelope, BrakesAcrossTheStartLine) {
  Track track = Stadium();
  Limit(track, 2, 10, 0);
  EXPECT_NEAR(TargetAt(track, -100), 50, 0.005);
  EXPECT_NEAR(TargetAt(track, -50), 41.23, 0.005);
  EXPECT_NEAR(TargetAt(track, 40), 16.12, 0.005);
  Limit(track, 2, 10, 70);
  EXPECT_EQ(TargetAt(track, -19), 10);
  EXPECT_NEAR(TargetAt(track, -30), 16.12, 0.005);
}

TEST(Envelope, ANodesLimitHoldsForItsRadiusEitherSide) {
  Track track = Straight();
  Limit(track, 2, 10, 25);
  EXPECT_NEAR(TargetAt(track, 165), 16.12, 0.005);
  EXPECT_EQ(TargetAt(track, 176), 10);
  EXPECT_EQ(TargetAt(track, 224), 10);
  EXPECT_EQ(TargetAt(track, 226), 50);
  Limit(track, 2, 10, std::nullopt);
  EXPECT_EQ(TargetAt(track, 101), 10);
  EXPECT_NEAR(TargetAt(track, 90), 16.12, 0.005);
}

TEST(Envelope, TheFirstAnswerIsTheNearestInterfacesMatchingNode) {
  Track track = Straight();
  Limit(track, 2, 10, 25);
  Alter(track, 2, [](Interface& i) {
    i.nodes.push_back({.line = 2, .max_speed_mps = 20, .speed_is_baked = true});
  });
  const SpeedAnswer inside = Ask(track, {3, 0, 196}, {kPlain, 1});
  EXPECT_EQ(inside.nearest_interface, InterfaceId{2});
  EXPECT_EQ(inside.distance_m, 5);
  EXPECT_TRUE(inside.inside_radius);
  EXPECT_EQ(inside.node_max_speed_mps, 10);
  EXPECT_FALSE(Ask(track, {0, 0, 170}).inside_radius);
  EXPECT_FALSE(Ask(track, {0, 0, 10}).node_max_speed_mps);
  const SpeedAnswer baked = Ask(track, {0, 0, 200}, {kPlain, 4});
  EXPECT_EQ(baked.node_max_speed_mps, 20);
  EXPECT_EQ(baked.target_speed_mps, 50);
}

TEST(Envelope, OnlyACarThatTakesThePitLaneBrakesForIt) {
  Track track = Stadium();
  const PathId pit =
      AddPath(track, {.speed_limit_mps = 10, .from = InterfaceId{5}, .rejoin = InterfaceId{15}},
              {{15, 0, 400}, {15, 0, 500}});
  Vehicle grippy = kPlain;
  grippy.lateral_grip_mps2 = 1e4;
  EXPECT_EQ(TargetAt(track, 100, {grippy}), 50);
  EXPECT_NEAR(TargetAt(track, 100, {grippy, 0, {{pit}}}), 41.23, 0.05);
  EXPECT_NEAR(TargetAt(track, 800, {grippy, 0, {{pit}, true}}), 41.23, 0.05);
  const SpeedAnswer entering = Ask(track, {13.5, 0, 380}, {grippy});
  EXPECT_EQ(entering.path, pit);
  EXPECT_NEAR(entering.station_m, -20.06, 0.01);
  EXPECT_EQ(entering.target_speed_mps, 10);
  EXPECT_EQ(Ask(track, {2, 0, 210}).path, PathId{1});
  EXPECT_TRUE(FailsWith(Guide(track, nullptr).Answer({}, {{}, {kPlain, 0, {{PathId{7}}}}}),
                        reason::kUnknownPath, "route"));
}

Track Circle(int count, double radius_m, double noise_m) {
  Random random(1);
  std::vector<Vec3> points;
  for (int i = 0; i < count; ++i) {
    const double angle = 2 * std::numbers::pi * i / count;
    points.push_back(Vec3{std::cos(angle), 0, std::sin(angle)} *
                     (radius_m + random.Between(-noise_m, noise_m)));
  }
  return ClosedTrack(points);
}

TEST(Envelope, ACircleAllowsItsCorneringSpeedAtAnySpacing) {
  for (const int count : {16, 60, 5000}) {
    for (const double z : {0.0, 3.0, 7.0}) {
      EXPECT_NEAR(Ask(Circle(count, 40, 0), {40, 0, z}).target_speed_mps, 20, 0.1) << count;
    }
  }
  // Between neighbours, a millimetre of noise at 5 cm spacing is a bend of 1 m radius.
  EXPECT_NEAR(Ask(Circle(5000, 40, 0.001), {40, 0, 0}).target_speed_mps, 20, 0.5);
}

TEST(Envelope, ACrestIsNoCorner) {
  EXPECT_EQ(TargetAt(OpenTrack({{0, 0, 0}, {0, 3, 10}, {0, 0, 20}}), 10), 50);
}

// The least speed that any limit on the way ahead allows, looking at each in turn.
double ScanAhead(const Way& way, Place place, const Vehicle& vehicle, const LineSamples& line) {
  const Road& road = way.road();
  double least = vehicle.top_speed_mps;
  double ahead_m = 0;
  const auto allow = [&](double limit_mps, double distance_m) {
    least =
        std::min(least, std::sqrt(limit_mps * limit_mps + 2 * vehicle.braking_mps2 * distance_m));
  };
  for (double driven = way.Driven(place); ahead_m < 200;
       driven = 0, place.step = way.Ahead(place.step)) {
    const Step& step = road.steps()[place.step];
    const PathLayout& path = road.paths()[step.path];
    const auto along_m = [&](double share) {
      double sum_m = 0;
      const std::span<const LineSample> samples = line.Of(place.step);
      for (size_t i = 0; i + 1 < samples.size(); ++i) {
        sum_m += samples[i].gap_m * std::clamp((share - samples[i].driven) /
                                                   (samples[i + 1].driven - samples[i].driven),
                                               0.0, 1.0);
      }
      return sum_m;
    };
    allow(path.path->speed_limit_mps.value_or(kInfinity), ahead_m);
    for (Slot slot = path.first; slot < path.end; ++slot) {
      for (const double lap : {-1.0, 0.0, 1.0}) {
        if (lap != 0 && !path.path->closed) continue;
        const double share =
            (road.sections()[slot].station_m + lap * path.length_m - step.station_m) /
            step.length_m;
        const double centre = way.reversed() ? 1 - share : share;
        const double reach = road.RadiusM(slot) / step.length_m;
        if (centre + reach < driven - 1e-9 || centre - reach > 1 + 1e-9) continue;
        allow(NodeLimitMps(*road.sections()[slot].interface, 0),
              ahead_m + along_m(std::max(driven, centre - reach)) - along_m(driven));
      }
    }
    ahead_m += along_m(1) - along_m(driven);
    allow(NodeLimitMps(*road.sections()[way.Exit(place.step)].interface, 0), ahead_m);
  }
  return least;
}

TEST(Envelope, AgreesWithAScanOfEveryLimitAhead) {
  Vehicle vehicle = kPlain;
  vehicle.lateral_grip_mps2 = 1e9;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Random random(seed);
    const Road road(RandomTrack(random));
    Route route{.reversed = seed % 2 == 1};
    if ((seed & 2) != 0) route.branches.push_back(PathId{2});
    if ((seed & 4) != 0) route.branches.push_back(PathId{3});
    const Way way = Must(Way::Along(road, route));
    const Envelope envelope(way, vehicle, 0);
    const LineSamples line(way, 0, vehicle.length_m);
    for (StepIndex step = 0; step < road.steps().size(); ++step) {
      const Place place{step, random.Between(0, 1)};
      ASSERT_NEAR(envelope.SpeedMps(step, way.Driven(place)), ScanAhead(way, place, vehicle, line),
                  1e-6)
          << seed << ", " << step;
    }
  }
}

TEST(Envelope, AsksForAllOfTheFrictionEllipseAndNoMore) {
  Random random(2);
  const Road road(ClosedTrack(WindingLoop(random, 600, 3000)));
  const Way way = Must(Way::Along(road, {}));
  const Vehicle gt = Must(FindVehicle("gt"));
  const Envelope envelope(way, gt, 0);
  const LineSamples line(way, 0, gt.length_m);
  int braking = 0;
  for (StepIndex step = 0; step < road.steps().size(); ++step) {
    const std::span<const LineSample> samples = line.Of(step);
    for (size_t i = 1; i < samples.size(); ++i) {
      const double before = std::pow(envelope.SpeedMps(step, samples[i - 1].driven), 2);
      const double after = std::pow(envelope.SpeedMps(step, samples[i].driven), 2);
      const double brake_mps2 =
          std::max(0.0, (before - after) / (2 * samples[i - 1].gap_m) - gt.drag_per_m * after);
      const double used = std::hypot(brake_mps2 / gt.braking_mps2,
                                     after * samples[i].curvature_per_m / gt.lateral_grip_mps2);
      ASSERT_LT(used, 1 + 1e-6);
      const double cap = std::min(gt.top_speed_mps * gt.top_speed_mps,
                                  gt.lateral_grip_mps2 / samples[i - 1].curvature_per_m);
      if (before > cap * (1 - 1e-6)) continue;
      ++braking;
      ASSERT_GT(used, 1 - 1e-4);
    }
  }
  EXPECT_GT(braking, 100);
}

TEST(Line, PassesSmoothlyThroughItsNodesAndStaysInsideTheWalls) {
  Random random(9);
  for (const Track& track : {SquareTrack(), RandomTrack(random), RandomTrack(random)}) {
    const Road road(track);
    const Way way = Must(Way::Along(road, {}));
    for (StepIndex step = 0; step < road.paths()[0].end_step; ++step) {
      const StepIndex next = way.Ahead(step);
      const LineCurve curve(way, step, 3);
      ASSERT_TRUE(Near(curve.At(1), road.LinePoint(way.Exit(step), 3)));
      ASSERT_TRUE(Near(DirectionOr(curve.At(1) - curve.At(1 - 1e-6), {}),
                       DirectionOr(LineCurve(way, next, 3).At(1e-6) - curve.At(1), {}), 0.02));
      for (int k = 0; k <= 20; ++k) {
        const Vec3 point = curve.AtShare(k / 20.0);
        ASSERT_NEAR(curve.ShareOf(point), k / 20.0, 1e-8);
        const double outside_m =
            std::min({road.SurfaceDistanceM(way.Behind(step), point),
                      road.SurfaceDistanceM(step, point), road.SurfaceDistanceM(next, point)});
        ASSERT_LT(outside_m, 0.02) << "step " << step;
      }
    }
  }
}

TEST(EnvelopeCache, KeepsWhatIsInUseAndDropsTheRest) {
  const Road road(SquareTrack());
  const Way way = Must(Way::Along(road, {}));
  const EnvelopeCache cache;
  const std::weak_ptr<const Envelope> busy = cache.Get(way, {kPlain});
  const std::weak_ptr<const Envelope> idle = cache.Get(way, {kPlain, 1});
  Vehicle other = kPlain;
  for (size_t i = 0; i < EnvelopeCache::kCapacity; ++i) {
    other.top_speed_mps += 1;
    cache.Get(way, {other});
    ASSERT_EQ(cache.Get(way, {kPlain}), busy.lock());
  }
  EXPECT_TRUE(idle.expired());
}

}  // namespace
}  // namespace trackd
