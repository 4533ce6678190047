#include "core/base/interruption.h"
#include "proto/codec/change_codec.h"
#include "server/session/history.h"
#include "tests/server/session/follow.h"
#include "tests/server/session/sessions_fixture.h"
#include "tests/support/tracks.h"

namespace trackd {
namespace {

// A plan that commits another write itself would never end if it ran under the write lock.
class SlowWrites : public SessionsTest {
 protected:
  // Commits `batch` as a slow write, with `meanwhile` done while it is first planned.
  absl::StatusOr<std::string> CommitAround(const EditBatch& batch, const EditBatch& meanwhile,
                                           Write write = {}) {
    write.slow_plan = [&](const View& /*view*/) {
      if (plans++ == 0) Must(Commit({.batch = meanwhile, .author = "bob"}));
      return batch;
    };
    return Commit(write);
  }

  absl::StatusOr<std::string> UndoAround(const std::function<void()>& meanwhile) {
    return Commit({.slow_plan =
                       [&](const View& view) {
                         absl::StatusOr<EditBatch> batch = PlanUndo(store, view.head, "ann");
                         if (plans++ == 0) meanwhile();
                         return batch;
                       },
                   .author = "ann",
                   .kind = v1::Commit::KIND_UNDO});
  }

  // As a restart would find it, which must be as it is served.
  Track Stored() {
    const Workspace served = Must(sessions.Read("a"))->workspace;
    LeaveIdle();
    EXPECT_TRUE(Must(sessions.Read("a"))->workspace == served);
    return served.track;
  }

  int plans = 0;
};

TEST_ON_BOTH_ENGINES(SlowWrites);

TEST_P(SlowWrites, ALineIsMergedWithEditsThatCameMeanwhileAndOverwritesNone) {
  Track with_line = SquareTrack();
  for (int id = 1; id <= 4; ++id)
    Alter(with_line, id, [](Interface& one) { one.nodes[0].t = 0.2; });
  EXPECT_EQ(Must(CommitAround({ReplaceTrack{with_line, with_line.next_ids()}},
                              {UpdateInterface{InterfaceId{1}, {.width_m = 3}},
                               UpdateNode{InterfaceId{2}, 0, {.t = 0.9}}})),
            "2");
  EXPECT_EQ(plans, 1);
  const Track track = Stored();
  EXPECT_EQ(At(track, 1).width_m, 3);
  EXPECT_EQ(At(track, 1).nodes[0].t, 0.2);
  EXPECT_EQ(At(track, 2).nodes[0].t, 0.9);
  EXPECT_EQ(At(track, 4).nodes[0].t, 0.2);
}

TEST_P(SlowWrites, NewIdsAreNeverHandedOutTwice) {
  const auto create = [](double width_m) {
    return CreateInterface{.fields = {.width_m = width_m}};
  };
  Must(CommitAround({create(5)}, {UpdateInterface{InterfaceId{1}, {.width_m = 3}}}));
  EXPECT_EQ(std::exchange(plans, 0), 1);
  Must(CommitAround({create(7)}, {create(6)}));
  EXPECT_EQ(plans, 2);
  const Track track = Stored();
  for (const int id : {5, 6, 7}) EXPECT_EQ(At(track, id).width_m, id);
}

TEST_P(SlowWrites, OneThatCannotBeMergedIsPlannedAgain) {
  Must(CommitAround({ReversePaths{}}, {DeleteInterface{InterfaceId{3}}}));
  EXPECT_EQ(plans, 2);
  const Track track = Stored();
  EXPECT_EQ(track.interfaces().size(), 3U);
  EXPECT_EQ(Must(track.GetLink(InterfaceId{1}))->next, InterfaceId{4});
}

TEST_P(SlowWrites, ALineIsPlannedAgainForATrackThatWasReversedOrResampled) {
  for (const Edit& meanwhile : {Edit(ReversePaths{}), Edit(ResampleInterfaces{.spacing_m = 50})}) {
    plans = 0;
    Must(CommitAround({UpdateNodes{{}, 0, {.t = 0.2}}}, {meanwhile}));
    EXPECT_EQ(plans, 2);
  }
}

TEST_P(SlowWrites, OneThatNeverFitsGetsTheLockInTheEnd) {
  Must(Commit({.slow_plan = [&](const View& /*view*/) {
    if (++plans <= 3) Must(Commit({{CreateInterface{}}}));
    return EditBatch{CreateInterface{}};
  }}));
  EXPECT_EQ(plans, 4);
  EXPECT_EQ(Stored().interfaces().size(), 8U);
}

TEST_P(SlowWrites, AnExpectedRevisionCountsWhenTheWriteIsCommitted) {
  EXPECT_TRUE(FailsWith(CommitAround({ReversePaths{}}, {SetTrackPose{{kUp}}}, {.expected = {0}}),
                        reason::kConflict, "expected_revision"));
}

TEST_P(SlowWrites, ALineIsMergedWithAChangeOfGripOrWeather) {
  Must(Commit({{CreateZone{{.first = InterfaceId{1}, .last = InterfaceId{2}}}}}));
  Must(CommitAround({UpdateNodes{{}, 0, {.t = 0.2}}},
                    {SetWeather{0.7}, UpdateZone{ZoneId{1}, {.grip = 0.5}}}));
  EXPECT_EQ(plans, 1);
  const Track track = Stored();
  EXPECT_EQ(At(track, 1).nodes[0].t, 0.2);
  EXPECT_EQ(track.weather_grip(), 0.7);
  EXPECT_EQ(track.zones()[0].grip, 0.5);
}

TEST_P(SlowWrites, AZoneThatAnUndoBringsBackFollowsAReversalThatCameMeanwhile) {
  Must(Commit({{CreateZone{{.first = InterfaceId{2}, .last = InterfaceId{3}}}}}));
  Must(Commit({.batch = {DeleteZone{ZoneId{1}}}, .author = "ann"}));
  Must(UndoAround([&] { Must(Commit({.batch = {ReversePaths{}}, .author = "bob"})); }));
  const Track track = Stored();
  ASSERT_EQ(track.zones().size(), 1U);
  EXPECT_EQ(track.zones()[0].first, InterfaceId{3});
}

TEST_P(SlowWrites, AnUndoKeepsWhatAnotherAuthorDidMeanwhile) {
  Must(Commit({.batch = {UpdateInterfaces{{}, {.width_m = 4}}}, .author = "ann"}));
  Must(UndoAround([&] {
    Must(SetWidth(7, "bob"));
    Must(Commit({.batch = {CreateInterface{}}, .author = "bob"}));
  }));
  EXPECT_EQ(plans, 1);
  const Track track = Stored();
  EXPECT_EQ(At(track, 1).width_m, 7);
  EXPECT_EQ(At(track, 2).width_m, 10);
  EXPECT_EQ(At(track, 5).width_m, 4);
}

TEST_P(SlowWrites, TwoUndosAtOnceTakeBackTwoSteps) {
  for (const double width_m : {1, 2, 3}) Must(SetWidth(width_m));
  Must(UndoAround([&] { Must(UndoAround({})); }));
  EXPECT_EQ(Width(), 1);
}

TEST_P(SlowWrites, AnInterruptedWriteChangesNothingAndMayBeSentAgain) {
  const Write write{.batch = {ReversePaths{}}, .author = "ann", .request_id = "r", .digest = "d"};
  EXPECT_TRUE(FailsWith(RunInterruptibly([] { return Error(reason::kCancelled, "gone"); },
                                         [&] { return Commit(write).status(); }),
                        reason::kCancelled));
  EXPECT_EQ(Must(sessions.Read("a"))->head.revision, 0U);
  EXPECT_EQ(Must(Commit(write)), "1");
}

TEST(Feed, WatchersOfOneLargeCommitShareItsCopy) {
  Feed feed;
  int reads = 0;
  const auto read = [&] { return ++reads, LoggedCommit{"info", {"change"}, {"inverse"}}; };
  auto first = Must(feed.ReadShared(7, read));
  EXPECT_EQ(Must(feed.ReadShared(7, read)), first);
  EXPECT_NE(Must(feed.ReadShared(8, read)), first);
  first = nullptr;
  EXPECT_EQ(Must(feed.ReadShared(7, read))->change, Parts{"change"});
  EXPECT_EQ(reads, 3);
}

TEST_P(SlowWrites, ASnapshotSkipsGapsInTheIds) {
  Must(Commit({{ResampleInterfaces{.spacing_m = 0.1}}}));
  EditBatch gaps;  // Of 1, 64 and 500 ids.
  for (const auto& [first, count] : {std::pair{100U, 1U}, {200U, 64U}, {2000U, 500U}}) {
    for (std::uint64_t id = first; id < first + count; ++id)
      gaps.emplace_back(DeleteInterface{InterfaceId{id}});
  }
  Must(Commit({gaps}));
  Change snapshot;
  const auto take = [&](const v1::WatchResponse& message) {
    if (message.has_snapshot()) DecodePart(message.snapshot(), snapshot);
    return absl::OkStatus();
  };
  Must(Follow(*Must(sessions.Open("a")), Parse<v1::WatchRequest>("once: true"), take,
              absl::OkStatus));
  EXPECT_TRUE(snapshot == Must(sessions.Read("a"))->workspace.Snapshot());
}

TEST_P(SlowWrites, ASnapshotThatIsSentInPartsIsOfOneRevision) {
  Must(Commit({{ResampleInterfaces{.spacing_m = 0.1},
                UpdateInterfaces{{}, {.attributes = {{"note", std::string(1000, 'x')}}}}}}));
  const Workspace then = Must(sessions.Read("a"))->workspace;
  Change snapshot;
  std::vector<bool> more;
  const auto take = [&](const v1::WatchResponse& message) {
    if (!message.has_snapshot()) return absl::OkStatus();
    DecodePart(message.snapshot(), snapshot);
    more.push_back(message.more());
    return Commit({{UpdateInterface{InterfaceId{4000}, {.width_m = 1.0 + more.size()}}}}).status();
  };
  Must(Follow(*Must(sessions.Open("a")), Parse<v1::WatchRequest>("once: true"), take,
              absl::OkStatus));
  EXPECT_TRUE(snapshot == then.Snapshot());
  EXPECT_GT(more.size(), 3U);
  EXPECT_EQ(std::ranges::find(more, false), more.end() - 1);
}

}  // namespace
}  // namespace trackd
