#include "core/road/locate/steps_around.h"
#include "core/road/queries/guide.h"
#include "tests/support/shapes.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

Vehicle VehicleOfLength(double length_m, double skill = 1) {
  Vehicle vehicle = Must(FindVehicle("gt"));
  vehicle.length_m = length_m;
  vehicle.skill = skill;
  return vehicle;
}

// Each number gives a vehicle that needs an envelope of its own.
Profile OtherProfile(int number) {
  Profile profile{Must(FindVehicle("gt"))};
  profile.vehicle.top_speed_mps += number;
  return profile;
}

// Steps of 900 km, each of which a gt's envelope cuts into about 190 pieces of 64 bytes: 12 KB.
Track HugeZigzag(int steps) {
  std::vector<Vec3> points;
  for (int i = 0; i <= steps; ++i) points.push_back({i % 2 * 9e5, 0, 20.0 * i});
  return OpenTrack(points);
}

TEST(EnvelopeBudget, TheEstimateIsNoLessThanTheEnvelopeAndLittleMore) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    Track track = seed < 10 ? AwkwardTrack(random, seed) : HugeZigzag(20);
    for (const int id : {3, 4, 9})
      Alter(track, id, [&](Interface& one) { one.WriteNode(1).max_speed_mps = id; });
    const Road road(track);
    const RouteView route_view = Must(RouteView::Along(road, {.reversed = seed % 2 == 1}));
    const Vehicle vehicle = VehicleOfLength(0.05 * std::pow(1.7, seed));
    const size_t bytes = Envelope(route_view, vehicle, 1).MemoryBytes();
    const size_t estimate = Envelope::EstimateBytes(road, vehicle, 1);
    EXPECT_GE(estimate, bytes) << seed;
    EXPECT_LE(estimate, bytes + road.steps().size() * 2 * 64) << seed;
  }
}

TEST(EnvelopeBudget, WhatIsOverItIsRefusedAndTheTrackServesOtherVehicles) {
  const Workspace workspace{HugeZigzag(25'000)};  // 300 MB for a gt.
  const Guide guide(workspace.track);
  EXPECT_TRUE(FailsWith(guide.Answer({}, {{}, {VehicleOfLength(4.5)}}), reason::kLimitExceeded,
                        "the most is 256 MB"));
  for (const char* format : {"raceline-csv", "svg"}) {
    const auto write = [&] { return ExportTrack(workspace, {.format = format}).status(); };
    EXPECT_TRUE(FailsWith(RunInterruptibly(absl::OkStatus, write), reason::kLimitExceeded))
        << format;
  }
  // A vehicle of 1 km has 95 pieces in a step: 150 MB.
  const std::array<Profile, 3> profiles = {
      {{VehicleOfLength(1000)}, {VehicleOfLength(1000)}, {VehicleOfLength(999)}}};
  Must(guide.Admit(std::span(profiles).first(2)));
  EXPECT_TRUE(FailsWith(guide.Admit(profiles), reason::kLimitExceeded, "the first 2 fit"));
  // Each band of skills adds half as much again.
  Profile skilled{VehicleOfLength(1000, 0.71)};
  skilled.more_skills.Add(0.74);
  Must(guide.Admit({&skilled, 1}));
  skilled.more_skills.Add(0.76);
  EXPECT_TRUE(FailsWith(guide.Admit({&skilled, 1}), reason::kLimitExceeded, "range of skills"));
}

TEST(EnvelopeBudget, AServersLapHasAtMostAMillionPoints) {
  const Workspace workspace{HugeZigzag(4000)};  // 256 points a step make 1,024,000.
  const auto write = [&] { return ExportTrack(workspace, {.format = "raceline-csv"}).status(); };
  EXPECT_TRUE(FailsWith(RunInterruptibly(absl::OkStatus, write), reason::kLimitExceeded, "points"));
}

TEST(EnvelopeBudget, TheCacheDropsTheOldestToStayWithinIt) {
  const Road road(HugeZigzag(4000));  // Five envelopes of 48 MB fit, and six do not.
  const RouteView route_view = Must(RouteView::Along(road, {}));
  const EnvelopeCache cache;
  std::vector<std::weak_ptr<const CachedEnvelope>> built;
  for (int i = 0; i < 6; ++i) {
    EXPECT_TRUE(built.empty() || !built[0].expired());
    built.push_back(cache.Get(route_view, OtherProfile(i)));
  }
  EXPECT_TRUE(built[0].expired());
  EXPECT_FALSE(built[1].expired());

  // With all five leased, a sixth is refused. It takes the place of the first that is given up.
  std::vector<EnvelopeLease> leases;
  for (int i = 1; i < 6; ++i) leases.push_back(*cache.Find(OtherProfile(i))->lease);
  const std::array<Profile, 1> sixth = {OtherProfile(0)};
  EXPECT_TRUE(FailsWith(cache.Admit(road, sixth), reason::kLimitExceeded, "using 5 others"));
  leases[3].reset();
  Must(cache.Admit(road, sixth));
  cache.Get(route_view, sixth[0]);
  for (int i = 1; i < 6; ++i) EXPECT_EQ(built[i].expired(), i == 4) << i;
}

TEST(EnvelopeBudget, ACommitKeepsUpAllThatAreLeasedAndOnlyTheLatestOfTheOthers) {
  constexpr int kLeased = 100;
  constexpr int kAll = 200;
  const Road road(SquareTrack());
  const EnvelopeCache earlier;
  std::vector<EnvelopeLease> leases;
  for (int i = 0; i < kAll; ++i) {
    const auto cached = earlier.Get(Must(RouteView::Along(road, {})), OtherProfile(i));
    if (i < kLeased) leases.push_back(*cached->lease);
  }
  size_t allowance_bytes = EnvelopeCache::kBuildAheadBytes;
  EnvelopeCache later;
  later.Inherit(road, earlier, nullptr, allowance_bytes);
  for (int i = 0; i < kAll; ++i) {
    const auto cached = later.Find(OtherProfile(i));
    ASSERT_EQ(cached != nullptr, i < kLeased || i >= kAll - int{EnvelopeCache::kMostInherited})
        << i;
    EXPECT_TRUE(i >= kLeased || *cached->lease == leases[i]);
  }
}

TEST(EnvelopeBudget, ACommitBuildsOnlyTheLatestThatFitItsAllowance) {
  const Road road(SquareTrack());
  const EnvelopeCache earlier;
  std::vector<Profile> profiles;
  for (int i = 0; i < 3; ++i) {
    profiles.push_back(OtherProfile(i));
    earlier.Get(Must(RouteView::Along(road, {})), profiles.back());
  }
  size_t allowance_bytes = 2 * Envelope::EstimateBytes(road, profiles[0].vehicle, 0);
  EnvelopeCache later;
  later.Inherit(road, earlier, nullptr, allowance_bytes);
  EXPECT_EQ(later.Find(profiles[0]), nullptr);
  EXPECT_NE(later.Find(profiles[1]), nullptr);
  EXPECT_NE(later.Find(profiles[2]), nullptr);

  later.Convert(road, profiles[2].vehicle, VehicleOfLength(2), allowance_bytes);
  EXPECT_EQ(later.Find({VehicleOfLength(2)}), nullptr);
}

TEST(FarCars, GetThePlacesThatEachWouldAlone) {
  Random random(4);
  const Road road(BankedCircle(500, 800, 0));
  const RouteView route_view = Must(RouteView::Along(road, {}));
  const std::array<Vec3, 3> parked = {{{0, 0, 0}, {0, 0, 1}, {5000, 0, -3000}}};
  std::vector<LocateQuery> located_cars(300);
  for (LocateQuery& located : located_cars) {
    located.point = parked[random.Below(3)];
    if (random.Chance(0.5)) located.hint = road.cells()[100 * random.Below(2)].hint;
  }
  std::vector<LocateQuery> alone = located_cars;
  Locate(route_view, located_cars);
  for (size_t i = 0; i < located_cars.size(); ++i) {
    Locate(route_view, {&alone[i], 1});
    ASSERT_EQ(located_cars[i].place.step, alone[i].place.step) << i;
    ASSERT_EQ(located_cars[i].place.share, alone[i].place.share) << i;
  }
}

TEST(FarCars, TheNarrowerSearchFindsTheSameStepAsTryingAll) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    const Road road(AwkwardTrack(random, seed));
    for (int i = 0; i < 30; ++i) {
      const Vec3 point = random.Within(std::pow(10, 2 + i % 4));
      const auto cost = [&](StepIndex step, double /*least*/ = 0) {
        return road.SurfaceDistanceM(step, point) +
               0.01 * Distance(road.MiddleAt({step, 0.5}), point);
      };
      ASSERT_EQ(road.CheapestStep(point, cost, 1.01), std::ranges::min(AllSteps(road), {}, cost));
    }
  }
}

}  // namespace
}  // namespace trackd
