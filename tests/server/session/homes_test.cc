#include "server/session/homes.h"

#include <gmock/gmock.h>

namespace trackd {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

TEST(Homes, ASessionIsClaimedOnceForAllTheCallsThatHaveArrived) {
  Homes homes;
  const Homes::Left stream = homes.Arrive("a");
  homes.Arrive("a");
  homes.Arrive("b");
  EXPECT_THAT(homes.TakeClaims(), UnorderedElementsAre("a", "b"));
  EXPECT_THAT(homes.TakeClaims(), IsEmpty());
  homes.Arrive("a");
  EXPECT_THAT(homes.TakeClaims(), ElementsAre("a"));
}

TEST(Homes, AnothersClaimEndsOnlyThatSessionsEarlierStreams) {
  Homes homes;
  const Homes::Left earlier = homes.Arrive("a");
  const Homes::Left other = homes.Arrive("b");
  homes.TakeClaims();
  homes.Arrive("a");
  homes.Yield("a");
  EXPECT_THAT(homes.TakeClaims(), IsEmpty());
  const Homes::Left later = homes.Arrive("a");
  EXPECT_TRUE(*earlier);
  EXPECT_FALSE(*other);
  EXPECT_FALSE(*later);
}

}  // namespace
}  // namespace trackd
