// How the road's surface and shape change a vehicle's stop, and its choice of lane.
#include "core/geometry/scalar.h"
#include "tests/core/road/hill_shapes.h"
#include "tests/core/traffic/roads.h"
#include "tests/support/traffic_rig.h"

namespace trackd {
namespace {

// Of a gt without drag that is at the start of this step.
double StopFromStepM(const Track& track, StepIndex step, double speed_mps) {
  const Guide guide(track);
  const DriverQueries queries = Must(guide.QueriesFor({}, {DraglessGt()}));
  const BodyKind kind;
  const PlannedPath path(queries, kind, {}, {step, 0});
  Ghost ghost;
  std::uint8_t coarseness = 0;
  ghost.Update(path, {guide.road().MiddleAt({step, 0}), kLook, speed_mps}, coarseness);
  return ghost.lengths().stop_m;
}

TEST(Stopping, TakesLongerInTheRainAndOverEvenAShortIcyPatch) {
  Track track = StraightWithHeights(400, 1, [](double) { return 0; });
  EXPECT_NEAR(StopFromStepM(track, 0, 40), 1600 / 24.0, 1e-9);
  track.SetWeatherGrip(0.5);
  EXPECT_NEAR(StopFromStepM(track, 0, 40), 1600 / 12.0, 1e-9);
  for (const int first : {20, 23, 26, 29}) {
    Track icy = track;
    LayZone(icy, first, first + 2, {.grip = 0.1});
    // 2 m lose nine tenths of their braking. The ghost's samples are 9 m apart.
    EXPECT_GE(StopFromStepM(icy, 0, 40), 1600 / 12.0 + 1.8) << first;
    EXPECT_LE(StopFromStepM(icy, 0, 40), 1600 / 12.0 + 18) << first;
  }
}

TEST(Stopping, TakesLongerOverACrestAndLessInADip) {
  // From 40 m before the top to 40 m after it, the slope's part cancels. The stop takes
  // ln(1 + c v^2 / g) g / (24 c), where c is the dip.
  for (const double dip_per_m : {-0.003, 0.003}) {
    const Track track =
        StraightWithHeights(400, 2, [&](double z) { return dip_per_m * Square(z - 200) / 2; });
    const double speed_mps = std::sqrt(9.81 / dip_per_m * std::expm1(24 * dip_per_m * 80 / 9.81));
    EXPECT_NEAR(StopFromStepM(track, 80, speed_mps), 80, 1.5) << dip_per_m;
  }
}

TEST(Stopping, CountsNoBrakingInTheAir) {
  Track track = StraightWithHeights(
      600, 1, [](double z) { return z > 200 && z <= 220 ? (z - 200) / 10 : 0; });
  LayZone(track, 221, 223, {.kind = Zone::Kind::kJump});
  // From 2 m before the lip at 40 m/s, it flies 47 m, and then needs 67 m.
  EXPECT_NEAR(StopFromStepM(track, 218, 40), 114, 12);
}

TEST(Passing, ACarTakesTheSideThatHasNoHole) {
  for (const double hole_from_t : {0.0, 0.7}) {
    Track track = Highway();
    LayZone(track, 119, 123,
            {.kind = Zone::Kind::kHole, .from_t = hole_from_t, .to_t = hole_from_t + 0.3});
    TrafficRig rig(track);
    RigCar& car = rig.Add({0, 0, -300}, kLook, 30);
    car.kind.passes = true;
    Must(rig.traffic->Update(
        {"game", {{{BodyId{99}, 0, {}, {{.radius_m = 1}}}, true}}, {}, kInfinity, 100}));
    double beside_x = 0;
    EXPECT_EQ(
        rig.Run(20,
                [&] { beside_x = car.stance.position.z < 0 ? car.stance.position.x : beside_x; }),
        0);
    EXPECT_GT(car.stance.position.z, 50);
    EXPECT_GT(hole_from_t == 0 ? beside_x : -beside_x, 2) << hole_from_t;
  }
}

}  // namespace
}  // namespace trackd
