// Crests, dips, downforce, surfaces and jumps, in target speeds and laps.
#include <sstream>

#include "core/formats/vehicles/vehicle_csv.h"
#include "core/road/line/dips.h"
#include "core/road/speed/lap.h"
#include "core/track/edit/vehicle_patch.h"
#include "core/vehicle/vehicle_model.h"
#include "tests/core/road/hill_shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

SpeedAnswer AnswerAt(const Guide& guide, std::uint64_t id, const Vehicle& vehicle = DraglessGt(),
                     bool reversed = false) {
  return Must(guide.Answer({}, {.position = guide.road().middles()[id - 1],
                                .profile = {vehicle, 0, {.reversed = reversed}},
                                .with_surface = true}));
}

double TargetAtInterface(const Track& track, std::uint64_t id,
                         const Vehicle& vehicle = DraglessGt(), bool reversed = false) {
  return AnswerAt(Guide(track), id, vehicle, reversed).target_speed_mps;
}

std::vector<LapPoint> LapOver(const Track& track, const Vehicle& vehicle = DraglessGt()) {
  const Road road(track);
  const RouteView route_view = RouteThrough(road, 0);
  return DriveLap(route_view, Envelope(route_view, vehicle, 0), PlacesAlong(road, 0, kInfinity));
}

double SlowestOver(const Track& track, const Vehicle& vehicle = DraglessGt()) {
  return std::ranges::min(LapOver(track, vehicle), {}, &LapPoint::speed_mps).speed_mps;
}

Track LevelStraight(double length_m, double spacing_m) {
  return StraightWithHeights(length_m, spacing_m, [](double) { return 0; });
}

// The curvature at the top is (2 pi / 40)^2, so the load is gone at sqrt(9.81) 40 / (2 pi) = 19.94.
TEST(Crests, AHumpIsTakenJustBelowTheSpeedThatWouldLaunchTheCar) {
  for (const double spacing_m : {0.1, 1.0, 2.0}) {
    const Track track = StraightWithHeights(300, spacing_m, Hump(200, 2, 40));
    for (const char* name : {"gt", "kart", "road"}) {
      for (const bool reversed : {false, true}) {
        const double speed_mps = TargetAtInterface(track, 1 + std::lround(200 / spacing_m),
                                                   Must(FindVehicle(name)), reversed);
        EXPECT_LT(speed_mps, 19.9) << name << spacing_m;
        EXPECT_GT(speed_mps, 18.9) << name << spacing_m;
      }
    }
  }
}

TEST(Crests, AModelCarFeelsAHumpOfItsOwnScale) {
  const Track track = StraightWithHeights(30, 0.1, Hump(20, 0.2, 4), 1);
  EXPECT_NEAR(TargetAtInterface(track, 201, Must(FindVehicle("f1tenth"))), 19.94 / std::sqrt(10),
              0.15);
}

TEST(Crests, CoarseInterfacesGiveTheCurveThroughThem) {
  // A crest with a radius of 200 m.
  for (const double spacing_m : {4.0, 10.0, 25.0, 50.0}) {
    const Track track = StraightWithHeights(
        200, spacing_m, [](double z) { return std::sqrt(200 * 200 - Square(z - 100)); });
    const Guide guide(track);
    const DriverQueries queries = Must(guide.QueriesFor({}, {DraglessGt()}));
    for (const double driven : {0.1, 0.5, 1.0}) {
      const LinePiece piece = queries.envelope().PieceAt(std::lround(100 / spacing_m), driven);
      EXPECT_NEAR(-1 / piece.patch.dip_per_m, 200, 10) << spacing_m << ", " << driven;
    }
  }
}

TEST(Crests, ASurveysNoiseCostsNextToNothingAndHidesNoHump) {
  for (const double spacing_m : {0.25, 1.0, 2.0, 4.0}) {
    Random random(1);
    const auto noise = [&] { return random.Between(-0.02, 0.02); };
    EXPECT_GT(SlowestOver(StraightWithHeights(1000, spacing_m, [&](double) { return noise(); })),
              69)
        << spacing_m;
    const Track humped = StraightWithHeights(
        600, spacing_m, [&](double z) { return Hump(400, 2, 40)(z) + noise(); });
    EXPECT_NEAR(SlowestOver(humped), 19.6, 0.9) << spacing_m;

    std::vector<Vec3> ring(std::lround(600 / spacing_m));
    for (size_t i = 0; i < ring.size(); ++i) {
      const double angle =
          2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(ring.size());
      ring[i] = Vec3{std::cos(angle), 0, std::sin(angle)} * 95.5;
    }
    const double smooth_s = LapTimeS(LapOver(ClosedTrack(ring)));
    Track noisy = ClosedTrack(ring);
    for (size_t id = 1; id <= ring.size(); ++id)
      Alter(noisy, id, [&](Interface& iface) { iface.position.y = noise(); });
    EXPECT_LT(LapTimeS(LapOver(noisy)), 1.01 * smooth_s) << spacing_m;
  }
}

TEST(Crests, AMeshsFacetsCountAsTheHillThatTheyStandFor) {
  // A radius of 300 m, on which a corner between facets of 10 m looks twice as sharp.
  const auto hill = [](double z) { return -Square(z - 150) / 600; };
  const double smooth_mps = TargetAtInterface(StraightWithHeights(300, 1, hill), 151);
  for (const double facet_m : {5.0, 10.0}) {
    const Track faceted = StraightWithHeights(300, 1, [&](double z) {
      const double start = std::floor(z / facet_m) * facet_m;
      return std::lerp(hill(start), hill(start + facet_m), (z - start) / facet_m);
    });
    EXPECT_NEAR(TargetAtInterface(faceted, 151), smooth_mps, 0.02 * smooth_mps) << facet_m;
  }
}

// Its crests have a radius of 1 / (6 / 55^2) = 504 m, and hold a car at 67.8 m/s.
double RollingHills(double z) { return 6 * std::cos((z - 700) / 55); }

TEST(Crests, LongFacetsAndACoarseSurveysNoiseCostLittle) {
  const double smooth_s = LapTimeS(LapOver(StraightWithHeights(2000, 2, RollingHills)));
  for (const double facet_m : {20.0, 30.0}) {
    const Track faceted = StraightWithHeights(2000, 2, [&](double z) {
      const double start = std::floor(z / facet_m) * facet_m;
      return std::lerp(RollingHills(start), RollingHills(start + facet_m), (z - start) / facet_m);
    });
    EXPECT_NEAR(LapTimeS(LapOver(faceted)) / smooth_s, 1, 0.01) << facet_m;
  }
  // The worst case for noise, as each crest is at its limit and lost speed comes back slowly.
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    Random random(seed);
    const Track noisy = StraightWithHeights(
        2000, 5, [&](double z) { return RollingHills(z) + random.Between(-0.05, 0.05); });
    EXPECT_NEAR(LapTimeS(LapOver(noisy)) / smooth_s, 1, 0.06) << seed;
  }
}

TEST(Crests, NoiseHidesNeitherASmallHumpNorAKink) {
  const HeightAt on_a_crest = [](double z) { return RollingHills(z) + Hump(700, 0.3, 30)(z); };
  const HeightAt kink = [](double z) { return -0.08 * std::abs(z - 700); };
  for (const HeightAt& shape : {Hump(700, 0.5, 20), Hump(700, 0.5, 40), on_a_crest, kink}) {
    const double clean_mps = SlowestOver(StraightWithHeights(1000, 2, shape));
    for (const double noise_m : {0.001, 0.015}) {
      Random random(3);
      const Track noisy = StraightWithHeights(
          1000, 2, [&](double z) { return shape(z) + random.Between(-noise_m, noise_m); });
      EXPECT_NEAR(SlowestOver(noisy) / clean_mps, 1, 0.07) << clean_mps << ", " << noise_m;
    }
  }
}

// A car's length of averaging leaves sinc^3(3.6 pi / length) of the waves' curvature.
TEST(Crests, AWashboardIsNotTakenForNoise) {
  for (const auto& [height_m, length_m] : {std::pair(0.05, 10.0), {0.1, 15.0}, {0.1, 20.0}}) {
    const double per_m = 2 * std::numbers::pi / length_m;
    const double left = std::pow(std::sin(1.8 * per_m) / (1.8 * per_m), 3);
    const Track track =
        StraightWithHeights(600, 0.5, [&](double z) { return height_m * std::sin(per_m * z); });
    EXPECT_NEAR(SlowestOver(track) / std::sqrt(0.93 * 9.81 / (height_m * Square(per_m) * left)), 1,
                0.04)
        << length_m;
  }
}

TEST(Crests, AStuntLoopAndACliffStayDrivable) {
  std::vector<Vec3> points;
  for (int z = -60; z < 0; z += 2) points.push_back({0, 0, static_cast<double>(z)});
  for (int i = 0; i <= 40; ++i) {
    const double angle = std::numbers::pi * i / 20;
    points.push_back({0, 10 - 10 * std::cos(angle), 10 * std::sin(angle)});
  }
  for (int z = 2; z < 60; z += 2) points.push_back({0, 0, static_cast<double>(z)});
  Track loop = OpenTrack(points);
  for (int i = 0; i <= 40; ++i) {
    Alter(loop, 31 + i, [&](Interface& iface) {
      iface.rotation = AboutAxis(kRight, -std::numbers::pi * i / 20);
    });
  }
  EXPECT_GT(SlowestOver(loop), 60);
  const double drop_mps =
      SlowestOver(StraightWithHeights(200, 0.5, [](double z) { return z < 100 ? 1 : 0; }));
  EXPECT_GT(drop_mps, 5);
  EXPECT_LT(drop_mps, 25);
}

TEST(Crests, ARidgeWithVerySteepSidesIsTakenAtWalkingPace) {
  const auto ridge = [](double z) { return std::max(0.0, 10 - 3 * std::abs(z - 100)); };
  EXPECT_NEAR(TargetAtInterface(StraightWithHeights(200, 0.5, ridge), 201), 4, 1.5);
}

TEST(Dips, AreExactOnAParabolaAndTheSameWhereverALoopStarts) {
  std::vector<Vec3> points;
  Random random(2);
  double z = -50;
  while (z < 50) {
    points.push_back({0, z * z / 2000, z});
    z += random.Between(0.2, 2);
  }
  for (const double dip_per_m : DipsAlong(points, false, 4.5)) EXPECT_NEAR(dip_per_m, 1e-3, 3e-5);

  points = WindingLoop(random, 500, 800);
  for (Vec3& point : points) point.y += random.Between(-0.01, 0.01);
  std::vector<double> dips = DipsAlong(points, true, 4.5);
  std::ranges::rotate(points, points.begin() + 123);
  std::ranges::rotate(dips, dips.begin() + 123);
  EXPECT_EQ(DipsAlong(points, true, 4.5), dips);
}

// With u = v^2 and x the distance back from the limit, du/dx = 2 * 12 (1 + c u / g), where c is the
// downforce or the dip. So u = (u0 + g / c) exp(24 c x / g) - g / c.
double SquaredSpeedBefore(double squared_speed, double load_per_m, double distance_m) {
  const double scale = 9.81 / load_per_m;
  return (squared_speed + scale) * std::exp(24 * distance_m / scale) - scale;
}

TEST(Load, DownforceShortensBrakingByTheClosedForm) {
  Vehicle winged = DraglessGt();
  winged.downforce_per_m = 0.003;
  for (const double spacing_m : {1.0, 100.0}) {
    Track track = LevelStraight(100, spacing_m);
    LimitSpeedAt(track, track.interfaces().size(), 10);
    EXPECT_NEAR(TargetAtInterface(track, 1, winged), std::sqrt(SquaredSpeedBefore(100, 0.003, 100)),
                0.05);
  }
}

TEST(Load, ADipShortensBrakingAndIsReported) {
  // The floor of a valley with a radius of 500 m. The slope's part cancels, to first order.
  Track track = StraightWithHeights(400, 2, [](double z) { return Square(z - 200) / 1000; });
  LimitSpeedAt(track, 111, 40);
  const Guide guide(track);
  EXPECT_NEAR(AnswerAt(guide, 91).target_speed_mps, std::sqrt(SquaredSpeedBefore(1600, 0.002, 40)),
              0.1);
  const SpeedAnswer floor = AnswerAt(guide, 101);
  const double load_mps2 = 9.81 + Square(floor.target_speed_mps) / 500;
  EXPECT_NEAR(floor.surface->load_mps2, load_mps2, 0.01);
  EXPECT_NEAR(floor.surface->acceleration_mps2, -12 * load_mps2 / 9.81, 0.15);
  EXPECT_EQ(AnswerAt(guide, 150).surface->acceleration_mps2, 0);
}

TEST(Surfaces, BrakingIntoAWetPatchStartsEarlierByTheClosedForm) {
  Track track = LevelStraight(200, 10);
  LimitSpeedAt(track, 21, 10);
  const ZoneId wet = LayZone(track, 16, 21, {.grip = 0.5});
  // 50 m at 6 m/s^2, and before that 50 m at 12.
  EXPECT_NEAR(TargetAtInterface(track, 16), std::sqrt(100 + 600), 1e-4);
  EXPECT_NEAR(TargetAtInterface(track, 11), std::sqrt(100 + 600 + 1200), 1e-4);
  const RoadSurface surface = *AnswerAt(Guide(track), 18).surface;
  EXPECT_EQ(std::tuple(surface.grip, surface.zone, surface.load_mps2), std::tuple(0.5, wet, 9.81));
  EXPECT_NEAR(surface.acceleration_mps2, -6, 1e-4);
  track.SetWeatherGrip(0.5);
  EXPECT_NEAR(TargetAtInterface(track, 11), std::sqrt(100 + 300 + 600), 1e-4);
}

TEST(Surfaces, OnlyWhatIsUnderTheCarCounts) {
  Track track = BankedCircle(120, 60, 0);
  const auto move_line = [&](double t) {
    for (int id = 1; id <= 120; ++id)
      Alter(track, id, [&](Interface& iface) { iface.nodes[0].t = t; });
  };
  for (int id = 1; id <= 120; ++id) {
    Alter(track, id, [](Interface& iface) {
      iface.width_m = 10;
      iface.SetEdges({Edge{.kerb_m = 2, .kerb_grip = 0.8}, Edge{}});
    });
  }
  LayZone(track, 1, 1, {.from_t = 0.7, .grip = 0.25});
  for (const auto& [t, grip] : {std::pair(0.5, 1.0), {0.65, 0.25}, {0.05, 0.8}}) {
    move_line(t);
    for (const bool reversed : {false, true})
      EXPECT_NEAR(TargetAtInterface(track, 9, DraglessGt(), reversed),
                  std::sqrt(12 * grip * (55 + 10 * t)), 0.02)
          << t;
  }
}

TEST(Surfaces, ALapGainsSpeedByTheDrivenWheelsShareOfTheGrip) {
  Track track = LevelStraight(100, 100);
  LimitSpeedAt(track, 1, 1);
  track.SetWeatherGrip(0.5);
  Vehicle car = DraglessGt();
  car.driven_share = 0.5;
  EXPECT_NEAR(LapOver(track, car).back().speed_mps, std::sqrt(1 + 200 * 3), 1e-6);
}

// A ramp of 1 in 10 that ends 2 m up at interface 221, and a level floor from there on.
Track RampAndFloor() {
  Track track = StraightWithHeights(
      600, 1, [](double z) { return z > 200 && z <= 220 ? (z - 200) / 10 : 0; });
  LayZone(track, 221, 223, {.kind = Zone::Kind::kJump});
  return track;
}

TEST(Jumps, AMarkedHumpIsFlownAtFullSpeed) {
  Track track = StraightWithHeights(700, 1, Hump(200, 2, 40));
  LayZone(track, 181, 221, {.kind = Zone::Kind::kJump});
  EXPECT_NEAR(TargetAtInterface(track, 201), 70, 0.5);
  EXPECT_NEAR(TargetAtInterface(track, 201, DraglessGt(), true), 70, 0.5);
  EXPECT_EQ(AnswerAt(Guide(track), 201).surface->load_mps2, 0);
}

TEST(Jumps, BrakingForWhatFollowsIsDoneBeforeTakeOffOrAfterLanding) {
  Track track = RampAndFloor();
  LimitSpeedAt(track, 321, 10);
  // The fastest take-off from which the car lands with room to brake to 10 m/s, 100 m on.
  double expected_mps = 10;
  for (;; expected_mps += 0.01) {
    const double up_mps = expected_mps / std::sqrt(101);
    const double flight_m =
        10 * up_mps * (up_mps + std::sqrt(Square(up_mps) + 2 * 9.81 * 2)) / 9.81;
    if (Square(expected_mps) + 2 * 9.81 * 2 > 100 + 24 * (100 - flight_m)) break;
  }
  const double speed_mps = TargetAtInterface(track, 221);
  EXPECT_LE(speed_mps, expected_mps + 0.05);
  EXPECT_GT(speed_mps, expected_mps - 0.7);
}

TEST(Jumps, TheCarLandsBeforeTheRoadTurns) {
  Track track = RampAndFloor();
  // From 60 m after the lip, the road bends with a radius of 500 m, which holds any speed.
  for (int id = 281; id <= 601; ++id) {
    const double angle = (id - 281) / 500.0;
    Alter(track, id, [&](Interface& iface) {
      iface.position = {500 * (1 - std::cos(angle)), 0, 280 + 500 * std::sin(angle)};
      iface.rotation = AboutAxis(kUp, angle);
    });
  }
  // It may stray by 1 m, which is after sqrt(2 * 500) = 31.6 m more. A flight of x = 91.6 m needs
  // v^2 = g x^2 * 1.01 / (2 (2 + x / 10)).
  EXPECT_NEAR(TargetAtInterface(track, 221), 61.0, 0.7);
}

TEST(Jumps, ALapDoesNotAccelerateInTheAir) {
  Track track = RampAndFloor();
  LimitSpeedAt(track, 151, 20);
  const std::vector<LapPoint> lap = LapOver(track);
  // It takes off at about 32 m/s, and so flies 34 m.
  EXPECT_GT(lap[220].speed_mps, 30);
  EXPECT_NEAR(lap[250].speed_mps, lap[225].speed_mps, 1e-9);
  EXPECT_GT(lap[265].speed_mps, lap[250].speed_mps + 1);
}

// The twin knows the hills' formula, and brakes backwards in steps of a centimetre.
TEST(Load, TheEnvelopeAgreesWithAFineIntegrationOverHillsAndZones) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const double height_m = random.Between(1, 4);
    const double per_m = random.Between(0.02, 0.05);
    Track track =
        StraightWithHeights(800, 1, [&](double z) { return height_m * std::sin(per_m * z); });
    LimitSpeedAt(track, 801, 5);
    std::vector<double> grips(800, 1);
    for (size_t first = random.Below(100); first < 750; first += 50 + random.Below(100)) {
      const double grip = random.Between(0.5, 1.3);
      LayZone(track, first + 1, first + 41, {.grip = grip});
      std::fill_n(&grips[first], 40, grip);
    }
    Vehicle car = Must(FindVehicle("gt"));
    car.downforce_per_m = random.Between(0, 0.003);
    car.load_sensitivity = random.Between(0, 0.3);
    const Guide guide(track);
    double squared = 25;
    for (int cm = 80'000 - 1; cm >= 5000; --cm) {
      const double z = cm / 100.0;
      const double slope = std::atan(height_m * per_m * std::cos(per_m * z));
      const double pressing_per_m = car.downforce_per_m - height_m * per_m * per_m *
                                                              std::sin(per_m * z) *
                                                              std::pow(std::cos(slope), 3);
      const double load = std::cos(slope) + squared * pressing_per_m / 9.81;
      const double braking_mps2 = 12 * grips[cm / 100] * std::pow(load, 1 - car.load_sensitivity) +
                                  car.drag_per_m * squared + 9.81 * std::sin(slope);
      squared = std::min(squared + 0.02 / std::cos(slope) * braking_mps2, 4900.0);
      if (pressing_per_m < 0)
        squared = std::min(squared, 0.93 * 9.81 * std::cos(slope) / -pressing_per_m);
      if (cm % 1000 != 0) continue;
      ASSERT_NEAR(AnswerAt(guide, 1 + cm / 100, car).target_speed_mps / std::sqrt(squared), 1, 0.01)
          << seed << ", " << z;
    }
  }
}

// An independent lap simulator gives 125.12 s for the line, and TU Munich publish 125.65 s.
TEST(Load, MountPanoramasPublishedLineTakesWhatOthersSay) {
  SKIP_WITHOUT_REAL_DATA();
  const Workspace workspace{Read(ReadFile(RealData("tum3d/mount_panorama_edges.csv")))};
  // Its speeds would become limits, so only x and y are kept.
  std::istringstream rows(ReadFile(RealData("tum3d/mount_panorama_line.csv")));
  std::string line;
  for (std::string row; std::getline(rows, row);)
    line += row.substr(0, row.find(',', row.find(',') + 1)) + "\n";
  ImportOptions options{.format = kRacelineCsvFormat};
  options.Into(workspace);
  PutVehicle edit{.name = "av21"};
  Must(AddVehicleTables({ReadFile(RealData("tum3d/av21_grip.csv"))}, edit));
  const Vehicle vehicle = Must(PatchedVehicle(Must(FindVehicle("gt")), edit));
  EXPECT_NEAR(LapTimeS(LapOver(Read(line, options), vehicle)), 125.12, 0.25);
}

void ChangeGroundAtRandom(Random& random, Track& track) {
  const std::uint64_t id = 1 + random.Below(track.interfaces().size() - 12);
  switch (random.Below(6)) {
    case 0:
      return Alter(track, id, [&](Interface& one) { one.position.y += random.Between(-1, 1); });
    case 1:
      LayZone(track, id, id + 1 + random.Below(10),
              {.from_t = random.Between(0, 0.7), .grip = random.Between(0.2, 1.2)});
      return;
    case 2:
      Alter(track, id + 1, [&](Interface& one) { one.position.y += 0.5; });
      LayZone(track, id, id + 1 + random.Below(10), {.kind = Zone::Kind::kJump});
      return;
    case 3:
      if (track.zones().empty()) return;
      return track.WriteZones({}, std::array{track.zones()[random.Below(track.zones().size())].id});
    case 4:
      return LimitSpeedAt(track, id, random.Between(5, 40));
    default:
      if (random.Chance(0.3)) track.SetWeatherGrip(random.Between(0.4, 1));
  }
}

TEST(Load, APatchedEnvelopeHasTheBitsOfAFreshOne) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    std::vector<Vec3> points = WindingLoop(random, 900, 3000);
    for (Vec3& point : points) point.y = seed < 2 ? 3 : point.y + random.Between(-0.01, 0.01);
    Track track = seed % 3 == 0 ? OpenTrack(points) : ClosedTrack(points);
    const Profile profile{
        Must(FindVehicle(seed < 4 ? "gt" : "rally")), 0, {.reversed = seed % 2 == 1}};
    auto patched = std::make_shared<const Guide>(track);
    for (int round = 0; round < 40; ++round) {
      const Track before = track;
      ChangeGroundAtRandom(random, track);
      patched = Guide::After(patched, track, track.ChangeFrom(before));
      const DriverQueries queries = Must(patched->QueriesFor({}, profile));
      const Envelope fresh(queries.route_view(), profile.vehicle, 0);
      ASSERT_EQ(queries.envelope().MemoryBytes(), fresh.MemoryBytes());
      for (StepIndex step = 0; step < patched->road().steps().size(); ++step) {
        const auto values = [&](const Envelope& envelope) {
          const LinePiece piece = envelope.PieceAt(step, 0.3);
          return std::tuple(envelope.SpeedMps(step, 0.3), piece.from_squared_speed,
                            piece.patch.dip_per_m, piece.patch.grip, piece.patch.jump);
        };
        ASSERT_EQ(values(queries.envelope()), values(fresh))
            << seed << ", " << round << ", " << step;
      }
    }
  }
}

}  // namespace
}  // namespace trackd
