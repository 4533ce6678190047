#include "server/session/history.h"

#include <thread>

#include "proto/codec/change_codec.h"
#include "proto/codec/reasons.h"
#include "tests/server/session/follow.h"
#include "tests/server/session/sessions_fixture.h"

namespace trackd {
namespace {

class History : public SessionsTest {
 protected:
  absl::StatusOr<std::string> TakeBack(v1::Commit::Kind kind, const std::string& author = "ann") {
    const auto plan = kind == v1::Commit::KIND_UNDO ? PlanUndo : PlanRedo;
    return Commit({.plan = [&](const View& view) { return plan(store, view.head, author); },
                   .author = author,
                   .kind = kind});
  }
  double WidthAfterUndo() { return Must(TakeBack(v1::Commit::KIND_UNDO)), Width(); }
  double WidthAfterRedo() { return Must(TakeBack(v1::Commit::KIND_REDO)), Width(); }

  struct Watched {
    Workspace workspace;
    std::uint64_t revision = 0;
    int snapshots = 0;
  };

  // Follows from `watched` until it has caught up with at least revision `until`.
  static void Watch(Session& session, const std::string& epoch, std::uint64_t until,
                    Watched& watched) {
    v1::WatchRequest request;
    request.set_epoch(epoch);
    request.set_after_revision(watched.revision);
    bool caught_up = false;
    const auto take = [&](const v1::WatchResponse& message) {
      caught_up = caught_up || message.has_presences();
      if (message.has_presences()) return absl::OkStatus();
      EXPECT_TRUE(message.has_snapshot() || message.revision() == watched.revision + 1);
      if (message.has_snapshot()) watched = {.snapshots = watched.snapshots + 1};
      Change change;
      DecodePart(message.has_snapshot() ? message.snapshot() : message.change(), change);
      watched.workspace.Apply(change);
      watched.revision = message.revision();
      return absl::OkStatus();
    };
    const auto send = [&](const v1::WatchResponse& message) {
      RETURN_IF_ERROR(take(message));
      return caught_up && watched.revision >= until ? absl::CancelledError() : absl::OkStatus();
    };
    EXPECT_TRUE(absl::IsCancelled(Follow(session, request, send, absl::OkStatus)));
  }
};

TEST_ON_BOTH_ENGINES(History);

TEST_P(History, UndoAndRedoWalkAnEditorsOwnStepsAndOutlastARestart) {
  Must(SetWidth(1));
  for (const double width_m : {2, 3, 4}) Must(SetWidth(width_m, "ann", "drag"));
  Must(SetWidth(5));
  EXPECT_TRUE(FailsWith(TakeBack(v1::Commit::KIND_UNDO, "bob"), reason::kNothingToUndo));
  EXPECT_TRUE(FailsWith(TakeBack(v1::Commit::KIND_REDO), reason::kNothingToRedo));
  EXPECT_EQ(WidthAfterUndo(), 4);
  EXPECT_EQ(WidthAfterUndo(), 1);
  LeaveIdle();
  EXPECT_EQ(WidthAfterRedo(), 4);
  EXPECT_EQ(WidthAfterUndo(), 1);
  EXPECT_EQ(WidthAfterUndo(), 10);
  EXPECT_TRUE(FailsWith(TakeBack(v1::Commit::KIND_UNDO), reason::kNothingToUndo));
  EXPECT_EQ(WidthAfterRedo(), 1);
  EXPECT_EQ(WidthAfterRedo(), 4);
  Must(SetWidth(6, "ann", "drag"));
  EXPECT_TRUE(FailsWith(TakeBack(v1::Commit::KIND_REDO), reason::kNothingToRedo));
  EXPECT_EQ(WidthAfterUndo(), 4);
}

TEST_P(History, EveryKeptRevisionReadsAsItWas) {
  std::vector<Workspace> states = {Must(sessions.Read("a"))->workspace};
  for (const Edit& edit : EditBatch{CreateInterface{}, DeleteInterface{InterfaceId{2}},
                                    UpdateSettings{.spacing_m = 2}, ReplaceTrack{SquareTrack()}}) {
    Must(Commit({{edit}}));
    states.push_back(Must(sessions.Read("a"))->workspace);
  }
  const auto at = [&](size_t revision) {
    return WorkspaceAt(store, *Must(sessions.Read("a")),
                       Parse<v1::Version>(fmt::format("revision: {}", revision)));
  };
  for (size_t revision = 0; revision < states.size(); ++revision)
    EXPECT_TRUE(Must(at(revision)).workspace == states[revision]) << revision;
  EXPECT_TRUE(FailsWith(at(5), reason::kRevisionNotKept, "yet to come"));
  Must(Must(sessions.Open("a"))->TrimHistory(2));
  EXPECT_TRUE(FailsWith(at(1), reason::kRevisionNotKept, "no longer kept"));
  EXPECT_TRUE(Must(at(2)).workspace == states[2]);
}

TEST_P(History, AWatcherNeverMissesADeleteAtTheEdgeOfKeptHistory) {
  Must(sessions.Delete("a"));
  const std::string epoch = Must(sessions.Create("a")).epoch;
  std::vector<Workspace> states(1);
  for (const Edit& edit : EditBatch{CreateInterface{}, CreateInterface{}, CreateInterface{},
                                    DeleteInterface{InterfaceId{1}}}) {
    Must(Commit({{edit}}));
    states.push_back(Must(sessions.Read("a"))->workspace);
  }
  for (std::uint64_t oldest = 0; oldest <= 4; ++oldest) {
    Must(Must(sessions.Open("a"))->TrimHistory(4 - oldest));
    LeaveIdle();  // Or the commits would still be in memory.
    for (std::uint64_t from = 0; from <= 4; ++from) {
      Watched watched{states[from], from};
      Watch(*Must(sessions.Open("a")), epoch, 4, watched);
      const InterfaceTable& interfaces = watched.workspace.track.interfaces();
      EXPECT_TRUE(interfaces.size() == 2 && interfaces.Find(InterfaceId{2}) != nullptr &&
                  interfaces.Find(InterfaceId{3}) != nullptr);
      EXPECT_EQ(watched.snapshots, from < oldest ? 1 : 0) << oldest << ", " << from;
    }
  }
  for (const auto& [its_epoch, revision] :
       {std::pair<std::string, std::uint64_t>("another", 4), {epoch, 99}}) {
    Watched watched{{SquareTrack()}, revision};
    Watch(*Must(sessions.Open("a")), its_epoch, 4, watched);
    EXPECT_TRUE(watched.workspace == states[4]);
  }
}

TEST_P(History, WatchersQueriesAndUpkeepRunBesideEditors) {
  constexpr int kEditors = 3;
  constexpr int kRounds = 20;
  const std::shared_ptr<Session> session = Must(sessions.Open("a"));
  std::vector<Watched> watchers(3);
  {
    std::vector<std::jthread> threads;
    threads.reserve(watchers.size() + kEditors);
    for (Watched& watched : watchers)
      threads.emplace_back([&] { Watch(*session, "", 2 * kEditors * kRounds, watched); });
    for (int i = 0; i < kEditors; ++i) {
      threads.emplace_back([&, name = std::to_string(i)] {
        for (int round = 0; round < kRounds; ++round) {
          Must(SetWidth(1 + round, name));
          Must(session->presence().Update(
              name, Parse<v1::Presence>(fmt::format("current_interface_id: {}", round)), now));
          Must(Must(sessions.Read("a"))
                   ->guide->Answer({}, {.profile = {Must(FindVehicle("kart")), round % 3}}));
          Must(TakeBack(v1::Commit::KIND_UNDO, name));
          Must(session->TrimHistory(100));
          Must(sessions.Create(name));
          Must(sessions.Read(name));
          sessions.UnloadIdle(absl::ZeroDuration());
          Must(sessions.Delete(name));
        }
      });
    }
  }
  for (const Watched& watched : watchers)
    EXPECT_TRUE(watched.workspace == session->Current()->workspace);
}

TEST(Feed, KeepsABoundedTail) {
  Feed feed;
  for (std::uint64_t revision = 1; revision <= Feed::kMaxCommits + 1; ++revision)
    feed.Push(revision, {std::to_string(revision)});
  EXPECT_EQ(feed.Find(1), nullptr);
  EXPECT_EQ(feed.Find(2)->info, "2");
  feed.Push(Feed::kMaxCommits + 2, {"", {std::string(Feed::kMaxBytes, 'x')}});
  EXPECT_EQ(feed.Find(Feed::kMaxCommits + 1), nullptr);
  EXPECT_NE(feed.Find(Feed::kMaxCommits + 2), nullptr);
}

TEST(Presence, OneAuthorCannotTakeEveryPlace) {
  PresenceBoard board;
  const auto enter = [&](const char* author, int id) {
    return board.Update(author, Parse<v1::Presence>(fmt::format("id: '{}'", id)),
                        absl::UnixEpoch());
  };
  for (int id = 0; id < 64; ++id) Must(enter("ann", id));
  EXPECT_TRUE(FailsWith(enter("ann", 64), reason::kLimitExceeded));
  Must(enter("ann", 0));
  Must(enter("bob", 0));
}

TEST(Presence, ExpiresUnlessItIsRenewed) {
  PresenceBoard board;
  const absl::Time start = absl::UnixEpoch();
  Must(board.Update("ann", Parse<v1::Presence>("id: 'tab' name: 'somebody else' cursor { x: 1 }"),
                    start));
  Must(board.Update("bob", {}, start));
  const auto both = board.List(start);
  EXPECT_EQ(both->present(0).name(), "ann");
  EXPECT_TRUE(both->present(1).has_colour());
  Must(board.Update("bob", {}, start + absl::Seconds(10)));
  EXPECT_EQ(board.List(start + absl::Seconds(14)), both);
  EXPECT_EQ(board.List(start + absl::Seconds(15))->present_size(), 1);
  EXPECT_EQ(board.List(start + absl::Seconds(25))->present_size(), 0);
  EXPECT_TRUE(FailsWith(board.Update("ann", Parse<v1::Presence>("cursor { x: nan }"), start),
                        reason::kInvalidValue, "cursor"));
}

}  // namespace
}  // namespace trackd
