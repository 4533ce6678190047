// When a car was where, so that the gap to a car behind it can be told: how long ago it was where
// that car is. Only its own clock is needed for that.
//
// It keeps the furthest that the car has got, at even times, in rings of 16. The finest has a
// sample for each quarter of a second, and each next ring is half as fine. So the samples round any
// moment of the last four minutes are at most an eighth of its age apart.
#pragma once

#include <array>
#include <cstdint>

namespace trackd {

// Distances are in laps from the start line. It is saved as its bytes.
class GapHistory {
 public:
  GapHistory() = default;
  GapHistory(double turns, double time_s);

  // `time_s` must not be before the last.
  void Note(double turns, double time_s);

  // The last time at which it had got no further than `turns`, or than where it began.
  double TimeAtS(double turns) const;

  // Whether both are of one car, perhaps at different times.
  bool BeganLike(const GapHistory& other) const {
    return began_s_ == other.began_s_ && first_turns_ == other.first_turns_;
  }

  double time_s() const { return time_s_; }
  bool IsSound() const;

 private:
  static constexpr int kRings = 7;
  static constexpr int kSamples = 16;

  double began_s_ = 0;
  double first_turns_ = 0;
  double time_s_ = 0;
  double furthest_turns_ = 0;
  // In fixed point, which wraps. Sample i of a ring is at i modulo kSamples.
  std::array<std::array<std::uint32_t, kSamples>, kRings> rings_{};
};

}  // namespace trackd
