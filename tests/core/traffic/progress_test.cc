// One-way traffic never locks up, and careful cars never touch. Both are judged by FieldRig, from
// the cars' own boxes and the ground that they cover.
#include "core/base/thread_pool.h"
#include "tests/core/traffic/fields.h"

namespace trackd {
namespace {

bool RunsLongFields() { return std::getenv("TRACKD_TEST_LONG") != nullptr; }

TEST(OneWayTraffic, GetsOnAfterJamsOnTracksThatForkMergeNarrowAndCrossThemselves) {
  for (std::uint64_t seed = 0; seed < (RunsLongFields() ? 120 : 4); ++seed) {
    const Track track = TangledTrack(seed);
    FieldRig rig(track, TangledField(track, seed));
    MakeJams(rig, seed);
    EXPECT_TRUE(AllGetOn(rig, 150)) << rig.Describe();
    EXPECT_TRUE(rig.contacts.empty()) << rig.Describe();
  }
}

TEST(OneWayTraffic, GetsOnWithRacersAmongTheCarefulCars) {
  for (std::uint64_t seed = 1; seed < (RunsLongFields() ? 25 : 2); ++seed) {
    const Track track = TangledTrack(seed);
    FieldOptions options = TangledField(track, seed);
    options.has_tyres = true;
    options.convoy_every = 0;
    options.racer_every = 3;
    FieldRig rig(track, options);
    MakeJams(rig, seed);
    EXPECT_TRUE(AllGetOn(rig, 150)) << rig.Describe();
  }
}

TEST(OneWayTraffic, RacesOfTwentyToFortyCarefulCarsOnRealCircuitsFinishWithoutContact) {
  SKIP_WITHOUT_REAL_DATA();
  for (std::uint64_t seed = 0; seed < (RunsLongFields() ? 200 : 3); ++seed) {
    const RealRace race = RealRaceOf(seed);
    FieldRig rig(race.track, race.options);
    EXPECT_TRUE(rig.Race(1)) << race.name << ", " << rig.Describe();
    EXPECT_TRUE(rig.contacts.empty()) << race.name << ", " << rig.Describe();
  }
}

// Reloading drops every kept sample of the road, and puts the bodies in other slots and cells.
TEST(OneWayTraffic, HasTheSameBitsOnThreeThreadsAndAfterEveryReload) {
  ThreadPool pool(3);
  for (const std::uint64_t seed : {2, 3}) {
    const Track track = TangledTrack(seed);
    FieldOptions options = TangledField(track, seed);
    options.cars = 40;
    FieldRig plain(track, options);
    FieldRig other(track, options);
    other.workers = &pool;
    std::set<std::int32_t> lanes;
    for (int tick = 0; tick < 1200; ++tick) {
      if (tick % 7 == 6) other.Reload();
      plain.Tick();
      other.Tick();
      ASSERT_TRUE(
          std::ranges::equal(plain.answers().traffic_speed_mps, other.answers().traffic_speed_mps))
          << tick;
      ASSERT_TRUE(std::ranges::equal(plain.answers().yields_to_ids, other.answers().yields_to_ids))
          << tick;
      ASSERT_TRUE(std::ranges::equal(plain.positions(), other.positions())) << tick;
      lanes.insert(plain.answers().lanes.begin(), plain.answers().lanes.end());
    }
    EXPECT_GE(lanes.size(), 2U);
  }
}

}  // namespace
}  // namespace trackd
