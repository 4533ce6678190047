// Racers among each other, and under race control's orders.
#include <gtest/gtest.h>

#include <bit>

#include "tests/core/racecraft/race_tracks.h"

namespace trackd {
namespace {

Track WithRacingZone(Track track, Zone::Kind kind, std::uint64_t first, std::uint64_t last,
                     double from_t = 0, double to_t = 1) {
  const Zone zone{track.NewZoneId(), "", kind, InterfaceId{first}, InterfaceId{last}, from_t, to_t};
  track.WriteZones({&zone, 1});
  return track;
}

void ExpectToLaunchTogether(RaceRig& rig) {
  // Alone, a car gains about 4 m/s in its first second.
  rig.RunFor(1);
  for (const RaceRigCar& car : rig.cars()) EXPECT_GT(SpeedOf(car), 2.5) << rig.Describe();
  rig.RunFor(12);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(Racers, LaunchTogether) {
  RaceRig rig(RaceOval(800, 60, 12), std::vector(16, RacerOfSkill()));
  ExpectToLaunchTogether(rig);
}

TEST(Racers, LaunchTogetherWhenTheGameLetsGoOfThem) {
  RaceRig rig(RaceOval(800, 60, 12), std::vector(16, RacerOfSkill()));
  for (size_t i = 0; i < 16; ++i) Park(rig[i]);
  rig.RunFor(5);
  for (size_t i = 0; i < 16; ++i) rig[i].steer = {};
  ExpectToLaunchTogether(rig);
}

TEST(Racers, LaunchTogetherFromAHold) {
  RaceRig rig(RaceOval(800, 60, 12), std::vector(16, RacerOfSkill()));
  std::vector<BodyId> ids(16);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = BodyId{i + 1};
  rig.Tick();
  Must(rig.traffic().Hold(ids, true));
  rig.RunFor(5);
  for (const RaceRigCar& car : rig.cars()) EXPECT_LT(SpeedOf(car), 0.01);
  Must(rig.traffic().Hold(ids, false));
  ExpectToLaunchTogether(rig);
}

TEST(Racers, GetRoundOneThatStallsOnTheGrid) {
  for (const size_t stalled : {0, 3}) {
    RaceRig rig(RaceOval(800, 60, 12), std::vector(10, RacerOfSkill()));
    Park(rig[stalled]);
    rig.RunFor(25);
    for (size_t i = 0; i < 10; ++i)
      EXPECT_TRUE(i == stalled || rig[i].progress_m > 50) << rig.Describe();
    EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
  }
}

TEST(Racers, EndUpInOrderOfPace) {
  RaceRig rig(RaceOval(300, 40, 12),
              {RacerOfSkill(0.7), RacerOfSkill(0.8), RacerOfSkill(0.9), RacerOfSkill(1)});
  ASSERT_TRUE(rig.Race(4));
  for (size_t i = 0; i < 4; ++i) EXPECT_EQ(rig.PlaceOf(i), 4 - i);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(Racers, KeepMoreInHandWithLessSkill) {
  const auto lap_s = [](double skill, Behaviour behaviour) {
    RaceRigEntry entry = RacerOfSkill(skill);
    entry.behaviour = behaviour;
    RaceRig rig(RaceOval(200, 50, 12), {entry});
    return rig.Race(3) ? rig[0].laps_s[2] : kInfinity;
  };
  EXPECT_NEAR(lap_s(1, Behaviour::kRacing) / lap_s(1, Behaviour::kPlayer), 1, 0.001);
  EXPECT_NEAR(lap_s(0.9, Behaviour::kRacing) / lap_s(0.9, Behaviour::kPlayer), 1.018, 0.012);
}

TEST(Racers, KeepInSingleFileWhereTwoDoNotFit) {
  RaceRig rig(RaceOval(300, 40, 3.8), {RacerOfSkill(0.7), RacerOfSkill(0.85), RacerOfSkill(1)});
  ASSERT_TRUE(rig.Race(2));
  EXPECT_LT(rig[2].finished_s - rig[0].finished_s, 2);
  for (size_t i = 0; i < 3; ++i) EXPECT_EQ(rig.PlaceOf(i), i + 1);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(Racers, MergeWhereTheRoadNarrows) {
  Track track = RaceOval(800, 60, 12);
  for (std::uint64_t id = 50; id < 90; ++id) {
    const double from_m = std::abs(static_cast<double>(id) - 70);
    Alter(track, id,
          [&](Interface& iface) { iface.width_m = std::clamp(0.6 * from_m, 3.6, 12.0); });
  }
  RaceRig rig(track, std::vector(6, RacerOfSkill()));
  for (size_t i = 0; i < 6; ++i)
    rig.Put(i, 200 - 5.0 * static_cast<double>(i - i % 2), i % 2 == 0 ? -2 : 2, 30);
  rig.RunFor(12);
  for (const RaceRigCar& car : rig.cars()) {
    EXPECT_GT(car.car.position().z, 420) << rig.Describe();
    EXPECT_EQ(car.off_track_ticks, 0);
  }
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(Racers, OfEqualPaceChangePlaces) {
  RaceRig rig(RaceOval(1000, 50, 12), std::vector(4, RacerOfSkill()));
  int changes = 0;
  std::array<bool, 3> in_order = {true, true, true};
  ASSERT_TRUE(rig.Race(3, [&] {
    for (size_t i = 0; i < 3; ++i) {
      const double lead_m = rig[i].progress_m - rig[i + 1].progress_m;
      if (std::abs(lead_m) > 4.5 && std::exchange(in_order[i], lead_m > 0) != (lead_m > 0))
        ++changes;
    }
  }));
  EXPECT_GE(changes, 2);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(Racers, DefendWithOneMoveToTheInside) {
  for (const double aggression : {0.0, 1.0}) {
    RaceRigEntry leader = RacerOfSkill();
    leader.style.aggression = aggression;
    RaceRigEntry player = PlayerEntry();
    player.truth.power = player.truth.grip = 1.3;
    RaceRig rig(RaceOval(600, 40, 12), {leader, player});
    rig.Put(0, 100, 0, 45);
    rig.Put(1, 78, 0, 45);
    // The player comes up a little faster, and stays behind.
    rig[1].steer = [&](CarControls& controls) {
      const double spare_mps =
          SpeedOf(rig[0]) + std::min(2.0, (LeadOver(rig[0], rig[1]) - 7) / 4) - SpeedOf(rig[1]);
      controls.throttle = std::clamp(0.7 + spare_mps, 0.0, 1.0);
      controls.brake = std::clamp(-0.7 - spare_mps, 0.0, 0.7);
    };
    double leftmost_m = 0;
    double rightmost_m = 0;
    while (rig[0].car.position().z < 450) {
      rig.Tick();
      leftmost_m = std::min(leftmost_m, rig[0].car.position().x);
      rightmost_m = std::max(rightmost_m, rig[0].car.position().x);
    }
    EXPECT_GT(leftmost_m, -0.3);
    EXPECT_EQ(rightmost_m > 2, aggression > 0) << rightmost_m;
    EXPECT_EQ(rig[0].manoeuvres_s[Manoeuvre::kDefending] > 1, aggression > 0);
  }
}

TEST(Racers, GiveWayWhenTheyAreLapped) {
  RaceRigEntry slow = RacerOfSkill(0.4);
  slow.style.aggression = 1;
  RaceRig rig(RaceOval(150, 30, 12), {RacerOfSkill(), slow}, {.in_race = true});
  rig.RunFor(130);
  EXPECT_GT(rig[0].progress_m - rig[1].progress_m, rig.road().paths()[0].length_m + 20);
  EXPECT_GT(rig[1].manoeuvres_s[Manoeuvre::kGivingWay], 0.5);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(Racers, WaitForAGapAfterASpin) {
  RaceRig rig(RaceOval(1000, 60, 14), std::vector(4, RacerOfSkill()));
  rig.Put(0, 200, 4.5, 0, -2.2);
  for (size_t i = 1; i < 4; ++i) rig.Put(i, 130 - 40.0 * static_cast<double>(i), 0, 40);
  while (LeadOver(rig[3], rig[0]) < 0 && rig.now_s() < 10) {
    rig.Tick();
    ASSERT_LT(SpeedOf(rig[0]), 0.1) << rig.Describe();
  }
  EXPECT_GT(rig[0].manoeuvres_s[Manoeuvre::kWaiting], 3);
  rig.RunFor(20);
  EXPECT_GT(SpeedOf(rig[0]), 15);
  EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
}

TEST(Racers, PassNobodyWhereThatIsForbidden) {
  RaceRig rig(WithRacingZone(RaceOval(2000, 60, 12), Zone::Kind::kNoOvertaking, 1, 121),
              {RacerOfSkill(), PlayerEntry()}, {.in_race = true});
  rig.Put(0, 10, 0, 35);
  rig.Put(1, 60, 0, 30);
  KeepBelow(rig[1], 30);
  rig.RunFor(32, [&] {
    if (rig[0].car.position().z < 600) {
      ASSERT_LT(LeadOver(rig[0], rig[1]), -4.5);
    }
  });
  EXPECT_GT(LeadOver(rig[0], rig[1]), 10);
}

TEST(Racers, PassOnTheSideThatHasNoHole) {
  for (const bool left : {true, false}) {
    RaceRig rig(WithRacingZone(RaceOval(1000, 60, 12), Zone::Kind::kHole, 40, 60, left ? 0 : 0.65,
                               left ? 0.35 : 1),
                {RacerOfSkill(), PlayerEntry()});
    rig.Put(0, 0, 0, 30);
    rig.Put(1, 250, left ? 0.5 : -0.5);
    Park(rig[1]);
    rig.RunFor(10);
    EXPECT_GT(LeadOver(rig[0], rig[1]), 20);
    EXPECT_EQ(rig[0].off_track_ticks, 0);
    EXPECT_TRUE(rig.contacts().empty()) << rig.Describe();
  }
}

TEST(Racers, ReachTheirPitBoxWithOrWithoutABody) {
  const Track track = WithRacingZone(RaceOval(1000, 60, 12), Zone::Kind::kPitBox, 41, 43, 0.7, 1);
  for (const int kind : {0, 1, 2, 3}) {
    RaceRigEntry entry = RacerOfSkill();
    entry.is_body = kind < 2;
    entry.behaviour = kind == 1 ? Behaviour::kCareful : Behaviour::kRacing;
    RaceRig rig(track, {entry}, {.sends_velocities = kind != 3, .in_race = true});
    rig.Put(0, 0, 0, 20);
    rig.CallToPit({.car_id = 1, .box = rig.road().track().zones().begin()->id, .wait_s = 3});
    while (SpeedOf(rig[0]) > 0.01 && rig.now_s() < 30) rig.Tick();
    // The box's middle is at t = 0.85 of 12 m.
    EXPECT_NEAR(rig[0].car.position().x, 4.2, 0.5) << kind;
    EXPECT_NEAR(rig[0].car.position().z, 205, 2) << kind;
    rig.RunFor(12);
    EXPECT_GT(SpeedOf(rig[0]), 20) << kind;
    EXPECT_NEAR(rig[0].line_offset_m, 0, 0.2) << kind;
    EXPECT_EQ(rig[0].off_track_ticks, 0) << kind;
  }
}

TEST(Racers, GoOnBitForBitFromTheirStates) {
  const std::vector entries = {RacerOfSkill(0.7), PlayerEntry(), RacerOfSkill(0.85),
                               RacerOfSkill(1)};
  RaceRig kept(RaceOval(200, 30, 12), entries);
  RaceRig restored(RaceOval(200, 30, 12), entries);
  for (int tick = 0; tick < 2400; ++tick) {
    kept.Tick();
    tick % 7 == 0 ? restored.Reconnect() : restored.Tick();
    for (size_t i = 0; i < entries.size(); ++i)
      ASSERT_EQ(kept[i].car.position(), restored[i].car.position()) << "tick " << tick;
  }
  EXPECT_GT(kept[3].manoeuvres_s[Manoeuvre::kPassing], 0);
}

TEST(Racers, RefuseBytesThatAreNotNumbers) {
  using Words = std::array<float, sizeof(Racer) / sizeof(float)>;
  EXPECT_TRUE(Racer().IsSound());
  size_t accepted = 0;
  for (size_t i = 0; i < Words().size(); ++i) {
    auto words = std::bit_cast<Words>(Racer());
    words[i] = std::bit_cast<float>(~0U);
    accepted += static_cast<size_t>(std::bit_cast<Racer>(words).IsSound());
  }
  // Any two words are an id, and the lower word of each of four doubles is only its last digits.
  EXPECT_EQ(accepted, 2 * (kMaxRivals + 3) + 4);
}

}  // namespace
}  // namespace trackd
