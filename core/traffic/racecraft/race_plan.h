// What a racer's plan is made from, with the room that the racer wants, and the plan itself.
#pragma once

#include <span>

#include "core/traffic/racecraft/rival_forecast.h"

namespace trackd {

// How far a racer allows for a player who brakes as hard as can be at any moment. Above the usual
// aggression it more and more counts on a player to drive on.
inline double WarinessOf(double aggression) { return std::min(2 - 2 * aggression, 1.0); }

struct PlannerInputs {
  double HeadwayS() const;
  double GapM(const RivalForecast& rival) const;     // Behind a rival, besides the headway.
  double MarginM(const RivalForecast& rival) const;  // Beside one.

  // Where overtaking is forbidden, only a car that stands or crawls may be passed.
  bool MayPass(const RivalForecast& rival) const;

  // Whether the two are near enough for the slower to give up its place.
  bool IsClose(const RivalForecast& rival) const;

  const LineAhead& line;
  const RacingCar& car;
  const ByKnot& line_mps;  // See SpeedForecast::most_mps().
  std::span<const RivalForecast> rivals;
  PathStart start;
  double stray_m = 0;    // How far the car is to the right of that.
  ByKnot last_offset_m;  // The last plan's path,
  Timeline last;         // and where that plan has the car from now on.
  PathBounds wishes;     // For a pit box, or for defending.
  double halt_m = kInfinity;
  double aggression = 0.5;
  double margin_share =
      1;  // Of the usual room round another car. Less for a racer that has waited.
  bool may_overtake = true;
  bool may_ease = true;  // It has not been lifting off for others for too long.
  BodyId gives_way_to{};
  BodyId nudges{};             // A standing car that it goes round even if the two may touch.
  bool nudges_racers = false;  // The same goes for all racers that stand.
};

struct RacePlan {
  static constexpr int kNobody = -1;
  template <typename Value>
  using ByRival = std::array<Value, kMaxRivals>;

  ByRival<std::int8_t> attacks{};        // 1 to pass that rival on its right, and -1 on its left.
  ByRival<std::int8_t> sides{};          // The same for all that it keeps beside, by choice or not.
  ByRival<std::int8_t> follows{};        // The step from which it stays behind that rival, or -1.
  ByRival<std::int8_t> follows_until{};  // And the step from which it is free of it.
  int blocker = kNobody;                 // The rival that holds it back the most.
  bool eases = false;                    // It lifts off to let a car by.
  PathShape shape;
  Timeline timeline;
  double overrun_m = 0;  // By how much it cannot brake in time for those that it follows.
  double score_m = 0;
};

}  // namespace trackd
