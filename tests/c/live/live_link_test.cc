// The C library's live link, against a real server.
#include "core/ship/shipped_track.h"
#include "tests/c/c_race.h"
#include "tests/c/race_track.h"
#include "tests/e2e/support/programs.h"
#include "tests/support/eventually.h"

namespace trackd {
namespace {

class LiveLink : public testing::Test {
 protected:
  LiveLink() { Trackctl({"import", "s", folder.Put("in", WriteShippedTrack(RaceWorkspace()))}); }

  void Trackctl(Words words) const {
    words.insert(words.begin(), "trackctl");
    Process process(words, {"TRACKD_SERVER=" + address});
    if (process.Wait() != 0) throw std::runtime_error(process.Errors());
  }

  trackd_code Connect(const char* session, double timeout_s = 60) {
    const trackd_connect_options options{.struct_size = sizeof(options),
                                         .frame = "godot",
                                         .server = address.c_str(),
                                         .session = session,
                                         .timeout_s = timeout_s};
    trackd_track* made = nullptr;
    const trackd_code code = trackd_track_connect(&options, &made);
    track.reset(made);
    return code;
  }

  // Runs a command that makes one commit, and waits until that is here.
  void Edit(const Words& words) const {
    const std::uint64_t before = InfoOf(track).session_revision;
    Trackctl(words);
    ASSERT_TRUE(Eventually([&] { return InfoOf(track).session_revision > before; }));
  }

  ScratchFolder folder;
  std::unique_ptr<ServerProcess> server = std::make_unique<ServerProcess>(folder / "data");
  std::string address = server->grpc();
  CTrack track{nullptr, trackd_track_free};
};

TEST_F(LiveLink, ADesignersEditChangesTheRunningGame) {
  MustC(Connect("s"));
  EXPECT_TRUE(InfoOf(track).connected);
  const CDrive drive = CreateDrive(track.get());
  CRace race(track, 1);
  race.Run(drive, 8);
  EXPECT_GT(race.speeds_mps[0], 20);
  Edit({"path", "set", "s", "1", "--speed-limit", "9"});
  race.Run(drive, 8);
  EXPECT_NEAR(race.speeds_mps[0], 9, 1);
}

TEST_F(LiveLink, FetchesTheGroundAndAnswersAsTheExportDoes) {
  MustC(Connect("s"));
  EXPECT_FALSE(GridC(track, 1)[0].on_mesh);
  Edit({"mesh", "add", "s", folder.Put("ground.obj", MakeSampleCircuit().obj)});
  Trackctl({"export", "s", folder / "out.trackd"});
  const CTrack shipped = LoadC(ReadFile(folder / "out.trackd"), "godot");
  EXPECT_TRUE(GridC(track, 1)[0].on_mesh);
  CRace live(track, 4);
  CRace loaded(shipped, 4);
  live.Run(CreateDrive(track.get()), 5);
  loaded.Run(CreateDrive(shipped.get()), 5);
  EXPECT_EQ(live.positions, loaded.positions);
}

TEST_F(LiveLink, TheGamesOwnChangesLastUntilADesignerChangesTheSame) {
  MustC(Connect("s"));
  trackd_zone flag{.struct_size = sizeof(flag),
                   .kind = TRACKD_ZONE_YELLOW_FLAG,
                   .first_interface_id = 3,
                   .last_interface_id = 6};
  MustC(trackd_track_put_zone(track.get(), &flag, &flag.id));
  MustC(trackd_track_set_weather(track.get(), 0.7));
  MustC(trackd_track_set_switch(track.get(), kPitLaneId, false, true));
  Edit({"zone", "add", "s", "--from", "10", "--to", "12", "--grip", "0.5"});
  Edit({"node", "set", "s", "4", "0", "--max-speed", "10"});
  const auto zones = ListC<trackd_zone>(trackd_track_list_zones, track.get());
  ASSERT_EQ(zones.size(), 6);
  EXPECT_EQ(zones[4].grip, 0.5);
  EXPECT_EQ(zones[5].id, flag.id);
  EXPECT_EQ(InfoOf(track).weather_grip, 0.7);
  EXPECT_TRUE(ListC<trackd_switch>(trackd_track_list_switches, track.get())[0].is_set);

  Trackctl({"export", "s", folder / "out.trackd"});
  EXPECT_EQ(InfoOf(LoadC(ReadFile(folder / "out.trackd"))).weather_grip, 1);
  Edit({"weather", "s", "0.9"});
  EXPECT_EQ(InfoOf(track).weather_grip, 0.9);
}

TEST_F(LiveLink, DrivesOnWithoutItsServerAndThenFollowsAgain) {
  MustC(Connect("s"));
  server.reset();
  ASSERT_TRUE(Eventually([&] { return !InfoOf(track).connected; }));
  CRace race(track, 1);
  race.Run(CreateDrive(track.get()), 5);
  EXPECT_GT(race.speeds_mps[0], 10);
  server = std::make_unique<ServerProcess>(folder / "data", Words{"--listen", address});
  Edit({"weather", "s", "0.9"});
  EXPECT_EQ(InfoOf(track).weather_grip, 0.9);
}

TEST_F(LiveLink, SaysWhyItCannotConnect) {
  EXPECT_EQ(Connect("other"), TRACKD_NOT_FOUND);
  EXPECT_TRUE(Has(trackd_last_error(), "other"));
  EXPECT_EQ(Connect(nullptr), TRACKD_INVALID_ARGUMENT);
  server.reset();
  EXPECT_EQ(Connect("s", 0.2), TRACKD_UNAVAILABLE) << trackd_last_error();
  EXPECT_EQ(track, nullptr);
}

}  // namespace
}  // namespace trackd
