#include "core/traffic/rail/railway.h"

#include "tests/core/traffic/rail_rig.h"
#include "tests/core/traffic/roads.h"
#include "tests/support/checks.h"
#include "tests/support/traffic_rig.h"

namespace trackd {
namespace {

using Kind = TrainEvent::Kind;

// Interfaces of the highway.
constexpr std::uint64_t kAtMinus200 = 81;
constexpr std::uint64_t kAt200 = 161;

TEST(Railway, ATrainComesOutCarByCarHaltsAtItsStationAndGoesInCarByCar) {
  RailRig line(Marked(Highway(), {{kAtMinus200, {{kRailSpawn, "3"}, {kRailEvery, "1000"}}},
                                  {Number(kAtOrigin), {{kRailStation, "7"}}},
                                  {kAt200, {{kRailSink, "true"}}}}));
  std::vector<std::pair<int, size_t>> shown;
  double speed_mps = 0;
  line.Run(80, [&] {
    if (line.trains().empty()) return;
    const Train& train = line.trains()[0];
    if (const std::pair now(train.first_car, train.places.size());
        shown.empty() || shown.back() != now)
      shown.push_back(now);
    for (const CarPlace& car : train.places) ASSERT_LE(std::abs(car.position.z), 200 + 1e-9);
    ASSERT_LE(std::abs(train.speed_mps - std::exchange(speed_mps, train.speed_mps)), 0.5);
    if (!train.leaves_s) return;
    ASSERT_TRUE(Near(train.places[2].position, {0, 0, -18}, 1e-6));
    ASSERT_EQ(train.advice.hindrance, Hindrance::kStation);
  });
  EXPECT_EQ(shown, (std::vector<std::pair<int, size_t>>{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {2, 1}}));
  ASSERT_EQ(line.events.size(), 4U);
  for (size_t i = 0; i < 4; ++i) EXPECT_EQ(line.events[i].kind, static_cast<Kind>(i + 1));
  EXPECT_NEAR(line.events[2].time_s - line.events[1].time_s, 7, 0.15);
  EXPECT_EQ(Number(line.events[3].iface), kAt200);
  EXPECT_TRUE(line.traffic->empty());
}

TEST(Railway, ASwitchThatIsThrownAtAnyMomentNeverSplitsATrainNorRunsItIntoAnother) {
  // A train stands on the branch, just beyond the switch.
  const Track track =
      Marked(WithBranch(false), {{kAtMinus200, {{kRailSpawn, "5"}, {kRailEvery, "1000"}}},
                                 {241 + 12, {{kRailSpawn, "1"}, {kRailEvery, "1000"}}},
                                 {241 + 13, {{kRailStation, "1000"}}}});
  int took_branch = 0;
  for (int thrown_s = 1; thrown_s <= 24; ++thrown_s) {
    RailRig line(track);
    line.Run(thrown_s);
    line.SetTrack(Switched(track, true));
    const Train& train = line.trains()[0];
    line.Run(20, [&] {
      for (size_t i = 1; i < train.places.size(); ++i)
        ASSERT_NEAR(Distance(train.places[i - 1].position, train.places[i].position), 9, 0.02);
    });
    took_branch += train.places[0].position.x > 1 ? 1 : 0;
  }
  EXPECT_TRUE(took_branch > 5 && took_branch < 20) << took_branch;
}

TEST(Railway, TrainsThatRunOutOfLineAreReported) {
  RailRig stub(Marked(Highway(), {{kAt200, {{kRailSpawn, "2"}, {kRailEvery, "1"}}}}),
               {.max_trains = 2});
  stub.Run(70);
  EXPECT_EQ(stub.trains()[0].advice.hindrance, Hindrance::kDeadEnd);
  EXPECT_NEAR(stub.trains()[0].places[0].position.z, 596, 1e-6);
  EXPECT_EQ(stub.trains()[1].advice.hindrance, Hindrance::kStandstill);
}

TEST(Railway, QueuesThatReachBackOverACrossingNeverLockIt) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Attributes::Map spawn = {{kRailSpawn, "2-4"}, {kRailEvery, "10"}};
    const std::uint64_t station = 121 + 14 + random.Below(12);
    RailRig line(Marked(Crossroads(Rotate(
                            AboutAxis(kUp, seed < 4 ? 1.57 : random.Between(0.7, 2.4)), kLook)),
                        {{101, spawn},
                         {241 + 101, spawn},
                         {station, {{kRailStation, "12"}}},
                         {151, {{kRailSink, "true"}}},
                         {241 + 141, {{kRailSink, "true"}}}}),
                 {.seed = seed});
    line.Run(400);
    for (const Train& train : line.trains())
      EXPECT_NE(train.advice.hindrance, Hindrance::kStandstill) << seed;
    EXPECT_GT(std::ranges::count(line.events, Kind::kVanished, &TrainEvent::kind), 20) << seed;
  }
}

TEST(Railway, ATerminusHoldsItsTrainWhileAnotherIsComing) {
  const Attributes::Map west = {{kRailSpawn, "2"}, {kRailSink, "true"}, {kRailEvery, "20"}};
  Attributes::Map east = west;
  east[kRailReversed] = "true";
  east[kRailEvery] = "90";
  RailRig line(Marked(Highway(), {{kAtMinus200, west}, {kAt200, east}}));
  line.Run(300);
  EXPECT_GT(std::ranges::count(line.events, Kind::kVanished, &TrainEvent::kind), 8);
}

TEST(Railway, ATrainStopsForItsOwnCarsOnlyIfItIsLongerThanItsLoop) {
  for (const int cars : {20, 40}) {
    RailRig line(Marked(BankedCircle(60, 44, 0),
                        {{1, {{kRailSpawn, std::to_string(cars)}, {kRailEvery, "1000"}}}}));
    line.Run(80);
    const Train& train = line.trains()[0];
    EXPECT_EQ(train.advice.hindrance, cars == 40 ? Hindrance::kStandstill : Hindrance::kNone);
    EXPECT_FALSE(BoxesOverlap(line.scene.vehicle, train.places.front(), train.places.back()));
  }
}

Track BusyLine() {
  return Marked(WithBranch(true), {{kAtMinus200, {{kRailSpawn, "1-6"}, {kRailEvery, "5"}}},
                                   {241 + 70, {{kRailSpawn, "2-3"}, {kRailEvery, "5"}}},
                                   {140, {{kRailStation, "3"}}},
                                   {kAt200, {{kRailSink, "true"}}}});
}

TEST(Railway, TheSeedDecidesTheRunAndAStateResumesIt) {
  const auto story = [](const RailRig& line) {
    std::string text;
    for (const Train& train : line.trains())
      text += fmt::format("{} {} {} {}\n", Number(train.id), train.cars, train.showing.run_m,
                          train.speed_mps);
    return text;
  };
  RailRig whole(BusyLine(), {.seed = 5});
  RailRig other(BusyLine(), {.seed = 6});
  RailRig first(BusyLine(), {.seed = 5});
  std::set<int> lengths;
  whole.Run(400, [&] { lengths.insert(whole.trains().back().cars); });
  other.Run(400);
  first.Run(150);
  RailRig second(BusyLine(), {.seed = 5}, first.railway.state());
  second.now_s = first.now_s;
  second.Run(250);
  EXPECT_EQ(story(second), story(whole));
  EXPECT_NE(story(other), story(whole));
  EXPECT_GE(lengths.size(), 4U);
  EXPECT_TRUE(*lengths.begin() >= 1 && *lengths.rbegin() <= 6);
  EXPECT_GT(std::ranges::count(whole.events, Kind::kVanished, &TrainEvent::kind), 10);
}

TEST(Railway, TrainsRideOutEditsUnlessTheirTrackIsGone) {
  Track track = Marked(Highway(), {{kAtMinus200, {{kRailSpawn, "3"}, {kRailEvery, "1000"}}}});
  RailRig line(track);
  line.Run(10);
  const double z = line.trains()[0].places[0].position.z;
  for (std::uint64_t id = kAtMinus200 + 1; id < 110; ++id) track.Erase(InterfaceId{id});
  line.SetTrack(track);
  line.Run(1);
  EXPECT_NEAR(line.trains()[0].places[0].position.z, z + 12.5, 0.5);
  line.SetTrack(OpenTrack({{500, 0, 0}, {500, 0, 100}}));
  line.Run(1);
  EXPECT_EQ(line.events.back().kind, Kind::kRemoved);
  EXPECT_TRUE(line.traffic->empty());
}

TEST(Railway, BadRequestsAndMarksAreRefused) {
  RailRig line(Highway());
  const auto run = [&](double time_s, SpawnRequest spawn) {
    return line.railway.Run(line.scene, time_s, {&spawn, 1}, line.owner);
  };
  EXPECT_EQ(Must(run(5, {kAtOrigin, 4})).size(), 1U);
  EXPECT_TRUE(FailsWith(run(4, {kAtOrigin}), reason::kInvalidValue, "time_s"));
  EXPECT_TRUE(FailsWith(run(66, {kAtOrigin}), reason::kInvalidValue, "time_s"));
  EXPECT_TRUE(FailsWith(run(6, {kAtOrigin, 65}), reason::kInvalidValue, "cars"));
  EXPECT_TRUE(FailsWith(run(6, {InterfaceId{999}}), reason::kUnknownInterface));
  EXPECT_TRUE(FailsWith(run(6, {InterfaceId{241}}), reason::kInvalidValue, "no track leads on"));
  ASSERT_EQ(line.trains().size(), 1U);
  EXPECT_EQ(line.trains()[0].cars, 4);
  for (const auto& [key, value] : {std::pair(kRailSpawn, "0"),
                                   {kRailSpawn, "4-2"},
                                   {kRailSpawn, "1.5"},
                                   {kRailSpawn, ""},
                                   {kRailStation, "nan"},
                                   {kRailSink, "yes"},
                                   {"rail.staton", "5"}}) {
    EXPECT_TRUE(FailsWith(CheckInterface({.attributes = Attributes(Attributes::Map{{key, value}})}),
                          reason::kInvalidValue, key));
  }
}

}  // namespace
}  // namespace trackd
