#include <future>
#include <thread>

#include "core/traffic/avoidance/traffic.h"
#include "core/world/cast.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/import/mesh_data.h"
#include "server/session/history.h"
#include "server/store/sqlite.h"
#include "tests/server/session/sessions_fixture.h"

namespace trackd {
namespace {

TEST_ON_BOTH_ENGINES(SessionsTest);

TEST_P(SessionsTest, ACommitThatIsNotDurableIsNeverSeen) {
  store.before_append = [] { return Error(reason::kStoreFull, "full"); };
  EXPECT_TRUE(FailsWith(SetWidth(3), reason::kStoreFull));
  EXPECT_EQ(Width(), 10);
  store.before_append = absl::OkStatus;
  EXPECT_EQ(Must(SetWidth(4)), "1");
  EXPECT_EQ(Width(), 4);
}

TEST_P(SessionsTest, ReadersDoNotWaitForTheDiskUnlessTheyAskForTheRevision) {
  std::promise<void> writing;
  std::promise<void> may_finish;
  store.before_append = [&] {
    writing.set_value();
    may_finish.get_future().wait();
    return absl::OkStatus();
  };
  std::thread editor([&] { Must(SetWidth(3)); });
  writing.get_future().wait();
  EXPECT_EQ(Width(), 10);
  EXPECT_TRUE(FailsWith(sessions.Read("a", 1), reason::kRevisionNotReached, "the session is at 0"));
  may_finish.set_value();
  editor.join();
  EXPECT_EQ(Must(sessions.Read("a", 1))->head.revision, 1U);
}

TEST_P(SessionsTest, AnIdleSessionLeavesMemoryUnlessItIsHeld) {
  Must(SetWidth(3));
  std::shared_ptr<Session> held = Must(sessions.Open("a"));
  LeaveIdle();
  EXPECT_EQ(Must(sessions.Open("a")), held);
  const std::weak_ptr<Session> watched = std::exchange(held, nullptr);
  sessions.UnloadIdle(absl::Minutes(10));
  EXPECT_FALSE(watched.expired());
  LeaveIdle();
  EXPECT_TRUE(watched.expired());
  EXPECT_EQ(Width(), 3);
}

TEST_P(SessionsTest, BodiesKeepTheirSessionInMemoryUntilTheyExpire) {
  const std::weak_ptr<Session> session = Must(sessions.Open("a"));
  const Body ball{.id = BodyId{1}, .colliders = {{.radius_m = 1}}};
  Must(session.lock()->LiveTraffic()->Update(
      {"game", {{ball}}, {}, session.lock()->NowS() + 1000, 1}));
  LeaveIdle();
  ASSERT_FALSE(session.expired());
  EXPECT_NE(session.lock()->LiveTraffic()->Bodies()->Find(ball.id), nullptr);
  LeaveIdle();
  EXPECT_TRUE(session.expired());
}

TEST_P(SessionsTest, OwnersStepTheirVehiclesBesideEditsAndCasts) {
  const std::shared_ptr<Session> session = Must(sessions.Open("a"));
  std::atomic<int> hits = 0;
  const auto drive = [&](std::uint64_t id) {
    Traffic::Owner owner(session->traffic(), 10);
    const BodyKind kind;
    TrafficState traffic_state;
    TrafficVehicle traffic_vehicle(BodyId{id});
    const Vec3 position = kLook * (20.0 * static_cast<double>(id));
    for (int tick = 0; tick < 200; ++tick) {
      const std::shared_ptr<const View> view = session->Current();
      const DriverQueries driver_queries = Must(view->guide->QueriesFor({}, {*FindVehicle("gt")}));
      LocateQuery located{position};
      driver_queries.Locate({&located, 1});
      traffic_vehicle.Report(driver_queries, kind, {located, kLook}, traffic_state);
      owner.Step({}, std::array{&traffic_vehicle});
      const std::shared_ptr<const BodySet> bodies = session->LiveTraffic()->Bodies();
      const ShapeCast cast{
          .shape = ShapeCast::Sphere{1, true}, .origin = position, .aim_at_body = BodyId{id}};
      hits += static_cast<int>(Must(Cast({.bodies = bodies.get()}, cast)).size());
    }
  };
  {
    const std::array threads = {std::jthread(drive, 1), std::jthread(drive, 2),
                                std::jthread(drive, 3)};
    for (int i = 1; i <= 20; ++i) Must(SetWidth(i));
  }
  EXPECT_EQ(hits, 600);
  EXPECT_TRUE(session->traffic()->empty());
}

TEST_P(SessionsTest, SnapshotsKeepALoadShort) {
  for (int i = 1; i <= 600; ++i) {
    const std::string note = fmt::format("{:>1000}", i);
    Must(Commit({{UpdateInterface{InterfaceId{2}, {.attributes = {{"note", note}}}}}}));
  }
  const Workspace expected = Must(sessions.Read("a"))->workspace;
  LeaveIdle();
  EXPECT_TRUE(Must(sessions.Read("a"))->workspace == expected);
  EXPECT_GT(store.records_loaded, 0);
  EXPECT_LT(store.records_loaded, 300);
}

TEST_P(SessionsTest, AnEditorOfADeletedSessionCannotWriteToItsSuccessor) {
  const std::shared_ptr<Session> old = Must(sessions.Open("a"));
  Must(sessions.Delete("a"));
  Must(sessions.Create("a", {SquareTrack()}));
  EXPECT_TRUE(FailsWith(old->Commit({{DeleteInterface{InterfaceId{1}}}}), reason::kSessionMoved));
  EXPECT_EQ(Must(sessions.Read("a"))->head.revision, 0U);
}

TEST_P(SessionsTest, AMeshImportNeverOverwritesOneThatFinishedMeanwhile) {
  Mesh mesh;
  AddGrid(mesh, "ground", {}, 1);
  const std::string bytes = EncodeMesh(mesh);
  const MeshEntry entry{.name = "m", .content_hash = Sha256::Of(bytes)};
  NewMesh imported{Must(MeshScene::Build(entry, mesh, {kDefaultLayerName})), bytes};
  Must(Commit({.batch = {PutMesh{entry}}, .new_mesh = &imported}));
  EXPECT_TRUE(FailsWith(Commit({.batch = {PutMesh{entry}}, .new_mesh = &imported}),
                        reason::kConflict, "mesh \"m\" was changed"));
}

TEST_P(SessionsTest, ConcurrentEditsEachTakeOneRevisionWhileReadersSeeWholeOnes) {
  constexpr int kEditors = 4;
  constexpr int kEditsEach = 25;
  std::vector<std::thread> threads;
  threads.reserve(kEditors);
  for (int i = 0; i < kEditors; ++i) {
    threads.emplace_back([&] {
      for (int k = 0; k < kEditsEach; ++k) {
        const std::uint64_t revision =
            std::stoull(Must(Commit({{CreateInterface{}, CreateInterface{}}})));
        const std::shared_ptr<const View> view = Must(sessions.Read("a"));
        EXPECT_GE(view->head.revision, revision);
        EXPECT_EQ(view->layout().sections().size(), 4 + 2 * view->head.revision);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Must(sessions.Read("a"))->head.revision, 1U * kEditors * kEditsEach);
}

TEST_P(SessionsTest, ARetryGetsTheFirstResultBeforeAnyPreconditionIsLookedAt) {
  Write write{.batch = {CreateInterface{}},
              .author = "ann",
              .expected = {0},
              .request_id = "r",
              .digest = "d"};
  EXPECT_EQ(Must(Commit(write)), "1");
  LeaveIdle();
  EXPECT_EQ(Must(Commit(write)), "1");
  write.digest = "other";
  EXPECT_TRUE(FailsWith(Commit(write), reason::kRequestIdReused));
  write.author = "bob";
  EXPECT_TRUE(
      FailsWith(Commit(write), reason::kConflict, "expected_revision is 0, but the track is at 1"));
}

TEST_P(SessionsTest, AReceiptOutlivesItsCommitButNotItsHour) {
  const Write write{.batch = {CreateInterface{}}, .request_id = "r"};
  Must(Commit(write));
  now += Session::kReceiptLifetime;
  Must(Must(sessions.Open("a"))->TrimHistory(0));
  EXPECT_EQ(Must(Commit(write)), "1");
  now += Session::kReceiptLifetime;
  Must(Must(sessions.Open("a"))->TrimHistory(0));
  EXPECT_EQ(Must(Commit(write)), "2");
}

// The dump is of a store that format version 1 wrote. It must open in every later release.
TEST(StoreFormat, VersionOneOpensWhole) {
  const ScratchFolder folder;
  Must(Must(Sqlite::Open(folder / "trackd.db"))
           ->Script(ReadFile("tests/server/session/store_v1.sql")));
  WatchedStore store(Must(OpenSqliteStore(folder.path())));
  Metrics metrics;
  Sessions sessions({store, metrics, absl::UnixEpoch, {}});
  for (const char* name : {"original", "copy"}) {
    const std::shared_ptr<const View> view = Must(sessions.Read(name));
    const Track& track = view->workspace.track;
    EXPECT_EQ(view->head.revision, 3U);
    EXPECT_EQ(view->workspace.settings.spacing_m, 25);
    EXPECT_EQ(track.pose().position, (Vec3{0, 2, 0}));
    EXPECT_TRUE(track.paths().at(PathId{2}).path ==
                (Path{PathId{2}, "pit", false, 22, true, true, InterfaceId{1}, InterfaceId{3}}));
    EXPECT_EQ(track.next_ids().iface, 5U);
    EXPECT_EQ(view->layout().paths()[0].length_m, 50);
    const Attributes attributes(Attributes::Map{{"name", "apex"}});
    const Interface expected{
        InterfaceId{3}, {0, 1, 50}, {}, 8, 4, {{0, 0.25, 30, false, true, false, attributes}},
        true,           attributes};
    EXPECT_TRUE(Must(track.GetLink(InterfaceId{3}))->iface == expected);
    const SnapHit hit = view->world.Snap({-1, 0, 1}, {}).value();
    EXPECT_NEAR(hit.position.y, 1, 1e-6);
    EXPECT_EQ(view->workspace.settings.layer_names.at(hit.layer), "road");
  }
  const std::shared_ptr<const View> view = Must(sessions.Read("original"));
  EXPECT_EQ(Must(WorkspaceAt(store, *view, Parse<v1::Version>("checkpoint: 'laid'")))
                .workspace.track.interfaces()
                .size(),
            4U);
  EXPECT_TRUE(
      Must(WorkspaceAt(store, *view, Parse<v1::Version>("revision: 0"))).workspace.meshes.empty());
  EXPECT_EQ(Must(PlanUndo(store, view->head, "ann")).size(), 1U);
  EXPECT_TRUE(Must(store.FindReceipt(view->head, "ann", "last")).has_value());
  EXPECT_EQ(Must(store.ListTokens()).size(), 1U);
}

}  // namespace
}  // namespace trackd
