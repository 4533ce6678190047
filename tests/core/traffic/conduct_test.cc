// Careful cars under orders, beside silent streams and players, and what racers are told.
#include "tests/core/traffic/roads.h"
#include "tests/support/checks.h"
#include "tests/support/traffic_rig.h"

namespace trackd {
namespace {

const TrafficBody* Listed(const TrafficRig& rig, BodyId id) {
  const TrafficBody* found = nullptr;
  rig.traffic->List(kNoBody, [&](const TrafficBody& body) {
    if (body.body.id == id) found = &body;
    return true;
  });
  return found;
}

TEST(Silence, ASilentStreamsCarStandsThenGoesAndComesBackAsItWas) {
  TrafficRig rig(Highway(4), 2);
  RigCar& lost = rig.Add({0, 0, -440}, kLook, 40, 1);
  const RigCar& follower = rig.Add({0, 0, -520}, kLook, 40);
  rig.Advise();
  lost.is_silent = true;
  rig.traffic->Expire(0.9);
  rig.Advise();
  EXPECT_FALSE(Listed(rig, lost.id)->silent);
  EXPECT_GT(follower.advice.speed_mps, 50);

  // It has 72.5 m to stop in, less 8 m to react, at 0.95 * 12 m/s^2 and some drag.
  rig.traffic->Expire(1.1);
  rig.Advise();
  EXPECT_TRUE(Listed(rig, lost.id)->silent);
  EXPECT_EQ(Listed(rig, lost.id)->WorldVelocityMps(), Vec3{});
  EXPECT_FALSE(Listed(rig, follower.id)->silent);
  EXPECT_NEAR(follower.advice.speed_mps, 39.5, 1.5);
  EXPECT_EQ(follower.advice.yields_to, lost.id);
  const BodyUpdate clash{"game", {{{lost.id, 0, {}, {{.radius_m = 1}}}}}, {}, 99, 9};
  EXPECT_TRUE(
      FailsWith(rig.traffic->Update(clash), reason::kBodyTaken,
                "body 1 has another owner (it is a car of another stream, which has been silent"));

  rig.traffic->Expire(10.5);
  rig.Advise();
  EXPECT_EQ(Listed(rig, lost.id), nullptr);
  EXPECT_EQ(follower.advice.yields_to, kNoBody);

  lost.is_silent = false;
  rig.Advise();
  EXPECT_FALSE(Listed(rig, lost.id)->silent);
  EXPECT_EQ(Listed(rig, lost.id)->seniority, 1U);
}

TEST(Silence, ACarThatItsStreamLeavesOutStandsButStays) {
  TrafficRig rig(Highway());
  RigCar& left_out = rig.Add({}, kLook, 40);
  rig.Add({0, 0, -500}, kLook);
  rig.Advise();
  left_out.is_silent = true;
  for (int now_s = 1; now_s < 30; ++now_s) {
    rig.traffic->Expire(now_s);
    rig.Advise();
  }
  EXPECT_TRUE(Listed(rig, left_out.id)->silent);
}

TEST(Avoidance, ACarThatFindsNoRoomIsToldWhichBodyIsInItsWay) {
  TrafficRig rig(Highway());
  rig.Add({0, 0, 50}, kLook);
  const RigCar& there = rig.Add({}, kLook);
  RigCar& newcomer = rig.Add({0, 0, 1}, kLook);
  newcomer.kind.waits_for_room = true;
  rig.Advise();
  EXPECT_EQ(newcomer.advice.hindrance, Hindrance::kNoRoom);
  EXPECT_EQ(newcomer.advice.yields_to, there.id);
}

TEST(Avoidance, AQueueLeavesACrossingClearThoughNobodyIsComing) {
  for (const Behaviour behaviour : {Behaviour::kCareful, Behaviour::kRacing}) {
    TrafficRig rig(Crossroads(kRight));
    rig.Add({0, 0, 10}, kLook).most_mps = 0;
    RigCar& car = rig.Add({0, 0, -150}, kLook, 20);
    car.kind.behaviour = behaviour;
    EXPECT_EQ(rig.Run(15), 0);
    // The other road is 10 m wide, and the car's front is 2.25 m ahead of its position.
    EXPECT_LT(car.stance.position.z, -7.25);
    EXPECT_GT(car.stance.position.z, -15);
  }
}

TEST(Avoidance, TwoThatArePutDownWedgedAtAMergeStillGetAway) {
  const Vec3 slanted = Rotate(AboutAxis(kUp, 1), kLook);
  TrafficRig rig(Crossroads(slanted));
  rig.Add({0, 0, -4}, kLook);
  rig.Add(slanted * -4.3, slanted);
  EXPECT_EQ(rig.Run(10), 0);
  for (const RigCar& car : rig.cars) EXPECT_GT(Length(car.stance.position), 30);
}

TEST(Avoidance, ACarLeavesAPlayerMoreRoomAndGivesWayToItAtACrossing) {
  const auto gap_behind = [](Behaviour behaviour) {
    TrafficRig rig(Highway(4));
    RigCar& leader = rig.Add({0, 0, -500}, kLook, 30);
    leader.kind.behaviour = behaviour;
    leader.most_mps = 30;
    rig.Add({0, 0, -590}, kLook, 30);
    rig.Run(25);
    return Distance(rig.cars[0].stance.position, rig.cars[1].stance.position);
  };
  // It counts on half of the 37.5 m that it would itself need to stop in.
  EXPECT_NEAR(gap_behind(Behaviour::kPlayer) - gap_behind(Behaviour::kCareful), 18, 2);

  TrafficRig rig(Crossroads(kRight));
  const RigCar& older = rig.Add({0, 0, -150}, kLook, 20);
  rig.Add({-150, 0, 0}, kRight, 20).kind.behaviour = Behaviour::kPlayer;
  for (RigCar& car : rig.cars) car.most_mps = 20;
  EXPECT_EQ(rig.Run(12), 0);
  EXPECT_LT(older.stance.position.z, rig.cars[1].stance.position.x - 5);
}

TEST(Passing, TheSlowerCarKeepsALineThatIsOutOfTheWay) {
  TrafficRig rig(Highway());
  RigCar& slow = rig.Add({0, 0, -500}, kLook, 30);
  RigCar& quick = rig.Add({0, 0, -590}, kLook, 40);
  slow.profile.vehicle.top_speed_mps = 30;
  quick.profile.vehicle.top_speed_mps = 40;
  slow.kind.passes = quick.kind.passes = true;
  EXPECT_EQ(rig.Run(24, [&] { ASSERT_TRUE(slow.traffic_state.plan.OnLine()); }), 0);
  EXPECT_GT(quick.stance.position.z, slow.stance.position.z + 20);
}

TEST(Passing, NobodyOvertakesAMovingCarWhereThatIsForbidden) {
  TrafficRig rig(Highway());
  RigCar& slow = rig.Add({3.6, 0, -500}, kLook, 30);
  RigCar& quick = rig.Add({-3.6, 0, -590}, kLook, 40);
  slow.profile.vehicle.top_speed_mps = 30;
  quick.kind.passes = true;
  quick.orders.may_overtake = false;
  EXPECT_EQ(rig.Run(24, [&] { ASSERT_LT(quick.stance.position.z, slow.stance.position.z); }), 0);
  EXPECT_EQ(quick.advice.yields_to, slow.id);
}

TEST(Passing, OfTwoThatWantOneLaneOnlyOneSetsOutForIt) {
  TrafficRig rig(Highway());
  rig.Add({3.6, 0, -500}, kLook, 20);
  rig.Add({-3.6, 0, -500}, kLook, 20);
  rig.Advise();
  EXPECT_NE(rig.cars[0].traffic_state.plan.changes(), rig.cars[1].traffic_state.plan.changes());
  EXPECT_EQ(rig.Run(15), 0);
}

TEST(Passing, AChangeOfLaneKeepsWithinTheSteeringLock) {
  TrafficRig rig(Highway());
  RigCar& car = rig.Add({4, 0, -500}, kLook);
  car.profile.vehicle.max_steer_rad = 0.05;
  rig.Advise();
  // A change that is d across and L long bends by 6 d / L^2, and the lock allows tan(0.05) / 2.7.
  ASSERT_TRUE(car.traffic_state.plan.changes());
  EXPECT_LT(6 * 4 / std::pow(car.traffic_state.plan.change_m, 2), std::tan(0.05) / 2.7);
}

TEST(Orders, ACarPullsOverBetweenTwoThatAreParkedAndPullsOutAgain) {
  for (const bool passes : {false, true}) {
    TrafficRig rig(Highway());
    for (const double z : {-22, 14}) rig.Add({4.2, 0, z}, kLook).orders.halt_m = 0;
    RigCar& car = rig.Add({0, 0, -300}, kLook, 20);
    car.most_mps = 20;
    car.kind.passes = passes;
    car.orders.halt_t = 0.85;
    EXPECT_EQ(
        rig.Run(
            25,
            [&] { car.orders.halt_m = car.stance.position.z < -0.2 ? -car.stance.position.z : 0; }),
        0);
    EXPECT_TRUE(Near(car.stance.position, {4.2, 0, 0}, 0.4));
    EXPECT_EQ(car.advice.hindrance, Hindrance::kHeld);
    car.orders = {};
    EXPECT_EQ(rig.Run(10), 0);
    EXPECT_GT(car.stance.position.z, 50);
    EXPECT_NEAR(car.stance.position.x, 0, 0.1);
  }
}

TEST(Rivals, AreAllThatIsOnOrBesideTheRouteThroughAForkFromAnyOwner) {
  const Track track = WithBranch(false);
  const auto on_branch = [&](std::uint64_t index) {
    return track.interfaces().Find(InterfaceId{241 + index})->iface;
  };
  TrafficRig rig(track, 2);
  RigCar& racer = rig.Add({0, 0, -40}, kLook, 40);
  racer.kind.behaviour = Behaviour::kRacing;
  racer.profile.route.branches = {PathId{2}};
  rig.Add({-2, 0, -140}, kLook, 40, 1).kind.behaviour = Behaviour::kPlayer;
  rig.Add({3, 0, -20}, kLook, 10);
  rig.Add(on_branch(24).position, on_branch(24).look(), 10, 1);
  rig.Add({0, 0, 130}, kLook, 10);   // On the arm that it does not take.
  rig.Add({0, 0, -400}, kLook, 40);  // Ten seconds behind.
  const Body cone{BodyId{50}, 0, {on_branch(14).position}, {{.radius_m = 0.5}}};
  Must(rig.traffic->Update({"game", {{cone, true}}, {}, kInfinity, 100}));
  rig.Advise();
  rig.Advise();
  std::vector<std::uint64_t> ids;
  ids.reserve(racer.rivals.size());
  for (const Rival& rival : racer.rivals) ids.push_back(Number(rival.id));
  ASSERT_EQ(ids, (std::vector<std::uint64_t>{1, 2, 3, 50, 4}));
  EXPECT_NEAR(racer.rivals[1].ahead_m, -100, 1e-6);
  EXPECT_NEAR(racer.rivals[2].lateral_m, 3, 1e-6);
  EXPECT_EQ(racer.rivals[3].behaviour, Behaviour::kPlayer);
  EXPECT_NEAR(racer.rivals[3].width_m, 1, 1e-6);
  // The branch is a little longer than the 120 m that it has come along the highway.
  EXPECT_NEAR(racer.rivals[4].ahead_m, 40 + 124.3, 0.5);
  EXPECT_EQ(racer.advice.clear_speed_mps, kInfinity);
}

TEST(Rivals, RacersAreToldToGiveWayAtACrossing) {
  TrafficRig rig(Crossroads(kRight));
  rig.Add({0, 0, -150}, kLook, 20);
  rig.Add({-150, 0, 0}, kRight, 20);
  for (RigCar& car : rig.cars) {
    car.most_mps = 20;
    car.kind.behaviour = Behaviour::kRacing;
  }
  EXPECT_EQ(rig.Run(14), 0);
  EXPECT_EQ(rig.cars[0].stance.speed_mps, 20);
  EXPECT_GT(rig.cars[1].stance.position.x, 30);
}

}  // namespace
}  // namespace trackd
