#include "client/trackbot/latencies.h"

#include <algorithm>
#include <cmath>

namespace trackd {
namespace {

constexpr double kLeastS = 1e-7;
constexpr double kGrowth = 1.01;

}  // namespace

void Latencies::Add(double seconds) {
  const double bucket = std::log(std::max(seconds, kLeastS) / kLeastS) / std::log(kGrowth);
  ++buckets_[std::min(static_cast<size_t>(bucket), buckets_.size() - 1)];
  ++count_;
}

void Latencies::Add(const Latencies& other) {
  for (size_t i = 0; i < buckets_.size(); ++i) buckets_[i] += other.buckets_[i];
  count_ += other.count_;
}

double Latencies::QuantileS(double share) const {
  const double wanted = std::max(1.0, share * static_cast<double>(count_));
  double seen = 0;
  for (size_t i = 0; i < buckets_.size(); ++i) {
    seen += static_cast<double>(buckets_[i]);
    if (seen >= wanted) return kLeastS * std::pow(kGrowth, static_cast<double>(i) + 0.5);
  }
  return 0;
}

}  // namespace trackd
