// A histogram of response times, from which the load test reports its percentiles.
#pragma once

#include <array>
#include <cstdint>

namespace trackd {

// Times, kept to within 1% in constant memory.
class Latencies {
 public:
  void Add(double seconds);
  void Add(const Latencies& other);

  std::uint64_t count() const { return count_; }

  // The time that this share of them is at or under. Zero if there are none.
  double QuantileS(double share) const;

 private:
  std::array<std::uint64_t, 2560> buckets_{};
  std::uint64_t count_ = 0;
};

}  // namespace trackd
