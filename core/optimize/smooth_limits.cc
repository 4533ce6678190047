#include "core/optimize/smooth_limits.h"

#include "core/vehicle/vehicle_model.h"

namespace trackd {

SmoothLimits::SmoothLimits(const Vehicle& vehicle, double fastest_mps, int fineness)
    : speeds_(40 * fineness),
      loads_(64 * fineness),
      per_mps_((speeds_ - 2) / fastest_mps),
      per_mps2_(loads_ / kLoadRangeMps2) {
  for (int speed = 0; speed < speeds_; ++speed) {
    const double speed_mps = speed / per_mps_;
    for (int load = 0; load < loads_; ++load) {
      const double load_mps2 = kLeastLoadMps2 + load / per_mps2_;
      const TyreLimits limits = TyreLimitsAt(vehicle, Square(speed_mps), load_mps2);
      lateral_mps2_.push_back(limits.share * limits.lateral_mps2);
      engine_mps2_.push_back(trackd::EngineMps2(vehicle, speed_mps, std::max(0.0, load_mps2), 1.0));
      if (!vehicle.grip_table) continue;
      per_braking_.push_back(limits.lateral_mps2 / limits.braking_mps2);
      exponents_.push_back(limits.exponent);
    }
  }
}

}  // namespace trackd
