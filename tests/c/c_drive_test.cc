// A drive of the C library. That it answers as the server does is for plain/replay.c to show.
#include <atomic>
#include <filesystem>
#include <thread>

#include "core/ship/shipped_track.h"
#include "tests/c/c_race.h"
#include "tests/c/plain/bad_input.h"
#include "tests/c/race_track.h"
#include "tests/support/shapes.h"

namespace {
std::atomic<size_t> allocations = 0;
}  // namespace

// The library's `new` and the C++ runtime's come here too. A sanitizer has its own.
#if defined(__GLIBC__) && !defined(TRACKD_SANITIZED)
#define TRACKD_COUNTS_ALLOCATIONS
// NOLINTBEGIN: these are the C library's names.
extern "C" {
void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void* malloc(size_t size) { return ++allocations, __libc_malloc(size); }
void* aligned_alloc(size_t alignment, size_t size) {
  return ++allocations, __libc_memalign(alignment, size);
}
}
// NOLINTEND
#endif

namespace trackd {
namespace {

class CDriveTest : public testing::Test {
 protected:
  std::string Save(const CDrive& from) const {
    size_t size = 0;
    MustC(trackd_drive_save(from.get(), nullptr, 0, &size));
    std::string bytes(size, '\0');
    MustC(trackd_drive_save(from.get(), bytes.data(), bytes.size(), &size));
    return bytes;
  }

  std::string file = WriteShippedTrack(RaceWorkspace());
  CTrack track = LoadC(file);
  CDrive drive = CreateDrive(track.get());
};

TEST_F(CDriveTest, BadInputIsAnErrorAndLeavesTheHandlesWorking) {
  EXPECT_EQ(TryBadInput(file.data(), file.size()), 0);
}

TEST_F(CDriveTest, ASteadyTickAllocatesNothing) {
#ifndef TRACKD_COUNTS_ALLOCATIONS
  GTEST_SKIP() << "this build cannot count allocations";
#endif
  const std::array<std::uint64_t, 1> pit_lane = {kPitLaneId};
  const std::array<trackd_driver, 2> drivers = {
      {{.struct_size = sizeof(trackd_driver), .vehicle = "own", .skill = 0.8},
       {.route = {{pit_lane.data(), 1}}, .style = {.mistakes_per_lap = 1}}}};
  const std::array<std::uint32_t, 8> indexes = {0, 0, 0, 1, 0, 0, 0, 1};
  trackd_batch batch{.outputs = (TRACKD_OUTPUT_RACECRAFT << 1) - 2,
                     .drivers = {drivers.data(), drivers.size()},
                     .driver_indexes = {indexes.data(), indexes.size()},
                     .preview = {.length_m = 30}};
  for (const std::int32_t behaviour : std::array<std::int32_t, 3>{
           CRace::kNoBodies, TRACKD_BEHAVIOUR_RACING, TRACKD_BEHAVIOUR_CAREFUL}) {
    for (const std::uint32_t threads : {1, 2}) {
      drive = CreateDrive(track.get(), threads);
      CRace race(track, 8);
      race.behaviour = behaviour;
      const std::uint32_t of_bodies = TRACKD_OUTPUT_TRAFFIC | TRACKD_OUTPUT_TRAILERS;
      batch.outputs =
          behaviour == CRace::kNoBodies ? batch.outputs & ~of_bodies : batch.outputs | of_bodies;
      const size_t at_start = allocations;
      while (race.time_s < 1) race.Tick(drive, batch);
      const size_t before = allocations;
      ASSERT_GT(before, at_start);
      while (race.time_s < 50) race.Tick(drive, batch);
      EXPECT_EQ(allocations - before, 0) << "behaviour " << behaviour << ", threads " << threads;
      EXPECT_GT(race.got.progress_m[0], 800);
    }
  }
}

TEST_F(CDriveTest, StartsNoThreadUnlessAskedAndGivesTheSameBitsWithThem) {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = threads();
  CRace alone(LoadC(file), 70);
  CRace helped = alone;
  alone.Run(drive, 2);
  EXPECT_EQ(threads(), before);
  const CDrive with_threads = CreateDrive(track.get(), 3);
  helped.Run(with_threads, 2);
  EXPECT_GE(threads(), before + 2);
  EXPECT_EQ(helped.positions, alone.positions);
}

TEST_F(CDriveTest, ARestoredDriveGoesOnBitForBit) {
  CRace race(track, 8);
  race.Run(drive, 12);
  const trackd_collider ball{.struct_size = sizeof(ball), .sphere_radius_m = 1};
  const Vec3 ahead = race.positions[0] + race.forwards[0] * 40;
  const trackd_body cone{.struct_size = sizeof(cone),
                         .id = 50,
                         .pose = {{ahead.x, ahead.y, ahead.z}},
                         .colliders = {&ball, 1},
                         .obstacle = true};
  MustC(trackd_drive_update_bodies(drive.get(), &cone, 1, nullptr, 0));
  const std::string saved = Save(drive);
  const CRace then = race;
  race.Run(drive, 10);
  MustC(trackd_drive_update_bodies(drive.get(), nullptr, 0, &cone.id, 1));
  const std::string at_end = Save(drive);

  const CTrack other_track = LoadC(file);
  CDrive fresh = CreateDrive(other_track.get());
  for (const CDrive* which : {&drive, &fresh}) {
    MustC(trackd_drive_restore(which->get(), saved.data(), saved.size()));
    CRace again = then;
    again.Run(*which, 10);
    EXPECT_EQ(again.positions, race.positions);
    MustC(trackd_drive_update_bodies(which->get(), nullptr, 0, &cone.id, 1));
    EXPECT_TRUE(Save(*which) == at_end);
  }
}

TEST_F(CDriveTest, RunsARaceWithAPitStopAndListsItsStandings) {
  CRace race(track, 3);
  race.Run(drive, 15);
  const trackd_pit_call call{sizeof(call), 1, kPitBoxId, TRACKD_SOME(2)};
  race.Tick(drive, {.pit_calls = {&call, 1}});
  EXPECT_EQ(race.got.pit_states[0], TRACKD_PIT_STATE_CALLED);
  race.Run(drive, 85);

  const auto standings = ListC<trackd_standing>(trackd_drive_list_standings, drive.get());
  ASSERT_EQ(standings.size(), 3);
  EXPECT_EQ(standings[0].place, 1);
  EXPECT_EQ(standings[0].progress_m, std::ranges::max(race.got.progress_m));
  EXPECT_EQ(standings[2].car_id, 1);
  EXPECT_EQ(standings[2].pit_stops, 1);
  EXPECT_GT(standings[2].gap_s, 2);

  std::array<trackd_sector_time, 4> sectors{};
  size_t count = 0;
  MustC(trackd_drive_list_sector_times(drive.get(), standings[0].car_id, sectors.data(),
                                       sectors.size(), &count));
  ASSERT_EQ(count, 3);
  EXPECT_NEAR(sectors[0].best_s + sectors[1].best_s + sectors[2].best_s, standings[0].best_lap_s,
              2);

  MustC(trackd_drive_forget(drive.get(), race.ids.data(), 2));
  EXPECT_EQ(ListC<trackd_standing>(trackd_drive_list_standings, drive.get()).size(), 1);
}

TEST_F(CDriveTest, ACarStopsForAnObstacleAndForAHold) {
  CRace race(track, 1);
  race.behaviour = TRACKD_BEHAVIOUR_CAREFUL;
  const trackd_place place{.station_m = 100};
  trackd_spot spot{sizeof(spot)};
  MustC(trackd_track_poses(track.get(), nullptr, &place, &spot, 1));
  const trackd_collider wall{.struct_size = sizeof(wall), .box_size_m = {30, 3, 1}};
  const trackd_body body{sizeof(body), 9, 0, spot.pose, {&wall, 1}, true};
  MustC(trackd_drive_update_bodies(drive.get(), &body, 1, nullptr, 0));
  race.Run(drive, 20);
  EXPECT_NEAR(race.got.progress_m[0], 90, 8);
  EXPECT_EQ(race.got.hindrances[0], TRACKD_HINDRANCE_YIELDING);

  MustC(trackd_drive_update_bodies(drive.get(), nullptr, 0, &body.id, 1));
  race.Run(drive, 4);
  EXPECT_GT(race.speeds_mps[0], 10);
  MustC(trackd_drive_hold(drive.get(), race.ids.data(), 1, true));
  race.Run(drive, 6);
  EXPECT_LT(race.speeds_mps[0], 0.1);
  EXPECT_EQ(race.got.hindrances[0], TRACKD_HINDRANCE_HELD);
}

TEST_F(CDriveTest, TicksGoOnWhileAnotherThreadChangesTheTrack) {
  std::jthread weather([&] {
    for (int i = 0; i < 100; ++i)
      EXPECT_EQ(trackd_track_set_weather(track.get(), 1 - (i % 2 * 0.1)), TRACKD_OK);
  });
  CRace race(track, 4);
  race.Run(drive, 20);
  EXPECT_GT(std::ranges::min(race.got.progress_m), 200);
}

TEST_F(CDriveTest, TakesTheStructsOfANewerHeaderUnlessANewFieldIsSet) {
  struct NewerDriver {
    trackd_driver known;
    double added;
  };
  std::array<NewerDriver, 2> drivers = {{{{sizeof(NewerDriver)}}, {{.vehicle = "kart"}}}};
  const std::array<std::uint32_t, 2> indexes = {0, 1};
  struct NewerVehicle {
    trackd_vehicle known;
    double added = 5;
  };
  std::array<NewerVehicle, 2> learned = {{{{sizeof(NewerVehicle)}}}};
  const trackd_batch batch{.drivers = {&drivers[0].known, 2},
                           .driver_indexes = {indexes.data(), indexes.size()}};
  CRace race(track, 2);
  race.Tick(drive, batch, {.learned = {&learned[0].known, 2}});
  EXPECT_STREQ(learned[0].known.name, "gt");
  EXPECT_STREQ(learned[1].known.name, "kart");
  EXPECT_EQ(learned[1].known.length_m, Must(FindVehicle("kart")).length_m);
  EXPECT_EQ(learned[1].added, 0);

  drivers[1].added = 1;
  EXPECT_THROW(race.Tick(drive, batch), std::runtime_error);
  EXPECT_STREQ(trackd_last_reason(), "NEWER_STRUCT");
}

TEST(CFrames, ACarLapsInEachEngineAndTurnsLeftInALeftTurn) {
  struct Engine {
    const char* name;
    Vec3 up;
    double left;  // The sign of a turn to the left.
    double units_per_m;
  };
  constexpr Vec3 kZ{0, 0, 1};
  const std::string file = WriteShippedTrack({BankedCircle(60, 50, 0)});
  for (const Engine& engine :
       {Engine{"unity", kUp, -1, 1}, Engine{"godot", kUp, 1, 1}, Engine{"gltf", kUp, 1, 1},
        Engine{"unreal", kZ, -1, 100}, Engine{"ros", kZ, 1, 1}, Engine{"blender", kZ, 1, 1}}) {
    SCOPED_TRACE(engine.name);
    const CTrack track = LoadC(file, engine.name);
    const CDrive drive = CreateDrive(track.get());
    EXPECT_TRUE(Near(VecOf(GridC(track, 1)[0].up), engine.up));
    CRace race(track, 1, engine.up);
    race.Run(drive, 35);
    // A lap at the limit takes 2 pi sqrt(50 m / 12 m/s^2) = 12.8 s.
    EXPECT_NEAR(race.got.best_lap_s[0], 13.3, 0.8);
    EXPECT_NEAR(Length(race.positions[0]) / engine.units_per_m, 50, 2);
    EXPECT_EQ(race.got.turns[0], TRACKD_TURN_LEFT);
    const trackd_line_options* const usual = nullptr;
    const auto line = ListC<trackd_line_point>(trackd_track_list_line, track.get(), usual);
    EXPECT_NEAR(line[5].curvature_per_m, engine.left / 50, 1e-3);
    EXPECT_NEAR(race.got.wheel_rad[0], engine.left * 2.7 / 50, 0.04);
  }
}

}  // namespace
}  // namespace trackd
