#include "client/cpp/retry.h"

#include "absl/time/clock.h"
#include "proto/codec/reasons.h"
#include "tests/support/checks.h"

namespace trackd {
namespace {

// What Persist() makes of tries that end in this way. It must use them all.
absl::Status After(const std::vector<absl::Status>& tries) {
  size_t made = 0;
  absl::Status status = Persist(absl::Minutes(1), [&] { return tries.at(made++); });
  EXPECT_EQ(made, tries.size());
  return status;
}

TEST(Persist, PatienceCountsFromTheFirstFailure) {
  constexpr absl::Duration kPatience = absl::Milliseconds(200);
  int tries = 0;
  Must(Persist(kPatience, [&] {
    if (++tries > 1) return absl::OkStatus();
    absl::SleepFor(kPatience);
    return absl::UnavailableError("it hung");
  }));
  EXPECT_EQ(tries, 2);
}

TEST(Persist, WaitsOutACrowdedServerOnlyToSettleATryThatWasCutOff) {
  const absl::Status crowded = absl::ResourceExhaustedError("no threads");
  EXPECT_TRUE(After({absl::UnavailableError("cut"), crowded, absl::OkStatus()}).ok());
  EXPECT_EQ(After({crowded}), crowded);
  EXPECT_EQ(After({Error(reason::kRateLimited, "slow down"), crowded}), crowded);
}

TEST(Persist, SaysWhenAnErrorLeavesAnEarlierTryOpen) {
  const absl::Status cut = absl::UnavailableError("cut");
  for (const Reason& cause : {reason::kStoreFull, reason::kBadToken, reason::kSessionMoved}) {
    const absl::Status error = Error(cause, "no");
    EXPECT_TRUE(FailsWith(After({cut, error}), cause, "may have taken effect"));
    EXPECT_TRUE(FailsWith(After({Error(reason::kStoreUnavailable, "lost"), error}), cause,
                          "may have taken effect"));
    EXPECT_EQ(After({error}), error);
  }
  const absl::Status refusal = Error(reason::kConflict, "no");
  EXPECT_EQ(After({cut, refusal}), refusal);
}

}  // namespace
}  // namespace trackd
