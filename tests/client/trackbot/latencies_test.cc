#include "client/trackbot/latencies.h"

#include <gtest/gtest.h>

namespace trackd {
namespace {

TEST(Latencies, QuantilesAreWithinOnePercent) {
  Latencies odd;
  Latencies all;
  for (int ms = 1; ms <= 1000; ++ms) (ms % 2 == 1 ? odd : all).Add(ms / 1000.0);
  all.Add(odd);
  for (const double share : {0.001, 0.5, 0.99, 1.0})
    EXPECT_NEAR(all.QuantileS(share), share, share / 100);
}

}  // namespace
}  // namespace trackd
