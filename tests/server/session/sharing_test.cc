// Two servers' sessions on one store. Nothing follows the notices, so each lags until it must not.
#include <thread>

#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/access/tokens.h"
#include "server/import/mesh_data.h"
#include "tests/server/session/sessions_fixture.h"
#include "trackd/v1/admin_service.pb.h"

namespace trackd {
namespace {

struct Server {
  explicit Server(std::unique_ptr<Store> opened) : store(std::move(opened)) {}

  // The response is the revision, as text.
  absl::StatusOr<std::string> Commit(Write write) {
    write.respond = [](const Outcome& outcome) {
      return std::to_string(outcome.view.head.revision);
    };
    return sessions.Commit("a", false, write);
  }
  std::shared_ptr<const View> Seen() { return Must(sessions.Read("a")); }

  std::unique_ptr<Store> store;
  Metrics metrics;
  Sessions sessions{{*store, metrics, absl::UnixEpoch}};
};

class TwoServers : public testing::Test {
 protected:
  TwoServers() {
    Must(one.sessions.Create("a", {SquareTrack()}));
    two.Seen();
  }

  Backing backing{Engine::kPostgres};
  Server one{Must(backing.Open("one"))};
  Server two{Must(backing.Open("two"))};
};

TEST_F(TwoServers, AVerdictNeverRestsOnAnOldRevision) {
  Must(one.Commit({{CreateInterface{}}}));
  EXPECT_EQ(Must(two.Commit({{DeleteInterface{InterfaceId{5}}}})), "2");
  EXPECT_TRUE(FailsWith(one.Commit({.batch = {CreateInterface{}}, .expected = {1}}),
                        reason::kConflict, "the track is at 2"));
}

TEST_F(TwoServers, ARetryOnAnotherGetsTheFirstAnswerWhichIsVisibleThere) {
  const Write made{.batch = {CreateInterface{}}, .request_id = "made", .digest = "d"};
  EXPECT_EQ(Must(one.Commit(made)), "1");
  EXPECT_EQ(Must(two.Commit(made)), "1");
  EXPECT_EQ(two.Seen()->head.revision, 1U);

  const Write refused{.batch = {DeleteInterface{InterfaceId{6}}}, .request_id = "r", .digest = "d"};
  EXPECT_TRUE(FailsWith(one.Commit(refused), reason::kUnknownInterface));
  Must(one.Commit({{CreateInterface{}}}));
  EXPECT_TRUE(FailsWith(two.Commit(refused), reason::kUnknownInterface, "was refused"));
}

TEST_F(TwoServers, CatchingUpBringsMeshesEvenOnceTheCommitsAreGone) {
  const std::shared_ptr<Session> session = Must(two.sessions.Open("a"));
  for (const bool trimmed : {false, true}) {
    Mesh mesh;
    AddGrid(mesh, trimmed ? "second" : "first", {}, 1);
    const std::string bytes = EncodeMesh(mesh);
    const MeshEntry entry{.name = mesh.objects[0].name(), .content_hash = Sha256::Of(bytes)};
    const NewMesh imported{Must(MeshScene::Build(entry, mesh, {kDefaultLayerName})), bytes};
    Must(one.Commit({.batch = {PutMesh{entry}}, .new_mesh = &imported}));
    Must(one.Commit({{UpdateInterface{InterfaceId{2}, {.width_m = trimmed ? 3 : 4}}}}));
    if (trimmed) {
      Must(one.Commit({{DeleteInterface{InterfaceId{3}}}}));
      Must(Must(one.sessions.Open("a"))->TrimHistory(0));
    }
    Must(session->CatchUp());
    const std::shared_ptr<const View> view = session->Current();
    EXPECT_TRUE(view->workspace == one.Seen()->workspace);
    EXPECT_EQ(view->world.meshes().size(), trimmed ? 2U : 1U);
    EXPECT_EQ(view->layout().sections().size(), trimmed ? 3U : 4U);
    EXPECT_EQ(view->layout().sections()[1].iface->width_m, trimmed ? 3 : 4);
  }
  // The feed must not take the commit before the gap for the one before this.
  EXPECT_EQ(Must(two.Commit({{CreateInterface{}}})), "6");
  EXPECT_EQ(session->feed().Find(5), nullptr);
}

TEST_F(TwoServers, AnEditGoesToTheSessionThatNowHasTheName) {
  const std::string old_epoch = two.Seen()->head.epoch;
  Must(one.sessions.Delete("a"));
  Must(one.sessions.Create("a"));
  EXPECT_TRUE(FailsWith(two.Commit({.batch = {CreateInterface{}}, .expected_epoch = old_epoch}),
                        reason::kConflict, "replaced"));
  Must(two.Commit({{CreateInterface{}}}));
  EXPECT_EQ(two.Seen()->layout().sections().size(), 1U);
  Must(one.sessions.Delete("a"));
  EXPECT_TRUE(FailsWith(two.Commit({{CreateInterface{}}}), reason::kUnknownSession));
}

TEST_F(TwoServers, ASlowEditIsNotStarvedByQuickOnes) {
  const std::jthread quick([&](const std::stop_token& stop) {
    while (!stop.stop_requested())
      Must(one.Commit({{UpdateInterface{InterfaceId{1}, {.width_m = 3}}}}));
  });
  for (int i = 0; i < 5; ++i) {
    int tries = 0;
    Must(two.Commit({.plan = [&](const View& /*view*/) {
      ++tries;
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      return EditBatch{CreateInterface{}};
    }}));
    EXPECT_LE(tries, 2);
  }
  EXPECT_EQ(two.Seen()->layout().sections().size(), 9U);
}

TEST_F(TwoServers, TheLastAdminCannotBeRevokedFromAServerThatLags) {
  const std::unique_ptr<Tokens> here = Must(Tokens::Load(*one.store, ""));
  auto first = Parse<v1::Token>("name: 'root' role: ROLE_ADMIN");
  v1::Token second = first;
  Must(here->Create(first));
  const std::string secret = Must(here->Create(second));
  const std::unique_ptr<Tokens> there = Must(Tokens::Load(*two.store, ""));
  Must(here->Revoke(first.id()));
  EXPECT_TRUE(FailsWith(there->Revoke(second.id()), reason::kAdminNeeded));

  // Nor does a server that loses all its tokens become open to everyone.
  backing.Tamper("DELETE FROM tokens");
  Must(there->Refresh());
  EXPECT_TRUE(FailsWith(there->Identify(secret, ""), reason::kBadToken));
  EXPECT_TRUE(FailsWith(there->Identify("", ""), reason::kBadToken));
}

}  // namespace
}  // namespace trackd
