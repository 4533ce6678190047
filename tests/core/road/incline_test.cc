#include "core/road/speed/step_incline.h"

#include "core/road/locate/steps_around.h"
#include "core/road/queries/guide.h"
#include "core/road/speed/lap.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

Vehicle WithoutDrag() {
  Vehicle vehicle = Must(FindVehicle("gt"));
  vehicle.drag_per_m = 0;
  return vehicle;
}

double TargetOnSlope(const Track& track, const Vec3& at, bool reversed = false) {
  return Must(Guide(track).Answer({}, {at, {WithoutDrag(), 0, {.reversed = reversed}}}))
      .target_speed_mps;
}

// 200 m along +Z, rising by this share of its length.
Track Hill(double sine) {
  const Vec3 along{0, sine, std::sqrt(1 - sine * sine)};
  return OpenTrack({{}, along * 100, along * 200});
}

TEST(Incline, ABankedCircleAllowsTheTextbookSpeedEitherWayRound) {
  const double friction = 12 / kGravityMps2;
  for (const double bank_rad : {-0.3, -0.1, 0.0, 0.15, 0.4}) {
    const double expected_mps = std::sqrt(kGravityMps2 * 60 * (friction + std::tan(bank_rad)) /
                                          (1 - friction * std::tan(bank_rad)));
    for (const bool reversed : {false, true})
      EXPECT_NEAR(TargetOnSlope(BankedCircle(120, 60, bank_rad), {60, 0, 1}, reversed),
                  expected_mps, 0.05)
          << bank_rad;
  }
  EXPECT_EQ(TargetOnSlope(BankedCircle(120, 60, 0.75), {60, 0, 1}), 70);  // It holds any speed.
}

TEST(Incline, BrakingTakesLongerDownhill) {
  for (const double sine : {-0.2, 0.0, 0.2}) {
    Track track = Hill(sine);
    Alter(track, 3, [](Interface& iface) {
      iface.nodes[0].max_speed_mps = 10;
      iface.radius_m = 0;
    });
    const double braking_mps2 = 12 * std::sqrt(1 - sine * sine) + kGravityMps2 * sine;
    EXPECT_NEAR(TargetOnSlope(track, Road(track).middles()[1]), std::sqrt(100 + 200 * braking_mps2),
                1e-3)
        << sine;
  }
}

TEST(Incline, ALapGainsSpeedMoreSlowlyUphillAndCrawlsWhereItCannot) {
  for (const double sine : {-0.1, 0.2, 0.6}) {
    Track track = Hill(sine);
    Alter(track, 1, [](Interface& iface) {
      iface.nodes[0].max_speed_mps = 1;
      iface.radius_m = 0;
    });
    const Road road(track);
    const RouteView route_view = RouteThrough(road, 0);
    const std::vector<LapPoint> lap =
        DriveLap(route_view, Envelope(route_view, WithoutDrag(), 0), PlacesAlong(road, 0, 1000));
    const double squared = 1 + 200 * (5.3 - kGravityMps2 * sine);
    EXPECT_NEAR(lap[1].speed_mps, squared > 0 ? std::sqrt(squared) : kCrawlMps, 1e-6) << sine;
  }
}

TEST(Incline, TheEnvelopeAsksOfTheTyresAllThatTheirLoadAllowsAndNoMore) {
  Random random(5);
  Track track = ClosedTrack(WindingLoop(random, 600, 3000));
  for (std::uint64_t id = 1; id <= 600; ++id) {
    Alter(track, id, [&](Interface& iface) {
      iface.rotation =
          iface.rotation * AboutAxis(kLook, 0.25 * std::sin(static_cast<double>(id) / 9));
    });
  }
  const Road road(track);
  const RouteView route_view = RouteThrough(road, 0);
  const Envelope envelope(route_view, WithoutDrag(), 0);
  const std::vector<StepIndex> steps = AllSteps(road);
  const LineSamples line(route_view, 0, 4.5, steps);
  int at_limit = 0;
  for (const StepIndex step : steps) {
    const std::span<const LineSample> samples = line.Of(step);
    const Vec3 along = DirectionOr(samples.back().point - samples.front().point, {});
    for (size_t i = 1; i < samples.size(); ++i) {
      const double before = std::pow(envelope.SpeedMps(step, samples[i - 1].driven), 2);
      const double after = std::pow(envelope.SpeedMps(step, samples[i].driven), 2);
      // Newton's second law, as vectors.
      const Vec3 force =
          along * ((after - before) / (2 * samples[i - 1].gap_m)) +
          DirectionOr(Cross(kUp, along), {}) * (after * samples[i].curvature_per_m) +
          Cross(along, DirectionOr(Cross(kUp, along), {})) * (after * samples[i].dip_per_m) +
          kUp * kGravityMps2;
      const Vec3 right =
          DirectionOr(Cross(Lerp(road.sections()[route_view.Entry(step)].up,
                                 road.sections()[route_view.Exit(step)].up, samples[i].driven),
                            along),
                      {});
      const double used = std::hypot(std::min(0.0, Dot(force, along)), Dot(force, right)) /
                          (12 * Dot(force, Cross(along, right)) / kGravityMps2);
      ASSERT_LT(used, 1 + 1e-4) << step;
      at_limit += used > 1 - 1e-4 ? 1 : 0;
    }
  }
  EXPECT_GT(at_limit, 100);
}

}  // namespace
}  // namespace trackd
