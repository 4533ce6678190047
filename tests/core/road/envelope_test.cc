#include "core/road/speed/envelope.h"

#include <numbers>

#include "core/road/line/line_curve.h"
#include "core/road/locate/steps_around.h"
#include "core/road/queries/guide.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

const Vehicle kPlain{.top_speed_mps = 50,
                     .lateral_grip_mps2 = 10,
                     .braking_mps2 = 8,
                     .drive_mps2 = 5,
                     .power_w_per_kg = 200,
                     .length_m = 4,
                     .width_m = 2};

SpeedAnswer AskAt(const Track& track, const Vec3& at, const Profile& profile = {kPlain}) {
  return Must(Guide(track).Answer({}, {at, profile}));
}

double TargetAt(const Track& track, double z, const Profile& profile = {kPlain}) {
  return AskAt(track, {0, 0, z}, profile).target_speed_mps;
}

void Limit(Track& track, std::uint64_t id, double speed_mps, std::optional<double> radius_m) {
  Alter(track, id, [&](Interface& iface) {
    iface.nodes[0].max_speed_mps = speed_mps;
    iface.radius_m = radius_m;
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
  const SpeedAnswer inside = AskAt(track, {3, 0, 196}, {kPlain, 1});
  EXPECT_EQ(inside.nearest.interface, InterfaceId{2});
  EXPECT_EQ(inside.nearest.distance_m, 5);
  EXPECT_TRUE(inside.nearest.inside_radius);
  EXPECT_EQ(inside.nearest.node_max_speed_mps, 10);
  EXPECT_FALSE(AskAt(track, {0, 0, 170}).nearest.inside_radius);
  EXPECT_FALSE(AskAt(track, {0, 0, 10}).nearest.node_max_speed_mps);
  const SpeedAnswer baked = AskAt(track, {0, 0, 200}, {kPlain, 4});
  EXPECT_EQ(baked.nearest.node_max_speed_mps, 20);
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
  const SpeedAnswer entering = AskAt(track, {13.5, 0, 380}, {grippy});
  EXPECT_EQ(entering.path, pit);
  EXPECT_NEAR(entering.station_m, -20.06, 0.01);
  EXPECT_EQ(entering.target_speed_mps, 10);
  EXPECT_EQ(AskAt(track, {2, 0, 210}).path, PathId{1});
  EXPECT_TRUE(FailsWith(Guide(track).Answer({}, {{}, {kPlain, 0, {{PathId{7}}}}}),
                        reason::kUnknownPath, "route"));
}

Track NoisyCircle(int count, double radius_m, double noise_m) {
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
      EXPECT_NEAR(AskAt(NoisyCircle(count, 40, 0), {40, 0, z}).target_speed_mps, 20, 0.1) << count;
    }
  }
  // Between neighbours, a millimetre of noise at 5 cm spacing is a bend of 1 m radius.
  EXPECT_NEAR(AskAt(NoisyCircle(5000, 40, 0.001), {40, 0, 0}).target_speed_mps, 20, 0.5);
}

TEST(Envelope, ACrestIsNoCorner) {
  const Guide guide(OpenTrack({{0, 0, 0}, {0, 3, 10}, {0, 0, 20}}));
  EXPECT_EQ(Must(guide.Answer({}, {{0, 3, 10}, {Must(FindVehicle("gt"))}})).curvature_per_m, 0);
}

TEST(Envelope, ANearTwinOfAnInterfaceDoesNotSwingTheLine) {
  const Track track = OpenTrack(
      {{0, 0, 100}, {0, 0, 150}, {0, 0, 200}, {0.06, 0, 200.01}, {0, 0, 250}, {0, 0, 300}});
  EXPECT_NEAR(AskAt(track, {0, 0, 185}).aim.point.x, 0, 0.05);
  EXPECT_GT(TargetAt(track, 200), 20);
}

TEST(Envelope, ACornerIsAsSlowBetweenVeryLongSteps) {
  const auto at_corner = [](double side_m) {
    return TargetAt(ClosedTrack({{0, 0, 0}, {0, 0, side_m}, {side_m, 0, side_m}, {side_m, 0, 0}}),
                    0);
  };
  // A right angle within a car's length allows 4 m/s.
  EXPECT_NEAR(at_corner(10'000), 4, 0.25);
  EXPECT_LE(at_corner(10'000), at_corner(100));
}

TEST(Envelope, ANodesRadiusReachesThroughAJunction) {
  Track track = Stadium();
  const PathId pit = AddPath(track, {.from = InterfaceId{5}, .rejoin = InterfaceId{15}},
                             {{15, 0, 400}, {15, 0, 500}});
  Limit(track, 5, 10, 150);
  EXPECT_EQ(AskAt(track, {10.5, 0, 340}).target_speed_mps, 10);
  Limit(track, track.next_ids().iface - 1, 12, 260);
  EXPECT_EQ(TargetAt(track, 750, {kPlain, 0, {{pit}}}), 12);
  EXPECT_GT(TargetAt(track, 750), 40);
}

struct Covered {
  double from_m, to_m, limit_mps;
};

// The stations of one path that each node of the road limits. The main path is closed, and the
// others are its branches.
std::vector<Covered> CoveredOn(const RouteView& route_view, std::uint32_t path) {
  const Road& road = route_view.road();
  const double lap_m = road.paths()[0].length_m;
  std::vector<Covered> covered;
  for (Slot slot = 0; slot < road.sections().size(); ++slot) {
    const Section& node = road.sections()[slot];
    const double limit = NodeLimitMps(*node.iface, 0);
    const double radius = road.RadiusM(slot);
    if (limit == kInfinity) continue;
    const PathLayout& branch = road.paths()[std::max(path, node.path)];
    const Step& in = road.steps()[branch.first_step];
    const Step& out = road.steps()[branch.end_step - 1];
    const double fork_m = road.sections()[in.from].station_m;
    const double merge_m = road.sections()[out.to].station_m;
    const double end_m = out.station_m + out.length_m;
    for (const double shift : {-lap_m, 0.0, lap_m}) {
      const double s = node.station_m + shift;
      if (node.path == path && (path == 0 || shift == 0))
        covered.push_back({s - radius, s + radius, limit});
      if (node.path == 0 && path != 0 && s <= fork_m)
        covered.push_back({-1e9, in.station_m + s + radius - fork_m, limit});
      if (node.path == 0 && path != 0 && s >= merge_m)
        covered.push_back({end_m + s - radius - merge_m, 1e9, limit});
      if (node.path == 0 || path != 0 || !route_view.Takes(branch.first_step)) continue;
      const double back_m = radius - (node.station_m - in.station_m);
      const double on_m = radius - (end_m - node.station_m);
      if (back_m > 0) covered.push_back({fork_m + shift - back_m, fork_m + shift, limit});
      if (on_m > 0) covered.push_back({merge_m + shift, merge_m + shift + on_m, limit});
    }
  }
  return covered;
}

// The least speed that any limit on the way ahead allows, looking at each in turn.
double ScanAhead(const RouteView& route_view, Place place, const Vehicle& vehicle,
                 const LineSamples& line) {
  const Road& road = route_view.road();
  double least = vehicle.top_speed_mps;
  double ahead_m = 0;
  const auto allow = [&](double limit_mps, double distance_m) {
    least =
        std::min(least, std::sqrt(limit_mps * limit_mps + 2 * vehicle.braking_mps2 * distance_m));
  };
  for (double driven = route_view.Driven(place); ahead_m < 200;
       driven = 0, place.step = route_view.Ahead(place.step)) {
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
    for (const Covered& covered : CoveredOn(route_view, step.path)) {
      const double a = (covered.from_m - step.station_m) / step.length_m;
      const double b = (covered.to_m - step.station_m) / step.length_m;
      const double first = route_view.reversed() ? 1 - b : a;
      const double last = route_view.reversed() ? 1 - a : b;
      if (last < driven + 1e-9 || first > 1 - 1e-9) continue;
      allow(covered.limit_mps, ahead_m + along_m(std::max(driven, first)) - along_m(driven));
    }
    ahead_m += along_m(1) - along_m(driven);
    allow(NodeLimitMps(*road.sections()[route_view.Exit(place.step)].iface, 0), ahead_m);
  }
  return least;
}

TEST(Envelope, AgreesWithAScanOfEveryLimitAhead) {
  Vehicle vehicle = kPlain;
  vehicle.lateral_grip_mps2 = 1e9;
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    Random random(seed);
    const Road road(Flattened(RandomTrack(random)));
    Route route{.reversed = seed % 2 == 1};
    if ((seed & 2) != 0) route.branches.push_back(PathId{2});
    if ((seed & 4) != 0) route.branches.push_back(PathId{3});
    const RouteView route_view = Must(RouteView::Along(road, route));
    const Envelope envelope(route_view, vehicle, 0);
    const std::vector<StepIndex> steps = AllSteps(road);
    const LineSamples line(route_view, 0, vehicle.length_m, steps);
    for (StepIndex step = 0; step < road.steps().size(); ++step) {
      const Place place{step, random.Between(0, 1)};
      ASSERT_NEAR(envelope.SpeedMps(step, route_view.Driven(place)),
                  ScanAhead(route_view, place, vehicle, line), 1e-6)
          << seed << ", " << step;
    }
  }
}

TEST(Envelope, AsksForAllOfTheFrictionEllipseAndNoMore) {
  Random random(2);
  const Road road(Flattened(ClosedTrack(WindingLoop(random, 600, 3000))));
  const RouteView route_view = Must(RouteView::Along(road, {}));
  const Vehicle gt = Must(FindVehicle("gt"));
  const Envelope envelope(route_view, gt, 0);
  const std::vector<StepIndex> steps = AllSteps(road);
  const LineSamples line(route_view, 0, gt.length_m, steps);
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
                                  gt.lateral_grip_mps2 / std::abs(samples[i - 1].curvature_per_m));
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
    const RouteView route_view = Must(RouteView::Along(road, {}));
    for (StepIndex step = 0; step < road.paths()[0].end_step; ++step) {
      const StepIndex next = route_view.Ahead(step);
      const LineCurve curve(route_view, step, 3);
      ASSERT_TRUE(Near(curve.At(1), road.LinePoint(route_view.Exit(step), 3)));
      ASSERT_TRUE(Near(DirectionOr(curve.At(1) - curve.At(1 - 1e-6), {}),
                       DirectionOr(LineCurve(route_view, next, 3).At(1e-6) - curve.At(1), {}),
                       0.02));
      for (int k = 0; k <= 20; ++k) {
        const Vec3 point = curve.AtShare(k / 20.0);
        ASSERT_NEAR(curve.ShareOf(point), k / 20.0, 1e-8);
        const double outside_m =
            std::min({road.SurfaceDistanceM(route_view.Behind(step), point),
                      road.SurfaceDistanceM(step, point), road.SurfaceDistanceM(next, point)});
        ASSERT_LT(outside_m, 0.02) << "step " << step;
      }
    }
  }
}

TEST(EnvelopeCache, KeepsWhatIsInUseAndDropsTheRest) {
  const Road road(SquareTrack());
  const RouteView route_view = Must(RouteView::Along(road, {}));
  const EnvelopeCache cache;
  const std::weak_ptr<const CachedEnvelope> busy = cache.Get(route_view, {kPlain});
  const std::weak_ptr<const CachedEnvelope> idle = cache.Get(route_view, {kPlain, 1});
  Vehicle other = kPlain;
  for (size_t i = 0; i < EnvelopeCache::kCapacity; ++i) {
    other.top_speed_mps += 1;
    cache.Get(route_view, {other});
    ASSERT_EQ(cache.Get(route_view, {kPlain}), busy.lock());
  }
  EXPECT_TRUE(idle.expired());
}

}  // namespace
}  // namespace trackd
