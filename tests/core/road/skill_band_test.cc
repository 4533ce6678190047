// The target speeds that drivers get at a skill, against an envelope built for that skill alone.
#include <cstdlib>
#include <numbers>

#include "core/formats/vehicles/vehicle_csv.h"
#include "core/road/queries/guide.h"
#include "core/road/speed/lap.h"
#include "core/road/speed/step_incline.h"
#include "core/track/edit/vehicle_patch.h"
#include "tests/core/road/hill_shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

enum class SkillRoad : std::uint8_t { kCircuit, kHillsAndZones, kJumps, kSteepAndIcy };

Track TrackOfKind(SkillRoad kind, Random& random) {
  std::vector<Vec3> points = WindingLoop(random, 400, 2000);
  const double hills_m = std::array{0, 3, 0, 14}[static_cast<size_t>(kind)];
  for (size_t i = 0; i < points.size(); ++i)
    points[i].y += hills_m * std::sin(static_cast<double>(i) * std::numbers::pi / 25);
  Track track = ClosedTrack(points);
  if (kind == SkillRoad::kCircuit) return track;
  const double bank_rad = kind == SkillRoad::kSteepAndIcy ? 0.5 : 0.12;
  for (std::uint64_t id = 1; id <= points.size(); ++id) {
    Alter(track, id, [&](Interface& one) {
      const double turn = static_cast<double>(id) * std::numbers::pi / 40;
      one.rotation = one.rotation * AboutAxis(kLook, bank_rad * std::sin(turn));
    });
  }
  for (std::uint64_t id = 20; id < 380; id += 40 + random.Below(40)) {
    if (kind == SkillRoad::kJumps) {
      Alter(track, id + 1, [&](Interface& lip) { lip.position.y += random.Between(0.3, 1); });
      LayZone(track, id, id + 4, {.kind = Zone::Kind::kJump});
    } else if (random.Chance(0.5)) {
      LayZone(track, id, id + 15,
              {.grip = random.Between(kind == SkillRoad::kSteepAndIcy ? 0.1 : 0.5, 0.9)});
    } else {
      Alter(track, id, [&](Interface& one) {
        one.nodes[0].max_speed_mps = random.Between(5, 40);
        one.radius_m = random.Chance(0.3) ? 0 : random.Between(0, 20);
      });
    }
  }
  return track;
}

// A winged car whose grip was measured, with a weak row at 40 m/s.
Vehicle MeasuredCar(bool with_loads) {
  Vehicle vehicle = Must(FindVehicle("gt"));
  const std::vector<double> speeds = {0, 15, 30, 36, 40, 44, 60, 80};
  const std::vector<double> grips = {11, 11.5, 13, 14, 12, 16, 20, 27};
  if (!with_loads) {
    vehicle.tyre_curve = Shared(TyreCurve{speeds, grips, grips});
    return vehicle;
  }
  GripTable table{.speed_mps = speeds, .load_mps2 = {4, 9.81, 25}};
  for (const double grip : grips) {
    for (const double load : table.load_mps2) {
      table.drive_mps2.push_back(5);
      table.lateral_mps2.push_back(grip + 0.9 * (load - 9.81));
      table.braking_mps2.push_back(1.1 * table.lateral_mps2.back());
      table.exponent.push_back(1.6);
    }
  }
  vehicle.grip_table = Shared(std::move(table));
  return vehicle;
}

Profile WithSkill(Profile profile, double skill) {
  profile.vehicle.skill = skill;
  return profile;
}

// As shares of the exact speed.
struct SkillErrors {
  double most_over = 0;
  double most_under = 0;
  double most_under_band = 0;  // Under the exact speed at the band's least skill.
  double most_lap = 0;
  double most_unsafe = 0;
};

// By what share of its speed a car is too fast to hold the line at the end of a piece.
double UnsafeShare(const Vehicle& driven, const StepIncline& incline, const LinePiece& piece) {
  if (piece.patch.jump) return 0;
  const RoadPatch end = incline.At(piece.to, piece.patch.grip, piece.patch.dip_per_m);
  const double cornering = 1 / InverseSquaredCorneringSpeed(driven, end, piece.to_curvature_per_m);
  const double given_mps = std::sqrt(piece.to_squared_speed);
  return (given_mps - std::sqrt(std::min(cornering, piece.squared_limit))) /
         std::max(given_mps, 5.0);
}

void NoteSkillErrors(const Guide& guide, const Profile& profile, SkillErrors& errors) {
  const DriverQueries queries = Must(guide.QueriesFor({}, profile));
  const RouteView& route_view = queries.route_view();
  const Envelope exact(route_view, profile.vehicle, 0);
  const double least_skill = PlaceInBand::LeastSkill(PlaceInBand(profile.vehicle.skill).band);
  const Envelope least(route_view, WithSkill(profile, least_skill).vehicle, 0);
  for (StepIndex step = 0; step < guide.road().steps().size(); ++step) {
    const StepIncline incline(route_view, step, 0, exact.vehicle());
    const Envelope::StepPieces pieces = queries.envelope().PiecesOn(step);
    for (size_t i = 0; i < pieces.size(); ++i)
      errors.most_unsafe =
          std::max(errors.most_unsafe, UnsafeShare(exact.vehicle(), incline, pieces[i]));
    for (const double driven : {0.0, 0.3, 0.8, 1.0}) {
      const double given_mps = queries.envelope().SpeedMps(step, driven);
      const double exact_mps = exact.SpeedMps(step, driven);
      ASSERT_TRUE(std::isfinite(given_mps));
      // At a crawl, the last digits are all that there is.
      const auto excess = [](double a, double b) { return (a - b) / std::max({a, b, 5.0}); };
      errors.most_over = std::max(
          errors.most_over, excess(given_mps, std::max(exact_mps, least.SpeedMps(step, driven))));
      errors.most_under = std::max(errors.most_under, excess(exact_mps, given_mps));
      errors.most_under_band =
          std::max(errors.most_under_band,
                   excess(std::min(exact_mps, least.SpeedMps(step, driven)), given_mps));
    }
  }
  if (profile.route.reversed) return;
  const std::vector<Place> places = PlacesAlong(guide.road(), 0, kInfinity);
  const double ratio = LapTimeS(DriveLap(route_view, queries.envelope(), places)) /
                       LapTimeS(DriveLap(route_view, exact, places));
  errors.most_lap = std::max(errors.most_lap, std::abs(ratio - 1));
}

SkillErrors SkillErrorsOn(SkillRoad kind, const Vehicle& vehicle, double least, double most) {
  SkillErrors errors;
  const int seeds = std::getenv("TRACKD_TEST_LONG") != nullptr ? 10 : 2;
  for (int seed = 0; seed < seeds; ++seed) {
    Random random(seed);
    const Guide guide(TrackOfKind(kind, random));
    const Profile profile{vehicle, 0, {.reversed = seed % 2 == 1}};
    for (int i = 0; i < 3; ++i)
      NoteSkillErrors(guide, WithSkill(profile, random.Between(least, most)), errors);
  }
  return errors;
}

// docs/physics.md states these bounds. The exact envelope is itself cut into pieces, and so does
// not quite rise with the skill: that is most of what `most_over` allows for.
TEST(SkillBand, SpeedsAreSafeAndCloseToThoseOfAnExactEnvelope) {
  for (const SkillRoad kind : {SkillRoad::kCircuit, SkillRoad::kHillsAndZones}) {
    for (const char* name : {"gt", "formula"}) {
      SCOPED_TRACE(name);
      const SkillErrors errors = SkillErrorsOn(kind, Must(FindVehicle(name)), 0.5, 1);
      EXPECT_LT(errors.most_unsafe, 1e-5);
      EXPECT_LT(errors.most_over, 0.001);
      EXPECT_LT(errors.most_under, 0.015);
      EXPECT_LT(errors.most_under_band, 1e-4);
      EXPECT_LT(errors.most_lap, 0.0005);
    }
  }
}

TEST(SkillBand, TheBoundsHoldOnRealCircuitsAndForARealGripTable) {
  SKIP_WITHOUT_REAL_DATA();
  PutVehicle edit{.name = "av21"};
  Must(AddVehicleTables({ReadFile(RealData("tum3d/av21_grip.csv"))}, edit));
  const Vehicle gt = Must(FindVehicle("gt"));
  for (const char* file : {"tum/tracks/Monza.csv", "tum3d/mount_panorama_edges.csv"}) {
    const Guide guide(Read(ReadFile(RealData(file))));
    for (const Vehicle& vehicle :
         {gt, Must(FindVehicle("formula")), Must(PatchedVehicle(gt, edit))}) {
      SkillErrors errors;
      for (const double skill : {0.53, 0.72, 0.99})
        NoteSkillErrors(guide, WithSkill({vehicle}, skill), errors);
      EXPECT_LT(errors.most_under, 0.015) << file;
      EXPECT_LT(errors.most_unsafe, 0.001) << file;
      EXPECT_LT(errors.most_over, 0.001) << file;
      EXPECT_LT(errors.most_lap, 0.0005) << file;
    }
  }
}

TEST(SkillBand, AWeakRowOfAMeasuredTableIsNotPassedOver) {
  for (const bool with_loads : {false, true}) {
    const SkillErrors errors =
        SkillErrorsOn(SkillRoad::kHillsAndZones, MeasuredCar(with_loads), 0.5, 1);
    EXPECT_LT(errors.most_unsafe, 0.001);
    EXPECT_LT(errors.most_over, 0.001);
    EXPECT_LT(errors.most_under_band, 1e-4);
    EXPECT_LT(errors.most_lap, 0.0005);
  }
}

TEST(SkillBand, JumpsAreTakenNoFasterThanByAnExactEnvelope) {
  for (const char* name : {"gt", "formula"}) {
    const SkillErrors errors = SkillErrorsOn(SkillRoad::kJumps, Must(FindVehicle(name)), 0.5, 1);
    EXPECT_LT(errors.most_over, 0.001);
    EXPECT_LT(errors.most_under, 0.07);
    EXPECT_LT(errors.most_lap, 0.005);
  }
}

TEST(SkillBand, OnIcyBankedHillsACarIsAtWorstAsSlowAsTheLeastSkilledOfItsBand) {
  for (const char* name : {"gt", "kart"}) {
    const SkillErrors errors =
        SkillErrorsOn(SkillRoad::kSteepAndIcy, Must(FindVehicle(name)), 0.01, 1);
    EXPECT_LT(errors.most_unsafe, 1e-4);
    EXPECT_LT(errors.most_over, 0.01);
    EXPECT_LT(errors.most_under_band, 1e-3);
  }
}

TEST(SkillBand, EveryWayOfAskingGivesTheSameBits) {
  Random random(5);
  const Guide guide(TrackOfKind(SkillRoad::kHillsAndZones, random));
  const Profile profile{Must(FindVehicle("formula")), 0, {.reversed = true}};
  const DriverQueries queries = Must(guide.QueriesFor({}, profile));
  const Envelope exact(queries.route_view(), profile.vehicle, 0);
  std::vector<LocateQuery> cars(300);
  std::vector<double> skills(cars.size());
  for (size_t i = 0; i < cars.size(); ++i) {
    cars[i].place = {static_cast<StepIndex>(random.Below(400)),
                     i % 7 == 0 ? 1 : random.Between(0, 1)};
    skills[i] = i % 5 == 0 ? 1 : random.Between(0.01, 1);
  }
  std::vector<double> speeds(cars.size());
  queries.TargetSpeeds(cars, skills, speeds);
  for (size_t i = 0; i < cars.size(); ++i) {
    const Place& place = cars[i].place;
    const DriverQueries own = Must(guide.QueriesFor({}, WithSkill(profile, skills[i])));
    ASSERT_EQ(own.serial(), queries.serial());
    ASSERT_EQ(own.envelope().vehicle(), WithSkill(profile, skills[i]).vehicle.AsDriven());
    ASSERT_EQ(own.TargetSpeedMps(place), speeds[i]);
    ASSERT_EQ(queries.AtSkill(skills[i]).TargetSpeedMps(place), speeds[i]);
    double speed_mps = 0;
    own.TargetSpeeds({&cars[i], 1}, {&speed_mps, 1});
    ASSERT_EQ(speed_mps, speeds[i]);
    ASSERT_EQ(own.AtSkill(1).TargetSpeedMps(place), exact.SpeedMps(place.step, 1 - place.share));
  }
}

TEST(SkillBand, PiecesHaveTheBankingAndTheSpeedsOfTheirSkill) {
  const Guide guide(BankedCircle(100, 150, 0.6));
  const Profile profile = WithSkill({Must(FindVehicle("gt"))}, 0.3);
  const DriverQueries queries = Must(guide.QueriesFor({}, profile));
  const LinePiece given = queries.envelope().PieceAt(7, 0.5);
  const LinePiece exact = Envelope(queries.route_view(), profile.vehicle, 0).PieceAt(7, 0.5);
  // tan b = 0.9 * 0.3 * 12 / 9.81, which is less than the road has.
  EXPECT_NEAR(std::abs(given.patch.bank_sin), std::sin(std::atan(0.3303)), 1e-4);
  EXPECT_NEAR(given.from_squared_speed, exact.from_squared_speed, 0.01);
  EXPECT_NEAR(given.to_squared_speed, exact.to_squared_speed, 0.01);
}

}  // namespace
}  // namespace trackd
