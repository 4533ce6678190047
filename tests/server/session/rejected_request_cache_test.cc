#include "proto/codec/reasons.h"
#include "tests/server/session/sessions_fixture.h"

namespace trackd {
namespace {

class Refusing : public SessionsTest {
 protected:
  // It fails until AddTheNode().
  static Write DeleteTheNode(const std::string& request_id = "r") {
    return {.batch = {DeleteNode{InterfaceId{1}, 1}},
            .author = "ann",
            .request_id = request_id,
            .digest = "d"};
  }
  void AddTheNode() { Must(Commit({.batch = {AddNode{InterfaceId{1}}}, .author = "bob"})); }
  std::shared_ptr<Session> session() { return Must(sessions.Open("a")); }
};

TEST_ON_BOTH_ENGINES(Refusing);

TEST_P(Refusing, ATryThatArrivesAfterItsRetryWasRefusedIsRefusedToo) {
  EXPECT_TRUE(FailsWith(Commit(DeleteTheNode()), reason::kUnknownNode));
  AddTheNode();
  now += RejectedRequestCache::kLifetime;
  EXPECT_TRUE(FailsWith(Commit(DeleteTheNode()), reason::kUnknownNode, "\"r\" was refused"));
  if (backing.database) {
    // Servers that share a store go by its clock.
    backing.Tamper("UPDATE refusals SET expires = expires - interval '5 minutes'");
  } else {
    EXPECT_TRUE(FailsWith(session()->Recall(DeleteTheNode()), reason::kUnknownNode));
    now += absl::Seconds(1);
  }
  EXPECT_EQ(Must(Commit(DeleteTheNode())), "2");
}

TEST_P(Refusing, BindsNoOtherIdAuthorOrContent) {
  std::vector<Write> others = {DeleteTheNode("other"), DeleteTheNode(""), DeleteTheNode(),
                               DeleteTheNode()};
  others[2].author = "cy";
  others[3].digest = "corrected";
  EXPECT_FALSE(Commit(DeleteTheNode()).ok());
  EXPECT_FALSE(Commit(DeleteTheNode("")).ok());
  for (const Write& write : others) {
    AddTheNode();
    EXPECT_TRUE(Commit(write).ok());
  }
  AddTheNode();
  EXPECT_TRUE(FailsWith(Commit(DeleteTheNode()), reason::kRequestIdReused));
}

TEST_P(Refusing, GoesByEitherDigestOfAnImport) {
  Write write = DeleteTheNode();
  write.digest = "first-upload content";
  EXPECT_FALSE(Commit(write).ok());
  AddTheNode();
  write.digest = "second-upload content";
  EXPECT_TRUE(FailsWith(Commit(write), reason::kUnknownNode));
}

TEST_P(Refusing, APassingFailureIsNotRemembered) {
  AddTheNode();
  for (const Reason& cause :
       {reason::kStoreFull, reason::kStoreUnavailable, reason::kRateLimited, reason::kCancelled,
        reason::kBadToken, reason::kInternal, reason::kStopping, reason::kUploadOutOfStep}) {
    store.before_append = [&] { return Error(cause, "not now"); };
    EXPECT_TRUE(FailsWith(Commit(DeleteTheNode()), cause));
    EXPECT_TRUE(FailsWith(session()->Settle(DeleteTheNode(), Error(cause, "not now")), cause));
  }
  store.before_append = absl::OkStatus;
  EXPECT_EQ(Must(Commit(DeleteTheNode())), "2");
}

TEST_P(Refusing, AFailureBeforeTheCommitYieldsToAnEarlierTryAndStopsALaterOne) {
  const absl::Status failure = Error(reason::kUnknownUpload, "used up");
  AddTheNode();
  EXPECT_TRUE(FailsWith(session()->Settle(DeleteTheNode("late"), failure), reason::kUnknownUpload));
  EXPECT_TRUE(FailsWith(Commit(DeleteTheNode("late")), reason::kUnknownUpload));
  EXPECT_EQ(Must(Commit(DeleteTheNode("early"))), "2");
  EXPECT_EQ(Must(session()->Settle(DeleteTheNode("early"), failure)), "2");
}

TEST(RejectedRequestCache, TheOldestGoOnceThereAreTooMany) {
  RejectedRequestCache refusals;
  const absl::Time now = absl::UnixEpoch();
  for (size_t i = 0; i <= RejectedRequestCache::kCapacity; ++i)
    refusals.Note({"ann", std::to_string(i), "d"}, Error(reason::kConflict, "lost"), now);
  EXPECT_TRUE(refusals.Check({"ann", "0", "d"}, now).ok());
  EXPECT_TRUE(FailsWith(refusals.Check({"ann", "1", "d"}, now), reason::kConflict));
}

}  // namespace
}  // namespace trackd
