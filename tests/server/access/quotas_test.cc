#include "server/access/quotas.h"

#include "proto/codec/reasons.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

TEST(Quotas, EachClientHasItsOwnRate) {
  absl::Time now = absl::UnixEpoch();
  Quotas quotas({.requests_per_s = 4}, [&] { return now; });
  for (int i = 0; i < 4; ++i) Must(quotas.AdmitRequest("a"));
  quotas.ForgetIdle();
  EXPECT_TRUE(FailsWith(quotas.AdmitRequest("a"), reason::kRateLimited, "--max-request-rate"));
  Must(quotas.AdmitRequest("b"));
  now += absl::Milliseconds(250);
  Must(quotas.AdmitRequest("a"));
  EXPECT_FALSE(quotas.AdmitRequest("a").ok());
}

TEST(Quotas, StreamsAreBoundedForEachClientAndInAll) {
  Quotas quotas({.streams = 3, .streams_per_client = 2}, absl::UnixEpoch);
  std::vector<Quotas::Place> places = {Must(quotas.OpenStream("a")), Must(quotas.OpenStream("a"))};
  EXPECT_TRUE(FailsWith(quotas.OpenStream("a"), reason::kRateLimited, "--max-client-streams"));
  places.push_back(Must(quotas.OpenStream("b")));
  EXPECT_TRUE(FailsWith(quotas.OpenStream("c"), reason::kRateLimited, "--max-streams"));
  places.clear();
  EXPECT_EQ(quotas.open_streams(), 0);
}

TEST(Quotas, StreamsThatEndHaveTheirOwnPlacesAndThenShareTheOthers) {
  Quotas quotas({.streams_per_client = 1, .finite_streams = 3, .finite_streams_per_client = 2},
                absl::UnixEpoch);
  std::vector<Quotas::Place> places = {Must(quotas.OpenStream("a"))};
  for (int i = 0; i < 2; ++i) places.push_back(Must(quotas.OpenFiniteStream("a")));
  EXPECT_TRUE(FailsWith(quotas.OpenFiniteStream("a"), reason::kRateLimited));
  // The last of the three, and then the place of an ordinary stream.
  for (int i = 0; i < 2; ++i) places.push_back(Must(quotas.OpenFiniteStream("b")));
  EXPECT_TRUE(FailsWith(quotas.OpenStream("b"), reason::kRateLimited));
  EXPECT_EQ(quotas.open_streams(), 5);
  places.clear();
  EXPECT_EQ(quotas.open_streams(), 0);
}

}  // namespace
}  // namespace trackd
