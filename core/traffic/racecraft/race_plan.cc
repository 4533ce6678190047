#include "core/traffic/racecraft/race_plan.h"

namespace trackd {

double PlannerInputs::HeadwayS() const {
  return (0.08 + car.estimate.delay_s) * (1.4 - 0.8 * aggression);
}

double PlannerInputs::MarginM(const RivalForecast& rival) const {
  const double widths = 0.5 - 0.25 * aggression + (rival.cooperates ? 0 : 0.1);
  const double fast = std::min(1.0, car.speed_mps / (30 * car.walk_mps));
  return car.width_m * widths * (0.7 + 0.3 * fast);
}

double PlannerInputs::GapM(const RivalForecast& rival) const {
  if (rival.stops) return std::max(car.room_to_turn_m, 0.3 * car.length_m);
  return 0.3 * car.length_m +
         (rival.cooperates ? 0 : 0.12 * WarinessOf(aggression) * car.speed_mps);
}

bool PlannerInputs::MayPass(const RivalForecast& rival) const {
  return rival.ahead &&
         (may_overtake || (rival.stops && rival.slow) ||
          (!rival.cooperates && rival.note->speed_mps < 0.25 * ValueAt(line_mps, rival.knot[0]) &&
           rival.note->speed_mps < 6 * car.walk_mps));
}

bool PlannerInputs::IsClose(const RivalForecast& rival) const {
  return std::abs(rival.along_m[0]) < 2 * rival.reach_m + 0.8 * car.speed_mps;
}

}  // namespace trackd
