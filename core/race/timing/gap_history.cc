#include "core/race/timing/gap_history.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

constexpr double kFinestSampleS = 0.25;
constexpr double kLongestHistoryS = 1e12;

std::int64_t FixedTurns(double turns) { return static_cast<std::int64_t>(turns * 0x1p22); }

std::int64_t FinestSampleAt(double elapsed_s) {
  return static_cast<std::int64_t>(elapsed_s / kFinestSampleS);
}

}  // namespace

GapHistory::GapHistory(double turns, double time_s)
    : began_s_(time_s), first_turns_(turns), time_s_(time_s), furthest_turns_(turns) {
  for (auto& ring : rings_) ring[0] = static_cast<std::uint32_t>(FixedTurns(turns));
}

void GapHistory::Note(double turns, double time_s) {
  if (time_s - began_s_ >= kLongestHistoryS) *this = {turns, time_s};
  turns = std::max(turns, furthest_turns_);
  const double before_s = time_s_ - began_s_;
  const double now_s = time_s - began_s_;
  const std::int64_t before = FinestSampleAt(before_s);
  const std::int64_t now = FinestSampleAt(now_s);
  for (int ring = 0; ring < kRings && (now >> ring) != (before >> ring); ++ring) {
    const std::int64_t last = now >> ring;
    for (std::int64_t i = std::max(before >> ring, last - kSamples) + 1; i <= last; ++i) {
      const double at_s = static_cast<double>(i << ring) * kFinestSampleS;
      rings_[ring][i % kSamples] = static_cast<std::uint32_t>(
          FixedTurns(std::lerp(furthest_turns_, turns, (at_s - before_s) / (now_s - before_s))));
    }
  }
  furthest_turns_ = turns;
  time_s_ = time_s;
}

double GapHistory::TimeAtS(double turns) const {
  struct Sample {
    double elapsed_s;
    std::int64_t behind;  // From the furthest, in fixed point.
  };
  const std::int64_t furthest = FixedTurns(furthest_turns_);
  const std::int64_t behind = furthest - FixedTurns(std::max(turns, first_turns_));
  if (behind <= 0) return time_s_;
  const std::int64_t now = FinestSampleAt(time_s_ - began_s_);
  Sample earlier{0, furthest - FixedTurns(first_turns_)};
  Sample later{time_s_ - began_s_, 0};
  for (int ring = 0; ring < kRings; ++ring) {
    const auto sample = [&](std::int64_t i) {
      return Sample{static_cast<double>(i << ring) * kFinestSampleS,
                    static_cast<std::uint32_t>(furthest - rings_[ring][i % kSamples])};
    };
    std::int64_t low = std::max<std::int64_t>((now >> ring) - kSamples + 1, 0);
    if (sample(low).behind < behind) {
      later = sample(low);
      continue;
    }
    for (std::int64_t high = (now >> ring) + 1; high - low > 1;) {
      const std::int64_t middle = (low + high) / 2;
      if (sample(middle).behind >= behind) {
        low = middle;
      } else {
        high = middle;
        if (sample(middle).elapsed_s < later.elapsed_s) later = sample(middle);
      }
    }
    earlier = sample(low);
    break;
  }
  return began_s_ + std::lerp(earlier.elapsed_s, later.elapsed_s,
                              static_cast<double>(earlier.behind - behind) /
                                  static_cast<double>(earlier.behind - later.behind));
}

bool GapHistory::IsSound() const {
  return time_s_ >= began_s_ && time_s_ - began_s_ < kLongestHistoryS && first_turns_ > -1e10 &&
         furthest_turns_ >= first_turns_ && furthest_turns_ < 1e10;
}

}  // namespace trackd
