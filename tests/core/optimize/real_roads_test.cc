#include <numbers>

#include "core/vehicle/vehicle_model.h"
#include "tests/core/optimize/optimized_tracks.h"

namespace trackd::optimizer_tests {
namespace {

constexpr double kWholeTurn = 2 * std::numbers::pi;

Track WithZone(const Track& track, Zone::Kind kind, std::uint64_t first, std::uint64_t last,
               double from_t, double to_t, double grip = 1) {
  return Edited(track, {CreateZone{{.kind = kind,
                                    .first = InterfaceId{first},
                                    .last = InterfaceId{last},
                                    .from_t = from_t,
                                    .to_t = to_t,
                                    .grip = grip}}});
}

Track WithKerbs(Track track, double kerb_m, double grip) {
  for (std::uint64_t id = 1; id <= track.interfaces().size(); ++id)
    Alter(track, id,
          [&](Interface& one) { one.SetEdges({Edge{kerb_m, grip}, Edge{kerb_m, grip}}); });
  return track;
}

// 10 m wide, with its inner wall, the left one, at a radius of 45 m.
Track Circle() { return BankedCircle(120, 50, 0); }

double RadiusAt(const Track& circle) { return 45 + 10 * At(circle, 7).MatchingT(0); }

// Along z, with an interface every `step_m`.
Track Straight(int count, double step_m) {
  std::vector<Vec3> points(count);
  for (int i = 0; i < count; ++i) points[i] = {0, 0, step_m * i};
  return OpenTrack(points);
}

// Two straights of 60 m, joined by half circles.
Track Stadium(double radius_m, double width_m) {
  std::vector<Vec3> points;
  for (const double way : {1.0, -1.0}) {
    for (int i = 0; i < 60; ++i) points.push_back(Vec3{-radius_m, 0, i - 30.0} * way);
    for (int i = 0; i < 16; ++i) {
      const double angle = std::numbers::pi * i / 16;
      points.push_back(Vec3{-radius_m * std::cos(angle), 0, 30 + radius_m * std::sin(angle)} * way);
    }
  }
  return ClosedTrack(points, width_m);
}

// Of a line's points, the least distance to a rectangle of Straight().
double GapTo(const Track& track, double left_x, double right_x, double from_z, double to_z) {
  double least_m = kInfinity;
  for (const LapPoint& at : LapOn(track, 0.1)) {
    least_m = std::min(least_m, std::hypot(at.point.x - std::clamp(at.point.x, left_x, right_x),
                                           at.point.z - std::clamp(at.point.z, from_z, to_z)));
  }
  return least_m;
}

double TimeOf(const Track& track, const Vehicle& vehicle) {
  const Road road(track);
  const RouteView route_view = RouteThrough(road, 0);
  return LapTimeS(
      DriveLap(route_view, Envelope(route_view, vehicle, 0), PlacesAlong(road, 0, 100)));
}

// A lap of radius r takes 2 pi sqrt(r / grip), so the dry radius of 50 m beats the wet one of 46 m
// if the wet grip is under 46 / 50.
TEST(OptimizerSurfaces, AvoidsAWetPatchOnlyIfThatIsFaster) {
  const auto radius_m = [](double grip) {
    return RadiusAt(Best(WithZone(Circle(), Zone::Kind::kSurface, 1, 1, 0, 0.4, grip)));
  };
  EXPECT_NEAR(radius_m(0.85), 50, 0.05);
  EXPECT_NEAR(radius_m(0.97), 46, 0.05);
}

// The whole car is on the rubber from a radius of 52 m, which pays if its grip is over 52 / 46.
TEST(OptimizerSurfaces, SeeksRubberOnlyIfThatIsFaster) {
  const auto radius_m = [](double grip) {
    return RadiusAt(Best(WithZone(Circle(), Zone::Kind::kSurface, 1, 1, 0.6, 1, grip)));
  };
  EXPECT_NEAR(radius_m(1.25), 52, 0.05);
  EXPECT_NEAR(radius_m(1.05), 46, 0.05);
}

TEST(OptimizerSurfaces, UsesAKerbAsFarAsItMayAndItsGripPays) {
  const auto radius_m = [](double kerb_m, double grip) {
    return RadiusAt(Best(WithKerbs(Circle(), 2, grip), {.kerb_m = kerb_m}));
  };
  EXPECT_NEAR(radius_m(0, 1), 46, 0.05);
  EXPECT_NEAR(radius_m(1.5, 1), 44.5, 0.05);
  EXPECT_NEAR(radius_m(5, 0.99), 44, 0.05);
  // 44 / 46 is 0.957.
  EXPECT_NEAR(radius_m(5, 0.9), 46, 0.05);
  // A line that is on a kerb comes off it, though that is slower.
  const Track on_kerb = Best(WithKerbs(Circle(), 3, 1), {.kerb_m = 3});
  EXPECT_NEAR(RadiusAt(Best(on_kerb)), 46, 0.05);
}

TEST(OptimizerSurfaces, KerbsAndPatchesNeverLeaveALineSlowerThanOneThatIgnoresThem) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Random random(seed);
    const Track dry = Circuit(seed);
    const Track dry_line = Best(dry);
    const double dry_s = LapTimeS(LapOn(dry_line, 100));
    EXPECT_LT(Must(Try(WithKerbs(dry, 1.5, 0.97), {.kerb_m = 1.5})).results[0].lap_time_s, dry_s);
    EXPECT_LT(Must(Try(WithKerbs(dry, 1.5, 0.4), {.kerb_m = 1.5})).results[0].lap_time_s,
              1.002 * dry_s);
    Track wet = dry;
    Track ignoring = dry_line;
    for (std::uint64_t first = 10; first < 290; first += 45) {
      const double from_t = std::clamp(At(dry_line, first + 5).MatchingT(0) - 0.15, 0.0, 0.7);
      const double grip = random.Between(0.3, 0.6);
      for (Track* track : {&wet, &ignoring})
        *track =
            WithZone(*track, Zone::Kind::kSurface, first, first + 10, from_t, from_t + 0.3, grip);
    }
    EXPECT_LT(Must(Try(wet)).results[0].lap_time_s, LapTimeS(LapOn(ignoring, 100)) - 0.3) << seed;
  }
}

TEST(OptimizerSurfaces, GoesRoundHolesOnTheBetterSide) {
  // It is 3 m wide, from a radius of 47.5 m, and the line may pass inside it.
  const Track inside = Best(WithZone(Circle(), Zone::Kind::kHole, 5, 9, 0.25, 0.55));
  EXPECT_NEAR(RadiusAt(inside), 46, 0.05);
  const Track outside = Best(WithZone(Circle(), Zone::Kind::kHole, 5, 9, 0.15, 0.45));
  EXPECT_NEAR(RadiusAt(outside), 50.5, 0.3);

  // A slalom, of which the first hole is on one short step and the last is two zones.
  for (const Objective objective : {Objective::kTime, Objective::kCurvature, Objective::kLength}) {
    Track holed = WithZone(Straight(600, 0.5), Zone::Kind::kHole, 204, 205, 0, 0.6);
    holed = WithZone(holed, Zone::Kind::kHole, 261, 271, 0.4, 1);
    holed = WithZone(holed, Zone::Kind::kHole, 401, 405, 0.45, 0.7);
    holed = WithZone(holed, Zone::Kind::kHole, 405, 411, 0.25, 0.5);
    const Track best = Best(holed, {.objective = objective});
    EXPECT_GT(GapTo(best, -5, 1, 101.5, 102), 0.97);
    EXPECT_GT(GapTo(best, -1, 5, 130, 135), 0.97);
    EXPECT_GT(GapTo(best, -0.5, 2, 200, 202), 0.97);
    EXPECT_GT(GapTo(best, -2.5, 0, 202, 205), 0.97);
  }
}

TEST(OptimizerSurfaces, OvertakingLinesCloseUpBetweenHolesAndPartAgain) {
  Track holed = WithZone(Straight(200, 5), Zone::Kind::kHole, 100, 102, 0, 0.35);
  holed = WithZone(holed, Zone::Kind::kHole, 100, 102, 0.65, 1);
  const Track best = Best(holed, {.overtaking = true});
  for (const int line : {1, 2}) {
    EXPECT_NEAR(At(best, 101).MatchingT(line), 0.5, 0.051);
    for (const int id : {50, 150})
      EXPECT_GT((At(best, id).MatchingT(line) - At(best, id).MatchingT(0)) * (2 * line - 3), 0.1);
  }
}

// The noise is smoothed away in a lap's time, so a line that dodges it is only longer.
TEST(OptimizerSurfaces, ACoarseSurveysNoiseDoesNotMisleadTheSearch) {
  Random random(4);
  const std::vector<Vec3> points = WindingLoop(random, 300, 1800);
  const Track smooth = ClosedTrack(points);
  Track noisy = smooth;
  Track smooth_line = Best(smooth);
  for (std::uint64_t id = 1; id <= points.size(); ++id) {
    const double noise_m = random.Between(-0.04, 0.04);
    for (Track* track : {&noisy, &smooth_line})
      Alter(*track, id, [&](Interface& one) { one.position.y += noise_m; });
  }
  EXPECT_LT(LapTimeS(LapOn(Best(noisy), 100)), 1.003 * LapTimeS(LapOn(smooth_line, 100)));
}

TEST(OptimizerSurfaces, AHoleThatLeavesNoRoomIsNamedAndARedoFindsANewOne) {
  EXPECT_TRUE(FailsWith(Try(WithZone(Straight(60, 5), Zone::Kind::kHole, 30, 31, 0.15, 0.85)),
                        reason::kNoRoom, "hole near interface 30"));
  const Track holed = WithZone(Best(Straight(300, 5)), Zone::Kind::kHole, 151, 153, 0.3, 0.6);
  const Track redone = Best(holed, {.around = {{InterfaceId{152}}}});
  EXPECT_GT(GapTo(redone, -2, 1, 750, 760), 0.97);
  EXPECT_GT(At(redone, 152).MatchingT(0), 0.5);
  EXPECT_EQ(At(redone, 20), At(holed, 20));
}

// At full lock, gt turns on a radius of 2.7 m / tan 0.6 = 3.95 m.
TEST(OptimizerSteering, KeepsTheLockWhereThereIsRoomAndNamesTheBendWhereThereIsNone) {
  const double most_per_m = MostCurvaturePerM(Must(FindVehicle("gt")));
  for (const Objective objective : {Objective::kTime, Objective::kCurvature, Objective::kLength}) {
    // The middle of this road is too tight, but 1.5 m further out is not.
    const Track best = Best(Stadium(3, 5), {.objective = objective});
    for (const LapPoint& at : LapOn(best, 0.2)) ASSERT_LE(std::abs(at.curvature_per_m), most_per_m);
    EXPECT_GT(ScanForClearance(best, 0.25), 0.99);
    EXPECT_TRUE(FailsWith(Try(Stadium(1.6, 2.8), {.objective = objective}), reason::kNoRoom,
                          "too tight for the vehicle's steering lock"));
  }
  Vehicle unlocked = Must(FindVehicle("gt"));
  unlocked.max_steer_rad = 0;
  EXPECT_TRUE(Try(Stadium(1.6, 2.8), {.vehicle = unlocked}).ok());
}

// With downforce D, v^2 = grip / (1 / r - grip D / g), so a lap takes 2 pi sqrt(r / grip - r^2 D /
// g). That falls with the radius once r > g / (2 grip D), which is 41 m here.
TEST(OptimizerPhysics, WithEnoughDownforceTheOutsideOfACircleIsQuickest) {
  Vehicle winged = Must(FindVehicle("gt"));
  winged.downforce_per_m = 0.01;
  winged.drag_per_m = 0;
  const Optimized optimized = Must(Try(Circle(), {.vehicle = winged}));
  EXPECT_NEAR(optimized.results[0].lap_time_s,
              kWholeTurn * std::sqrt(54.0 / 12 - 54 * 54 * 0.01 / kGravityMps2), 0.02);
}

TEST(OptimizerPhysics, EachCarAndEachWeatherIsQuickestOnItsOwnLine) {
  const Track start = Circuit(7);
  std::vector<Vehicle> cars;
  std::vector<Track> lines;
  for (const char* name : {"formula", "road", "rally", "formula-student"}) {
    cars.push_back(Must(FindVehicle(name)));
    lines.push_back(Best(start, {.vehicle = cars.back(), .margin_m = 1}));
  }
  for (size_t own = 0; own < cars.size(); ++own) {
    for (size_t other = 0; other < cars.size(); ++other) {
      EXPECT_TRUE(other == own || TimeOf(lines[own], cars[own]) < TimeOf(lines[other], cars[own]))
          << own << other;
    }
  }
  EXPECT_LT(Must(Try(Edited(start, {SetWeather{0.3}}))).results[0].lap_time_s,
            LapTimeS(LapOn(Edited(Best(start), {SetWeather{0.3}}), 100)) - 0.01);
}

// The road's right half rises over a hump, which its left wall does not.
TEST(OptimizerPhysics, CrossesACrestWhereItIsLowAndFliesStraightOverAJump) {
  const auto hump_m = [](const Interface& one) {
    const double share = std::clamp((one.position.z - 280) / 40, 0.0, 1.0);
    return Square(std::sin(std::numbers::pi * share));
  };
  Track lopsided = Straight(301, 2);
  Track level = lopsided;
  for (std::uint64_t id = 1; id <= 301; ++id) {
    Alter(lopsided, id, [&](Interface& one) {
      one.position.y = hump_m(one) / 4;
      one.rotation = AboutAxis(kLook, std::asin(hump_m(one) / 20));
    });
    Alter(level, id, [&](Interface& one) { one.position.y = hump_m(one) / 4; });
  }
  const Optimized round = Must(Try(lopsided));
  EXPECT_LT(At(Edited(lopsided, round.edits), 151).MatchingT(0), 0.3);
  EXPECT_LT(round.results[0].lap_time_s, round.results[0].lap_time_before_s - 0.3);

  // It starts off the middle, and must not weave in the air on its way back.
  Alter(level, 1, [](Interface& one) { one.nodes[0].t = 0.2; });
  const double held_s = Must(Try(level)).results[0].lap_time_s;
  EXPECT_LT(Must(Try(WithZone(level, Zone::Kind::kJump, 140, 190, 0, 1))).results[0].lap_time_s,
            held_s - 0.3);
}

}  // namespace
}  // namespace trackd::optimizer_tests
