#include "server/session/session_affinity.h"

#include <gmock/gmock.h>

namespace trackd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

absl::Time At(double seconds) { return absl::UnixEpoch() + absl::Seconds(seconds); }

TEST(SessionAffinity, ASessionIsClaimedAfterEachCallAndAgainWhileItHasStreams) {
  SessionAffinity affinity;
  const SessionAffinity::Left stream = affinity.Arrive("a", At(0));
  affinity.Arrive("a", At(0.5));
  affinity.Arrive("b", At(1));
  EXPECT_THAT(affinity.TakeClaims(At(1)), UnorderedElementsAre("a 500", "b 0"));
  EXPECT_THAT(affinity.TakeClaims(At(2)), IsEmpty());
  affinity.Arrive("a", At(2));
  EXPECT_THAT(affinity.TakeClaims(At(2)), ElementsAre("a 0"));
  EXPECT_THAT(affinity.TakeClaims(At(12)), ElementsAre("a 10000"));
}

TEST(SessionAffinity, AnothersClaimEndsOnlyThatSessionsEarlierStreams) {
  SessionAffinity affinity;
  const SessionAffinity::Left earlier = affinity.Arrive("a", At(0));
  const SessionAffinity::Left other = affinity.Arrive("b", At(0));
  affinity.Hear("a 0", At(1));
  affinity.Hear("b", At(1));
  EXPECT_THAT(affinity.TakeClaims(At(1)), ElementsAre("b 1000"));
  const SessionAffinity::Left later = affinity.Arrive("a", At(1));
  EXPECT_TRUE(*earlier);
  EXPECT_FALSE(*other);
  EXPECT_FALSE(*later);
}

TEST(SessionAffinity, TheLaterCallWinsAfterLostClaimsAndWhateverTheClocksSay) {
  constexpr double kAhead = -3600;
  SessionAffinity stand_in;
  SessionAffinity returned;
  const SessionAffinity::Left stranded = stand_in.Arrive("a", At(0));
  const SessionAffinity::Left fresh = returned.Arrive("a", At(kAhead + 10));
  stand_in.TakeClaims(At(10));
  returned.TakeClaims(At(kAhead + 10));
  returned.Hear(stand_in.TakeClaims(At(20)).at(0), At(kAhead + 20));
  stand_in.Hear(returned.TakeClaims(At(kAhead + 20)).at(0), At(20));
  EXPECT_TRUE(*stranded);
  EXPECT_FALSE(*fresh);
}

}  // namespace
}  // namespace trackd
