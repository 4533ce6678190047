#include "core/race/timing/replay.h"

#include <vector>

#include "tests/support/checks.h"

namespace trackd {
namespace {

TEST(ReplayRace, EndsWithEveryCarWhereItWasLastSeen) {
  const PositionLog log{{0, {{7, {0, 0, 1}}, {8, {0, 0, 2}}}}, {5, {{8, {0, 0, 3}}}}};
  std::vector<double> times_s, last;
  Must(ReplayRace(log, [&](double time_s, auto /*ids*/, std::span<const double> positions) {
    times_s.push_back(time_s);
    last.assign(positions.begin(), positions.end());
    return absl::OkStatus();
  }));
  EXPECT_EQ(times_s, (std::vector<double>{0, 5, 5}));
  EXPECT_EQ(last, (std::vector<double>{0, 0, 1, 0, 0, 3}));
}

}  // namespace
}  // namespace trackd
