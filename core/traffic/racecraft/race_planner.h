// Chooses a racer's path and speed among its rivals, for the next few seconds.
//
// A choice says on which side to pass each car ahead, if at all. For one choice it finds the
// smoothest path that leaves room for those cars and for any that are or will be alongside, and
// then the speeds at which the racer stays behind every car that is still in that path's way. It
// tries the last choice and a few changes to it, and takes the one that gets furthest.
#pragma once

#include <span>

#include "core/traffic/racecraft/rival_forecast.h"

namespace trackd {

struct PlannerInputs {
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
  BodyId nudges{};  // A standing car that it goes round even if the two may touch.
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
  double score_m = 0;
};

RacePlan PlanRace(const PlannerInputs& inputs);

}  // namespace trackd
