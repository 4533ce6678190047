// Who owns which body, and for how long.
#include "tests/core/traffic/roads.h"
#include "tests/support/checks.h"
#include "tests/support/traffic_rig.h"

namespace trackd {
namespace {

PlacedBody Ball(std::uint64_t id, double x = 0) {
  return {{BodyId{id}, 0, {{x, 0, 0}}, {{.radius_m = 1}}}};
}

TEST(Bodies, RandomUpdatesAndExpiriesAgreeWithAPlainMap) {
  Random random(1);
  Traffic traffic;
  std::map<BodyId, std::pair<std::string, double>> expected;  // Each one's owner and x.
  std::map<std::string, double> expires_s;
  int refusals = 0;
  for (int now_s = 0; now_s < 2000; ++now_s) {
    traffic.Expire(now_s);
    std::erase_if(expected,
                  [&](const auto& entry) { return expires_s[entry.second.first] <= now_s; });
    BodyUpdate update{std::to_string(random.Below(4)),
                      {},
                      {BodyId{1 + random.Below(30)}},
                      now_s + random.Between(1, 12),
                      8};
    auto after = expected;
    if (after.contains(update.removed[0]) && after[update.removed[0]].first == update.owner)
      after.erase(update.removed[0]);
    bool taken = false;
    for (std::uint64_t id = 1 + random.Below(30); id <= 30; id += 1 + random.Below(30)) {
      update.bodies.push_back(Ball(id, now_s));
      taken = taken || (after.contains(BodyId{id}) && after[BodyId{id}].first != update.owner);
      after[BodyId{id}] = {update.owner, now_s};
    }
    const absl::StatusOr<size_t> count = traffic.Update(update);
    if (taken || after.size() > 8) {
      ASSERT_TRUE(FailsWith(count, taken ? reason::kBodyTaken : reason::kLimitExceeded));
      ++refusals;
    } else {
      expected = after;
      expires_s[update.owner] = update.expires_s;
      ASSERT_EQ(Must(count), std::ranges::count(after, update.owner, [](const auto& entry) {
                  return entry.second.first;
                }));
    }
    const std::shared_ptr<const BodySet> bodies = traffic.Bodies();
    ASSERT_EQ(bodies->bodies().size(), expected.size());
    for (const Body& body : bodies->bodies())
      ASSERT_EQ(body.pose.position.x, expected.at(body.id).second);
  }
  EXPECT_TRUE(refusals > 100 && refusals < 1500) << refusals;
}

TEST(Bodies, ABadOneFailsTheWholeUpdateAndIsNamed) {
  Traffic traffic;
  const auto fails = [&](const std::function<void(PlacedBody&)>& spoil, std::string_view words) {
    BodyUpdate update{"game", {Ball(1), Ball(2)}, {}, 1, 10};
    spoil(update.bodies[1]);
    EXPECT_TRUE(FailsWith(traffic.Update(update), reason::kInvalidValue, words));
    EXPECT_TRUE(traffic.empty());
  };
  fails([](PlacedBody& b) { b.body.id = kNoBody; }, "bodies[1]: id is 0");
  fails([](PlacedBody& b) { b.body.id = BodyId{1}; }, "earlier body");
  fails([](PlacedBody& b) { b.body.layer = 32; }, "layer");
  fails([](PlacedBody& b) { b.body.colliders.clear(); }, "colliders is empty");
  fails([](PlacedBody& b) { b.body.colliders[0].radius_m = 1e19; }, "collider 0: radius_m");
  fails([](PlacedBody& b) { b.body.colliders[0].shape = Collider::Shape::kBox; }, "size_m.x");
  fails([](PlacedBody& b) { b.body.pose.position.y = std::nan(""); }, "position");
  fails([](PlacedBody& b) { b.body.pose.rotation.w = 0; }, "rotation");
  fails([](PlacedBody& b) { b.velocity_mps.x = kInfinity; }, "velocity_mps");
}

TEST(Bodies, AVehicleGoesWithItsOwnerUnlessAnotherHasResumedIt) {
  const Guide guide(Highway());
  const DriverQueries driver_queries = Must(guide.QueriesFor({}, {*FindVehicle("gt")}));
  const auto traffic = std::make_shared<Traffic>();
  const BodyKind kind;
  const auto step = [&](Traffic::Owner& owner, std::uint64_t id, TrafficState& traffic_state,
                        bool resumes) {
    LocateQuery located{kLook * (20.0 * static_cast<double>(id))};
    driver_queries.Locate({&located, 1});
    TrafficVehicle traffic_vehicle(BodyId{id});
    traffic_vehicle.Report(driver_queries, kind, {located, kLook}, traffic_state);
    traffic_vehicle.resumes = resumes;
    owner.Step({}, std::array{&traffic_vehicle});
    return traffic_vehicle.status;
  };
  std::array<TrafficState, 3> traffic_states;
  Traffic::Owner second(traffic, 2);
  {
    Traffic::Owner first(traffic, 2);
    Must(step(first, 1, traffic_states[0], false));
    Must(step(first, 2, traffic_states[1], false));
    EXPECT_TRUE(FailsWith(step(second, 3, traffic_states[2], false), reason::kLimitExceeded));
    EXPECT_TRUE(FailsWith(step(second, 2, traffic_states[2], false), reason::kBodyTaken));
    Must(step(second, 2, traffic_states[1], true));
    EXPECT_TRUE(FailsWith(step(first, 2, traffic_states[2], false), reason::kBodyTaken));
  }
  ASSERT_EQ(traffic->Bodies()->bodies().size(), 1U);
  Must(step(second, 3, traffic_states[2], false));
  EXPECT_EQ(std::pair(traffic_states[1].seniority, traffic_states[2].seniority),
            (std::pair<std::uint64_t, std::uint64_t>(2, 3)));
  EXPECT_TRUE(FailsWith(traffic->Hold(std::array{BodyId{1}}, true), reason::kUnknownBody));
}

TEST(Bodies, AHeapOfVehiclesIsToldToStand) {
  TrafficRig rig(Highway());
  for (int i = 0; i < 600; ++i) rig.Add({0, 0, i * 0.01}, kLook, 10);
  rig.Advise();
  for (const RigCar& car : rig.cars) ASSERT_EQ(car.advice.speed_mps, 0);
}

}  // namespace
}  // namespace trackd
