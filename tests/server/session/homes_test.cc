#include "server/session/homes.h"

#include <gmock/gmock.h>

namespace trackd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

absl::Time At(double seconds) { return absl::UnixEpoch() + absl::Seconds(seconds); }

TEST(Homes, ASessionIsClaimedAfterEachCallAndAgainWhileItHasStreams) {
  Homes homes;
  const Homes::Left stream = homes.Arrive("a", At(0));
  homes.Arrive("a", At(0.5));
  homes.Arrive("b", At(1));
  EXPECT_THAT(homes.TakeClaims(At(1)), UnorderedElementsAre("a 500", "b 0"));
  EXPECT_THAT(homes.TakeClaims(At(2)), IsEmpty());
  homes.Arrive("a", At(2));
  EXPECT_THAT(homes.TakeClaims(At(2)), ElementsAre("a 0"));
  EXPECT_THAT(homes.TakeClaims(At(12)), ElementsAre("a 10000"));
}

TEST(Homes, AnothersClaimEndsOnlyThatSessionsEarlierStreams) {
  Homes homes;
  const Homes::Left earlier = homes.Arrive("a", At(0));
  const Homes::Left other = homes.Arrive("b", At(0));
  homes.Hear("a 0", At(1));
  homes.Hear("b", At(1));
  EXPECT_THAT(homes.TakeClaims(At(1)), ElementsAre("b 1000"));
  const Homes::Left later = homes.Arrive("a", At(1));
  EXPECT_TRUE(*earlier);
  EXPECT_FALSE(*other);
  EXPECT_FALSE(*later);
}

TEST(Homes, TheLaterCallWinsAfterLostClaimsAndWhateverTheClocksSay) {
  constexpr double kAhead = -3600;
  Homes stand_in;
  Homes returned;
  const Homes::Left stranded = stand_in.Arrive("a", At(0));
  const Homes::Left fresh = returned.Arrive("a", At(kAhead + 10));
  stand_in.TakeClaims(At(10));
  returned.TakeClaims(At(kAhead + 10));
  returned.Hear(stand_in.TakeClaims(At(20)).at(0), At(kAhead + 20));
  stand_in.Hear(returned.TakeClaims(At(kAhead + 20)).at(0), At(20));
  EXPECT_TRUE(*stranded);
  EXPECT_FALSE(*fresh);
}

}  // namespace
}  // namespace trackd
