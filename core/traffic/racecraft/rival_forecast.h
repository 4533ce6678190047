// Where a rival will be for the next few seconds, in a racer's own frame. Another racer has told of
// its plan. Any other car is predicted along the track, from how it moves and has lately driven.
#pragma once

#include "core/traffic/racecraft/speed_forecast.h"

namespace trackd {

// What a racer tells the others, as RacerIntent::plan. All zeros is a racer that has just appeared.
struct SharedPlan {
  static constexpr size_t kPoints = kPlanSteps / 2 + 1;

  static SharedPlan Of(const RacerIntent& intent);
  void WriteTo(RacerIntent& intent) const;
  Vec3 PointAt(size_t index) const;

  // Of RacerIntent::plan, the entries that change between two plans.
  enum Entry : std::uint8_t { kAge, kMostAcceleration, kStance };
  static constexpr float kStuck = 1;    // It stands, though its plan is to go.
  static constexpr float kPresses = 2;  // It has pulled out to pass a rival that is the slower.

  float age_s = 0;
  float most_mps2 = 0;  // The acceleration that it allows itself at present.
  float stance = 0;     // One of those two, or 0.

  float spacing_s = 0;     // Between two points. Negative if it has no plan, as after a spin.
  float fights_up_to = 0;  // It does not fight a racer whose RacingCar::rating is above this.
  std::array<float, 3> origin{};
  std::array<std::array<float, 3>, kPoints> points{};  // From the origin, in track space.
};

// What a racer remembers of one rival. Plain numbers with no padding.
struct RivalNote {
  BodyId id{};
  float speed_mps = 0;  // Along the road. Negative if it comes the other way.
  float acceleration_mps2 = 0;
  float unseen_s = 0;     // Since those were measured.
  float pace = 0;         // The share of the racer's own speed at which it takes bends.
  float with_line = 0;    // The mean product of its and the line's speeds across the road,
  float line_moving = 0;  // and the mean square of the line's.
  float attack = 0;       // 1 if the racer passes it on the right, and -1 on the left.
  float follows = 0;      // 1 if the racer is behind it on its path, 2 if it is also not trusted.
  float gap_m = 0;        // From the racer's nose to its tail, if it follows.
  float side = 0;         // On which side of it the racer last kept.
};

// Sets its speed, and its acceleration from the change.
void NoteRivalSpeed(double speed_mps, RivalNote& note);

struct RivalForecast {
  double SpeedMps(size_t step, double step_s) const {
    const size_t from = std::min(step, kPlanSteps - 1);
    return (along_m[from + 1] - along_m[from]) / step_s;
  }

  const Rival* rival;
  RivalNote* note;
  ByStep along_m;
  ByStep knot;
  ByStep offset_m;
  ByStep apart_m;   // The two cars touch sideways if their offsets differ by less,
  double reach_m;   // and lengthwise likewise.
  bool cooperates;  // It is a racer that drives to its plan, and leaves room.
  bool concedes;    // It is such a racer, and is plainly slower than this one.
  bool presses;     // It has pulled out to pass this one, which is plainly the slower.
  bool ahead;       // Of any two cars, just one is ahead of the other.
  bool slow;        // It hardly moves now,
  bool stops;       // or at the end of the forecast.
};

// What forecasts are made from.
struct ForecastInputs {
  const LineAhead& line;
  const RacingCar& car;
  const Rival& self;
  const ByKnot& line_mps;  // See SpeedForecast::most_mps().
  bool on_grid;            // The racer is held too, so it expects those that stand to go with it.
};

// False, with only `note` brought up to date, for a rival that the racer cannot meet in its plan.
bool ForecastRival(const ForecastInputs& inputs, const Rival& rival, RivalNote& note,
                   RivalForecast& forecast);

}  // namespace trackd
