// Turns a DriverStyle into the share of its grip that a driver uses, from moment to moment:
//
//   pace = pace for the target lap * pace for the other car * this bend's variation
//
// A mistake adds to that for one bend. docs/pace.md describes each part.
#pragma once

#include <array>
#include <cstdint>

#include "core/race/driver_style.h"
#include "core/race/race_moment.h"
#include "core/race/race_orders.h"

namespace trackd {

// Whether a style has anything for PaceControl to do.
inline bool SetsPace(const DriverStyle& style) {
  return style.consistency < 1 || style.mistakes_per_lap > 0 || style.target_lap_s > 0 ||
         style.adapts;
}

// Finds the pace that gives a lap time. It takes a stretch of road to need
//
//   time = full_s / pace^(1/3)
//
// and measures `full_s` for each sixteenth of the lap whenever the car drives it. So an error of
// that law shrinks from lap to lap. Before the first lap, the envelope gives a guess.
class TargetLap {
 public:
  // `share` is of the lap, and `pace` is what the car has just driven at. A tick that is not
  // `free`, as in the pits, teaches nothing. With `catches_up` it makes good a lap that is late.
  void Advance(const RaceMoment& now, double share, double pace, bool free, double target_s,
               bool catches_up);

  float pace() const { return pace_; }
  bool IsSound() const;

 private:
  static constexpr std::uint32_t kParts = 16;

  void Guess(const DriverQueries& driver);

  std::array<float, kParts> full_s_{};
  float part_s_ = -1;  // At full pace, in the part under way. Negative if that was not all timed.
  float lap_s_ = -1;   // Since the line, likewise.
  float pace_ = 1;
  float target_s_ = 0;  // What `pace_` was found for.
  std::uint32_t part_ = kParts;
};

// It is saved as its bytes.
class PaceControl {
 public:
  // Sets the pace, and the speed limit of a hesitation.
  void Order(const DriverStyle& style, RaceOrders& orders) const;

  // `lead_s` is how far the car is ahead of the one that it adapts to, or NaN.
  void Advance(const RaceMoment& moment, const DriverStyle& style, std::uint64_t car_id,
               double lead_s, bool free);

  bool started() const { return pace_ > 0; }
  bool IsSound() const;

 private:
  enum class Mistake : std::uint8_t { kNone, kLateBraking, kTooFast };

  double Draw(std::uint64_t seed);
  void FollowBends(const RaceMoment& now, const DriverStyle& style, std::uint64_t seed);
  void MakeMistake(const RaceMoment& now, std::uint64_t seed);
  void Hesitate(const RaceMoment& now, std::uint64_t seed);
  double AdaptedPace(const AdaptivePace& adapts, double lead_s, double tick_s);

  TargetLap target_lap_;
  float pace_ = 0;
  float steady_pace_ = 1;    // Without the variation.
  float settled_pace_ = 1;   // The one that has been found to match the other car's.
  float variation_ = 0;      // From 0 to 1, for this bend.
  float share_ = -1;         // Of the lap. Negative if it is not known.
  float extreme_mps_ = 0;    // The lowest target speed of this bend, or the highest since the last.
  float until_mistake_ = 0;  // In laps, times mistakes_per_lap.
  float hesitation_s_ = 0;   // What is left of one.
  float hesitation_mps_ = 0;
  std::uint32_t draws_ = 0;
  Mistake mistake_ = Mistake::kNone;
  Mistake next_mistake_ = Mistake::kNone;
  std::uint16_t in_bend_ = 0;
};

}  // namespace trackd
