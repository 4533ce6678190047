#include "server/session/sessions.h"

#include <thread>

#include "absl/synchronization/notification.h"
#include "proto/checksum.h"
#include "server/import/mesh_data.h"
#include "server/store/sqlite.h"
#include "server/store/sqlite_store.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

// A real store whose commits can be failed or held up, and whose loads are counted.
class WatchedStore final : public Store {
 public:
  explicit WatchedStore(const std::filesystem::path& folder)
      : real_(Must(OpenSqliteStore(folder))) {}

  absl::Status Append(const SessionHead& head, const Parts& commit,
                      const std::vector<MeshBlob>& meshes) override {
    RETURN_IF_ERROR(before_append());
    return real_->Append(head, commit, meshes);
  }
  absl::StatusOr<SessionHead> Load(const std::string& name,
                                   absl::FunctionRef<absl::Status(const Parts&)> replay) override {
    return real_->Load(name, [&](const Parts& parts) {
      ++records_loaded;
      return replay(parts);
    });
  }
  absl::Status Create(const SessionHead& head, const Parts& snapshot,
                      const std::vector<MeshBlob>& meshes) override {
    return real_->Create(head, snapshot, meshes);
  }
  absl::Status PutSnapshot(const SessionHead& head, const Parts& snapshot) override {
    return real_->PutSnapshot(head, snapshot);
  }
  absl::Status Delete(const std::string& name) override { return real_->Delete(name); }
  absl::StatusOr<std::vector<SessionHead>> List(const std::string& after, size_t limit) override {
    return real_->List(after, limit);
  }
  absl::StatusOr<std::uint64_t> CountSessions() override { return real_->CountSessions(); }
  absl::StatusOr<std::string> GetMesh(const std::string& hash) override {
    return real_->GetMesh(hash);
  }

  std::function<absl::Status()> before_append = absl::OkStatus;
  int records_loaded = 0;

 private:
  std::unique_ptr<Store> real_;
};

class SessionsTest : public testing::Test {
 protected:
  SessionsTest() { Must(sessions.Create("a", {SquareTrack()})); }

  absl::StatusOr<Session::Edited> SetWidth(double width_m) {
    return sessions.Edit("a", false, {UpdateInterface{InterfaceId{1}, {.width_m = width_m}}});
  }
  double Width() { return Must(sessions.Read("a"))->layout().sections()[0].interface->width_m; }

  void LeaveIdle() {
    now += absl::Minutes(11);
    sessions.UnloadIdle(absl::Minutes(10));
    store.records_loaded = 0;
  }

  ScratchFolder folder;
  WatchedStore store{folder.path()};
  Metrics metrics;
  absl::Time now = absl::UnixEpoch();
  Sessions sessions{{store, metrics, [this] { return now; }, {}}};
};

TEST_F(SessionsTest, ACommitThatIsNotDurableIsNeverSeen) {
  store.before_append = [] { return Error(reason::kStoreFull, "full"); };
  EXPECT_TRUE(FailsWith(SetWidth(3), reason::kStoreFull));
  EXPECT_EQ(Width(), 10);
  store.before_append = absl::OkStatus;
  EXPECT_EQ(Must(SetWidth(4)).view->head.revision, 1U);
  EXPECT_EQ(Width(), 4);
}

TEST_F(SessionsTest, ReadersDoNotWaitForTheDiskUnlessTheyAskForTheRevision) {
  absl::Notification writing;
  absl::Notification may_finish;
  store.before_append = [&] {
    writing.Notify();
    may_finish.WaitForNotification();
    return absl::OkStatus();
  };
  std::thread editor([&] { Must(SetWidth(3)); });
  writing.WaitForNotification();
  EXPECT_EQ(Width(), 10);
  EXPECT_TRUE(FailsWith(sessions.Read("a", 1), reason::kRevisionNotReached, "the session is at 0"));
  may_finish.Notify();
  editor.join();
  EXPECT_EQ(Must(sessions.Read("a", 1))->head.revision, 1U);
}

TEST_F(SessionsTest, AnIdleSessionLeavesMemoryUnlessItIsHeld) {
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

TEST_F(SessionsTest, SnapshotsKeepALoadShort) {
  for (int i = 1; i <= 600; ++i) {
    const std::string note = fmt::format("{:>1000}", i);
    Must(sessions.Edit("a", false,
                       {UpdateInterface{InterfaceId{2}, {.attributes = {{"note", note}}}}}));
  }
  const Workspace expected = Must(sessions.Read("a"))->workspace;
  LeaveIdle();
  EXPECT_TRUE(Must(sessions.Read("a"))->workspace == expected);
  EXPECT_GT(store.records_loaded, 0);
  EXPECT_LT(store.records_loaded, 300);
}

TEST_F(SessionsTest, AnEditorOfADeletedSessionCannotWriteToItsSuccessor) {
  const std::shared_ptr<Session> old = Must(sessions.Open("a"));
  Must(sessions.Delete("a"));
  Must(sessions.Create("a", {SquareTrack()}));
  EXPECT_TRUE(FailsWith(old->Edit({DeleteInterface{InterfaceId{1}}}), reason::kConflict));
  EXPECT_EQ(Must(sessions.Read("a"))->head.revision, 0U);
}

TEST_F(SessionsTest, AMeshImportNeverOverwritesOneThatFinishedMeanwhile) {
  Mesh mesh;
  AddGrid(mesh, "ground", {}, 1);
  const std::string bytes = EncodeMesh(mesh);
  const MeshEntry entry{.name = "m", .content_hash = Sha256::Of(bytes)};
  NewMesh imported{Must(MeshScene::Build(entry, mesh, {kDefaultLayerName})), bytes};
  Must(sessions.Edit("a", false, {PutMesh{entry}}, &imported));
  EXPECT_TRUE(FailsWith(sessions.Edit("a", false, {PutMesh{entry}}, &imported), reason::kConflict,
                        "mesh \"m\" was changed"));
}

TEST_F(SessionsTest, ConcurrentEditsEachTakeOneRevisionWhileReadersSeeWholeOnes) {
  constexpr int kEditors = 4;
  constexpr int kEditsEach = 25;
  std::vector<std::thread> threads;
  threads.reserve(kEditors);
  for (int i = 0; i < kEditors; ++i) {
    threads.emplace_back([&] {
      for (int k = 0; k < kEditsEach; ++k) {
        const std::uint64_t revision =
            Must(sessions.Edit("a", false, {CreateInterface{}, CreateInterface{}}))
                .view->head.revision;
        const std::shared_ptr<const View> view = Must(sessions.Read("a"));
        EXPECT_GE(view->head.revision, revision);
        EXPECT_EQ(view->layout().sections().size(), 4 + 2 * view->head.revision);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(Must(sessions.Read("a"))->head.revision, 1U * kEditors * kEditsEach);
}

// The dump is of a store that format version 1 wrote. It must open in every later release.
TEST(StoreFormat, VersionOneOpensWhole) {
  const ScratchFolder folder;
  Must(Must(Sqlite::Open(folder / "trackd.db"))
           ->Script(ReadFile("tests/server/session/store_v1.sql")));
  WatchedStore store(folder.path());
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
    EXPECT_EQ(track.next_ids().interface, 5U);
    EXPECT_EQ(view->layout().paths()[0].length_m, 50);
    const Attributes attributes(Attributes::Map{{"name", "apex"}});
    const Interface expected{
        InterfaceId{3}, {0, 1, 50}, {}, 8, 4, {{0, 0.25, 30, false, true, attributes}},
        true,           attributes};
    EXPECT_TRUE(Must(track.GetLink(InterfaceId{3}))->interface == expected);
    const SnapHit hit = view->world.Snap({-1, 0, 1}, {}).value();
    EXPECT_NEAR(hit.position.y, 1, 1e-6);
    EXPECT_EQ(view->workspace.settings.layer_names.at(hit.layer), "road");
  }
}

}  // namespace
}  // namespace trackd
