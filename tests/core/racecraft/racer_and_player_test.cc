// A racer among cars that it cannot count on: players, parked cars and obstacles.
#include <gtest/gtest.h>

#include "tests/core/racecraft/race_tracks.h"

namespace trackd {
namespace {

TEST(RaceRig, JudgesContactByTheCarsBoxes) {
  RaceRig rig(RaceOval(800, 60, 12), {PlayerEntry(), PlayerEntry()});
  rig.Put(0, 20, 0);
  rig.Put(1, 26, 0);
  EXPECT_NEAR(BoxGapM(rig[0].car, rig[1].car), 6 - 4.5, 1e-6);
  rig.Put(1, 20, 4, 0, std::numbers::pi / 2);
  EXPECT_NEAR(BoxGapM(rig[0].car, rig[1].car), 4 - 1 - 2.25, 1e-6);

  rig.Put(0, 20, 0, 20);
  rig.Put(1, 30, 0);
  Park(rig[1]);
  rig.RunFor(2);
  ASSERT_EQ(rig.contacts().size(), 1);
  EXPECT_NEAR(rig.WorstContactMps(), 21, 1.5);
}

TEST(RacerAndPlayer, FollowsCloselyAndStillStopsWhenThePlayerDoes) {
  RaceRig rig(RaceOval(4000, 60, 3.6), {RacerOfSkill(), PlayerEntry()});
  rig.Put(0, 0, 0, 60);
  rig.Put(1, 80, 0, 60);
  KeepBelow(rig[1], 60.7);
  rig.RunFor(35);
  EXPECT_NEAR(SpeedOf(rig[0]), 60, 1);
  EXPECT_LT(BoxGapM(rig[0].car, rig[1].car), 32);
  EXPECT_EQ(rig[0].manoeuvre, Manoeuvre::kFollowing);

  rig[1].steer = [](CarControls& controls) { controls = {controls.wheel_angle_rad, 0, 0.75}; };
  rig.RunFor(25);
  EXPECT_LT(SpeedOf(rig[0]), 0.01);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
  EXPECT_EQ(rig[0].drive_mode, static_cast<int>(DriveMode::kDriving));
}

TEST(RacerAndPlayer, StopsForCarsThatACrowdHides) {
  constexpr size_t kBeside = 20;
  std::vector<RaceRigEntry> entries(1 + kBeside + 4, PlayerEntry());
  entries[0] = RacerOfSkill();
  RaceRig rig(RaceOval(3000, 60, 14), entries);
  rig.Put(0, 0, 0, 50);
  for (size_t i = 0; i < kBeside; ++i)
    rig.Put(1 + i, 300 + 2.5 * static_cast<double>(i), i % 2 == 0 ? 5.8 : -5.8);
  for (size_t i = 0; i < 4; ++i) rig.Put(1 + kBeside + i, 355, 3.4 * static_cast<double>(i) - 5.1);
  for (size_t i = 1; i < entries.size(); ++i) Park(rig[i]);
  rig.RunFor(18);
  EXPECT_GT(LeadOver(rig[0], rig[1]), 30);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(RacerAndPlayer, PassesOneThatIsFarSlowerWithoutLifting) {
  RaceRig rig(RaceOval(3000, 60, 12), {RacerOfSkill(), PlayerEntry()});
  rig.Put(0, 0, 0, 55);
  rig.Put(1, 300, 0, 15);
  KeepBelow(rig[1], 15);
  double slowest_mps = kInfinity;
  rig.RunFor(15, [&] { slowest_mps = std::min(slowest_mps, SpeedOf(rig[0])); });
  EXPECT_GT(LeadOver(rig[0], rig[1]), 100);
  EXPECT_GT(slowest_mps, 53);
  EXPECT_GT(rig[0].manoeuvres_s[Manoeuvre::kPassing], 0.5);
  EXPECT_NEAR(rig[0].line_offset_m, 0, 0.1);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(RacerAndPlayer, NeverRunsIntoOneThatBrakesAndWeavesAtRandom) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Random random(seed);
    RaceRig rig(RaceOval(300, 40, random.Between(4, 12)), {PlayerEntry(), RacerOfSkill()});
    double until_s = 0;
    CarControls whim;
    rig[0].steer = [&](CarControls& controls) {
      if (std::exchange(controls.reverse, false)) controls.throttle = 0;
      // A player who has been passed drives on plainly, as nothing could keep it off the racer.
      if (rig[0].progress_m < rig[1].progress_m + 5) {
        controls.throttle = std::min(controls.throttle, 0.2);
        return;
      }
      if (rig.now_s() > until_s) {
        until_s = rig.now_s() + random.Between(0.5, 2.5);
        whim = {random.Between(-0.015, 0.015), random.Between(0, 1),
                random.Chance(0.3) ? random.Between(0.2, 0.6) : 0};
      }
      controls.wheel_angle_rad += whim.wheel_angle_rad;
      controls.throttle = whim.brake > 0 ? 0 : std::min(controls.throttle, whim.throttle);
      controls.brake = std::max(controls.brake, whim.brake);
    };
    rig.RunFor(40);
    EXPECT_LT(rig.WorstContactMps(), 2) << "seed " << seed << " " << rig.Describe();
    EXPECT_GT(rig[1].progress_m, rig[0].progress_m - 60) << "seed " << seed;
  }
}

TEST(RacerAndPlayer, AvoidsOneThatComesTheWrongWay) {
  RaceRigEntry oncoming = PlayerEntry();
  oncoming.profile.route.reversed = true;
  RaceRig rig(RaceOval(3000, 60, 10), {RacerOfSkill(), oncoming});
  rig.Put(0, 0, 0, 40);
  rig.Put(1, 600, 0, 30, std::numbers::pi);
  rig.RunFor(12);
  EXPECT_GT(LeadOver(rig[0], rig[1]), 100);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

class RacerOfEachSize : public testing::TestWithParam<std::string> {
 protected:
  // A straight of 150 lengths, on a road that is this many cars wide.
  RaceRig& RigWithParked(size_t parked, double widths) {
    std::vector<RaceRigEntry> entries(1 + parked, PlayerEntry(GetParam()));
    entries[0] = RacerOfSkill(1, GetParam());
    RaceRig& rig =
        rig_.emplace(RaceOval(200 * length_m, 12 * length_m, widths * width_m, length_m), entries);
    for (size_t i = 1; i <= parked; ++i) Park(rig[i]);
    rig.Put(0, 0, 0);
    return rig;
  }

  static void ExpectToGetBy(RaceRig& rig, double station_m) {
    while (rig.now_s() < 60 && rig[0].car.position().z < station_m) rig.Tick();
    EXPECT_GE(rig[0].car.position().z, station_m) << rig.Describe();
    EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
    EXPECT_EQ(rig[0].off_track_ticks, 0);
  }

  const double length_m = RacingVehicle(GetParam()).length_m;
  const double width_m = RacingVehicle(GetParam()).width_m;

 private:
  std::optional<RaceRig> rig_;
};

TEST_P(RacerOfEachSize, GoesRoundACarThatStandsAtAnyAngle) {
  for (const double heading_rad : {0.0, 0.7, 1.57, 3.0}) {
    RaceRig& rig = RigWithParked(1, 8);
    rig.Put(1, 40 * length_m, 0.2 * width_m, 0, heading_rad);
    ExpectToGetBy(rig, 45 * length_m);
  }
}

TEST_P(RacerOfEachSize, GetsOutFromRightBehindAParkedCar) {
  for (const double gap : {0.15, 0.5, 1.0, 2.0}) {
    RaceRig& rig = RigWithParked(1, 5);
    rig.Put(1, (1 + gap) * length_m, 0);
    ExpectToGetBy(rig, 8 * length_m);
  }
}

TEST_P(RacerOfEachSize, FindsTheOneGapInARowOfParkedCars) {
  RaceRig& rig = RigWithParked(3, 6);
  for (size_t i = 1; i <= 3; ++i)
    rig.Put(i, 40 * length_m, (1.3 * static_cast<double>(i) - 3.5) * width_m);
  ExpectToGetBy(rig, 45 * length_m);
}

TEST_P(RacerOfEachSize, WaitsWhileTheRoadIsBlockedAndThenGoesOn) {
  RaceRig& rig = RigWithParked(1, 2.2);
  rig.Put(1, 20 * length_m, 0);
  rig.RunFor(35);
  EXPECT_LT(SpeedOf(rig[0]), 0.01);
  EXPECT_LT(BoxGapM(rig[0].car, rig[1].car), 2.5 * length_m);
  rig[1].steer = {};
  ExpectToGetBy(rig, 30 * length_m);
}

INSTANTIATE_TEST_SUITE_P(Vehicles, RacerOfEachSize,
                         testing::Values("f1tenth", "kart", "gt", "truck"),
                         [](const auto& one) { return one.param; });

TEST(RacerAndPlayer, GoesRoundAnObstacle) {
  RaceRig rig(RaceOval(1000, 60, 12), {RacerOfSkill()});
  rig.Put(0, 0, 0, 40);
  const Body crate{.id = BodyId{99},
                   .pose = {.position = {1, 0, 250}},
                   .colliders = {{.shape = Collider::Shape::kBox, .size_m = {4, 1, 2}}}};
  Must(rig.traffic().Update(
      {.owner = "game", .bodies = {{crate, true}}, .expires_s = kInfinity, .max_bodies = 9}));
  double rightmost_m = -kInfinity;
  rig.RunFor(8, [&] {
    const Vec3 at = rig[0].car.position();
    if (std::abs(at.z - 250) < 1 + 2.25) rightmost_m = std::max(rightmost_m, at.x);
  });
  // The crate's left side is at x = -1, and the car is 2 m wide.
  EXPECT_LT(rightmost_m, -2);
  EXPECT_GT(rightmost_m, -5);
}

}  // namespace
}  // namespace trackd
