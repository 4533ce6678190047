#include "core/traffic/avoidance/traffic.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

// 8,000 bodies of 128 colliders, which count as about 195 MB.
BodyUpdate HeavyBodies(std::uint64_t first_id) {
  BodyUpdate update{.owner = std::to_string(first_id), .expires_s = 10, .max_bodies = 65'536};
  for (std::uint64_t id = first_id; id < first_id + 8000; ++id)
    update.bodies.push_back({{.id = BodyId{id}, .colliders = Colliders(128, {.radius_m = 1})}});
  return update;
}

TEST(TrafficMemory, BodiesPastTheBudgetAreRefusedUntilOthersGo) {
  Traffic traffic;
  Must(traffic.Update(HeavyBodies(10'000)));
  Must(traffic.Update(HeavyBodies(20'000)));
  Must(traffic.Update(HeavyBodies(20'000)));
  EXPECT_TRUE(FailsWith(traffic.Update(HeavyBodies(30'000)), reason::kLimitExceeded, "512 MB"));
  traffic.Expire(11);
  Must(traffic.Update(HeavyBodies(30'000)));
}

}  // namespace
}  // namespace trackd
