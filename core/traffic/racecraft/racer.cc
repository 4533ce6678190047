#include "core/traffic/racecraft/racer.h"

namespace trackd {

void Racer::Advise(const RacerInputs& inputs, DrivingAdvice& advice) {
  intent_ = {};
  for (const Rival& rival : inputs.rivals) {
    if (rival.ahead_m <= 0) continue;
    const double gap_m = rival.ahead_m - rival.length_m - inputs.self.length_m;
    advice.speed_mps =
        std::min(advice.speed_mps, std::max(0.0, Length(rival.velocity_mps) + gap_m));
    intent_ = {rival.id, Manoeuvre::kFollowing};
    return;
  }
}

}  // namespace trackd
