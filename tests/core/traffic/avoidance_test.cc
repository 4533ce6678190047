#include "tests/core/traffic/roads.h"
#include "tests/support/checks.h"
#include "tests/support/traffic_rig.h"

namespace trackd {
namespace {

PlacedBody Rock(const Vec3& position, bool obstacle = true) {
  return {{BodyId{99}, 0, {position}, {{.radius_m = 1}}}, obstacle};
}

void PlaceBody(TrafficRig& rig, PlacedBody body) {
  Must(rig.traffic->Update({"game", {std::move(body)}, {}, kInfinity, 100}));
}

TEST(Avoidance, ACarStopsShortOfAnObstacleAndIgnoresOtherBodies) {
  for (const bool obstacle : {true, false}) {
    TrafficRig rig(Highway());
    const RigCar& car = rig.Add({0, 0, -400}, kLook, 70);
    PlaceBody(rig, Rock({}, obstacle));
    rig.Advise();
    EXPECT_EQ(car.advice.speed_mps, 70);
    rig.Run(12);
    EXPECT_EQ(car.advice.yields_to, obstacle ? BodyId{99} : kNoBody);
    if (!obstacle) continue;
    EXPECT_EQ(car.advice.hindrance, Hindrance::kYielding);
    EXPECT_NEAR(car.stance.position.z, -5, 0.5);
  }
}

TEST(Avoidance, AFollowerKeepsUpWithinItsStoppingDistanceAndStopsWithItsLeader) {
  TrafficRig rig(Highway());
  RigCar& leader = rig.Add({0, 0, -500}, kLook, 40);
  const RigCar& follower = rig.Add({0, 0, -590}, kLook, 40);
  leader.most_mps = 40;
  EXPECT_EQ(rig.Run(15), 0);
  EXPECT_NEAR(follower.stance.speed_mps, 40, 0.5);
  EXPECT_LT(leader.stance.position.z - follower.stance.position.z, 40.0 * 40 / 24 / 2);
  EXPECT_EQ(follower.advice.yields_to, leader.id);
  EXPECT_EQ(leader.advice.hindrance, Hindrance::kNone);
  Must(rig.traffic->Hold({&leader.id, 1}, true));
  EXPECT_EQ(rig.Run(8), 0);
  EXPECT_EQ(leader.advice.hindrance, Hindrance::kHeld);
  EXPECT_EQ(follower.advice.hindrance, Hindrance::kYielding);
  EXPECT_LT(follower.stance.speed_mps, 0.01);
  Must(rig.traffic->Hold({&leader.id, 1}, false));
  rig.Run(2);
  EXPECT_GT(follower.stance.speed_mps, 5);
}

// Two cars that would reach the origin together. Returns the one that never had to yield.
BodyId WinnerAtOrigin(const Track& track, const Vec3& start, const Vec3& forward,
                      bool main_is_older) {
  TrafficRig rig(track);
  if (main_is_older) rig.Add({0, 0, -Length(start)}, kLook, 20).most_mps = 20;
  rig.Add(start, forward, 20).most_mps = 20;
  if (!main_is_older) rig.Add({0, 0, -Length(start)}, kLook, 20).most_mps = 20;
  std::array<double, 2> least_mps = {20, 20};
  BodyId yielded_to = kNoBody;
  EXPECT_EQ(rig.Run(16,
                    [&] {
                      for (size_t i = 0; i < 2; ++i) {
                        least_mps[i] = std::min(least_mps[i], rig.cars[i].stance.speed_mps);
                        if (rig.cars[i].advice.speed_mps < 20)
                          yielded_to = rig.cars[i].advice.yields_to;
                      }
                    }),
            0);
  EXPECT_EQ(std::max(least_mps[0], least_mps[1]), 20);
  for (const RigCar& car : rig.cars) EXPECT_GT(Dot(car.stance.position, car.stance.forward), 0);
  return yielded_to;
}

TEST(Avoidance, TheOlderHasRightOfWayAtACrossingAndAtAMerge) {
  const Track merge = WithBranch(true);
  const Interface& start = merge.interfaces().Find(InterfaceId{241 + 71})->iface;
  for (const bool main_is_older : {true, false}) {
    EXPECT_EQ(WinnerAtOrigin(Crossroads(kRight), kRight * -150, kRight, main_is_older), BodyId{1});
    EXPECT_EQ(WinnerAtOrigin(merge, start.position, start.look(), main_is_older), BodyId{1});
  }
}

TEST(Avoidance, NobodyYieldsToACarOnABridge) {
  EXPECT_EQ(WinnerAtOrigin(Crossroads(kRight, 6), {-150, 6, 0}, kRight, true), kNoBody);
}

TEST(Avoidance, TheOlderYieldsToAYoungerThatCanNoLongerStop) {
  TrafficRig rig(Crossroads(kRight));
  const RigCar& older = rig.Add({0, 0, -28}, kLook, 20);
  const RigCar& younger = rig.Add({-60, 0, 0}, kRight, 45);
  rig.Advise();
  EXPECT_EQ(older.advice.yields_to, younger.id);
  EXPECT_EQ(younger.advice.yields_to, kNoBody);
  EXPECT_EQ(rig.Run(6), 0);
}

TEST(Avoidance, ACarThatStaysPutBeforeACrossingLosesItsTurn) {
  TrafficRig rig(Crossroads(kRight));
  rig.Add({0, 0, -10}, kLook).most_mps = 0;
  const RigCar& younger = rig.Add({-100, 0, 0}, kRight, 20);
  EXPECT_EQ(rig.Run(8), 0);
  EXPECT_GT(younger.stance.position.x, 50);
}

TEST(Avoidance, ACarStandsByTheTimeThatAnOncomingOrCrossingObstacleGetsThere) {
  for (const Vec3& velocity_mps : {Vec3{0, 0, -10}, Vec3{10, 0, 0}}) {
    TrafficRig rig(Highway(5));
    RigCar& car = rig.Add({0, 0, -300}, kLook, 40);
    car.most_mps = 40;
    PlacedBody rock = Rock(velocity_mps * -7.5);
    rock.velocity_mps = velocity_mps;
    std::optional<double> hit_at_mps;
    rig.Run(14, [&] {
      rock.body.pose.position = rock.body.pose.position + velocity_mps * TrafficRig::kTickS;
      PlaceBody(rig, rock);
      if (!hit_at_mps && Distance(car.stance.position, rock.body.pose.position) < 3.5)
        hit_at_mps = car.stance.speed_mps;
    });
    EXPECT_EQ(hit_at_mps, velocity_mps.x == 0 ? std::optional(0.0) : std::nullopt);
  }
}

TEST(Avoidance, HeadOnBothStopAndTheStandstillIsReportedToTheQueueToo) {
  TrafficRig rig(Highway(4), 2);
  rig.Add({0, 0, -300}, kLook, 50);
  rig.Add({0, 0, 300}, -kLook, 30, 1).profile.route.reversed = true;
  rig.Add({0, 0, -400}, kLook, 50);
  EXPECT_EQ(rig.Run(2), 0);
  EXPECT_NE(rig.cars[0].advice.hindrance, Hindrance::kStandstill);
  EXPECT_EQ(rig.Run(30), 0);
  for (const RigCar& car : rig.cars) EXPECT_EQ(car.advice.hindrance, Hindrance::kStandstill);
  EXPECT_EQ(rig.cars[0].advice.yields_to, rig.cars[1].id);
  EXPECT_EQ(rig.cars[1].advice.yields_to, rig.cars[0].id);
}

TEST(Avoidance, RandomStreamsOfCarsAndConvoysCrossAndMergeWithoutContactOrDeadlock) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    const Vec3 direction = Rotate(AboutAxis(kUp, random.Between(0.25, 2.9)), kLook);
    const Track track = seed % 2 == 0 ? Crossroads(direction) : WithBranch(true);
    const Road road(track);
    TrafficRig rig(track, 2);
    std::array<int, 2> next = {75, seed % 2 == 0 ? 75 : 55};
    for (int i = 0; i < 10; ++i) {
      const size_t path = random.Below(2);
      const Interface& at = *road.sections()[road.paths()[path].first + next[path]].iface;
      RigCar& car = rig.Add(at.position, at.look(), 0, random.Below(2));
      car.traffic_state.seniority = 1 + random.Below(1000);
      car.most_mps = random.Between(12, 45);
      car.kind.trailers = static_cast<int>(random.Below(3));
      next[path] -= 4 + static_cast<int>(random.Below(2));
    }
    std::vector<bool> through(rig.cars.size());
    EXPECT_EQ(rig.Run(75,
                      [&] {
                        for (RigCar& car : rig.cars) {
                          const double past_m = Dot(car.stance.position, car.stance.forward);
                          through[Number(car.id) - 1] = past_m > 30;
                          if (past_m > 550) car.most_mps = 0;
                        }
                      }),
              0)
        << seed;
    EXPECT_EQ(std::ranges::count(through, false), 0) << seed;
  }
}

TEST(Avoidance, ACarThatWaitsForRoomIsNoBodyUntilThereIsSome) {
  TrafficRig rig(Highway());
  rig.Add({0, 0, -40}, kLook, 50).most_mps = 50;
  RigCar& newcomer = rig.Add({}, kLook);
  newcomer.kind.waits_for_room = true;
  rig.Advise();
  EXPECT_EQ(newcomer.advice.hindrance, Hindrance::kNoRoom);
  EXPECT_EQ(rig.traffic->Bodies()->bodies().size(), 1U);
  EXPECT_EQ(rig.Run(3), 0);
  EXPECT_EQ(rig.cars[0].stance.speed_mps, 50);
  EXPECT_GT(newcomer.stance.speed_mps, 5);
}

TEST(Passing, AQuickerCarPassesWhereThereIsRoomAndReturnsToItsLine) {
  for (const auto& [width_m, passes, gets_by] :
       {std::tuple(12.0, true, true), {12.0, false, false}, {3.5, true, false}}) {
    TrafficRig rig(Highway(width_m));
    RigCar& slow = rig.Add({0, 0, -500}, kLook, 15);
    RigCar& quick = rig.Add({0, 0, -590}, kLook, 30);
    slow.most_mps = 15;
    quick.most_mps = 30;
    quick.kind.passes = passes;
    EXPECT_EQ(rig.Run(30), 0);
    EXPECT_EQ(quick.stance.position.z > slow.stance.position.z, gets_by) << width_m;
    EXPECT_EQ(slow.stance.speed_mps, 15);
    if (gets_by) {
      EXPECT_NEAR(quick.stance.position.x, 0, 0.01);
    }
  }
}

TEST(Passing, ACarGoesRoundAnObstacleAtSpeedOrFromAStand) {
  for (const double speed_mps : {0, 50}) {
    TrafficRig rig(Highway());
    RigCar& car = rig.Add({0, 0, speed_mps > 0 ? -400.0 : -16}, kLook, speed_mps);
    car.kind.passes = true;
    PlaceBody(rig, Rock({0.5, 0, 0}));
    double nearest_m = kInfinity;
    rig.Run(13,
            [&] { nearest_m = std::min(nearest_m, Distance(car.stance.position, {0.5, 0, 0})); });
    EXPECT_GT(car.stance.position.z, 50);
    EXPECT_GT(nearest_m, 2);
  }
}

TEST(Passing, ACarWeavesThroughObstaclesWithOneChangeOfLaneForEach) {
  TrafficRig rig(Highway());
  RigCar& car = rig.Add({0, 0, -500}, kLook, 25);
  car.kind.passes = true;
  car.most_mps = 25;
  BodyUpdate update{"game", {}, {}, kInfinity, 100};
  for (const Vec3& at : {Vec3{-2, 0, -300}, {2, 0, -220}, {-2, 0, -140}}) {
    update.bodies.push_back(
        {{BodyId{50 + update.bodies.size()}, 0, {at}, {{.radius_m = 2}}}, true});
  }
  Must(rig.traffic->Update(update));
  std::vector<Lane> lanes = {Lane::kLine};
  rig.Run(40, [&] {
    if (car.traffic_state.plan.lane != lanes.back()) lanes.push_back(car.traffic_state.plan.lane);
    for (const PlacedBody& rock : update.bodies)
      ASSERT_GT(Distance(car.stance.position, rock.body.pose.position), 3);
  });
  EXPECT_GT(car.stance.position.z, 0);
  EXPECT_LE(lanes.size(), 7U) << testing::PrintToString(lanes);
}

TEST(Convoy, TrailersRetraceTheLeadersWayWhateverBecomesOfTheSwitch) {
  const Track track = WithBranch(false);
  for (const double thrown_at_z : {-150, -15, 8}) {
    TrafficRig rig(track);
    RigCar& leader = rig.Add({0, 0, -200}, kLook, 20);
    leader.most_mps = 20;
    leader.kind = {.trailers = 4, .trailer_gap_m = 3};
    std::vector<Vec3> driven = Line({0, 0, -260}, {0, 0, -200});
    bool thrown = false;
    rig.Run(16, [&] {
      if (leader.stance.position.z > thrown_at_z && !std::exchange(thrown, true))
        rig.SetTrack(Switched(track, true));
      for (size_t i = 1; i < leader.cars.size(); ++i) {
        const Vec3& at = leader.cars[i].position;
        double miss_m = kInfinity;
        for (size_t k = 1; k < driven.size(); ++k)
          miss_m = std::min(miss_m, Distance(at, Lerp(driven[k - 1], driven[k],
                                                      ClosestShare(driven[k - 1], driven[k], at))));
        ASSERT_LT(miss_m, 0.01);
        ASSERT_NEAR(Distance(leader.cars[i - 1].position, at), 7.5, 0.01);
      }
      driven.push_back(leader.stance.position);
    });
    // Only a switch that is further off than it could stop in is followed.
    ASSERT_EQ(leader.cars.size(), 5U);
    EXPECT_EQ(leader.cars.back().position.x > 5, thrown_at_z == -150) << thrown_at_z;
  }
}

}  // namespace
}  // namespace trackd
