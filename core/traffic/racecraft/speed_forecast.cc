#include "core/traffic/racecraft/speed_forecast.h"

#include "core/geometry/scalar.h"

namespace trackd {
namespace {

// The limits as distances along the path, and the highest speed that they allow.
class PathLimits {
 public:
  PathLimits(const FollowingLimits& limits, const LineAhead& line, const PathShape& shape,
             double step_s)
      : step_s_(step_s), headway_s_(limits.headway_s) {
    double knot = 0;
    const auto on_path = [&](double along_m) {
      if (along_m == kInfinity) return kInfinity;
      knot = IndexAt(line.along_m, along_m, knot);
      return ExtendedAt(shape.length_m, knot);
    };
    for (size_t k = 1; k <= kPlanSteps; ++k) {
      most_m_[k] = on_path(limits.along_m[k]);
      if (most_m_[k] < kInfinity) last_ = k;
      per_s_[k - 1] = 1 / ((static_cast<double>(k) - 0.5) * step_s + headway_s_);
    }
    stop_m_ = on_path(limits.stop_m);
  }

  // For the end of the step that starts at `step`. With v that speed, b the braking and h the
  // headway, the car is within its limit a time t later if
  //
  //   at + (speed + v) dt / 2  +  v t - b t^2 / 2  +  h (v - b t)  <=  limit
  double SpeedMps(size_t step, double at_m, double speed_mps, double braking_mps2) const {
    const double from_m = at_m + speed_mps * step_s_ / 2;
    const double lag_s = step_s_ / 2 + headway_s_;
    const auto to_stop_by = [&](double limit_m) {
      return std::sqrt(Square(braking_mps2 * lag_s) +
                       2 * braking_mps2 * std::max(limit_m - from_m, 0.0)) -
             braking_mps2 * lag_s;
    };
    const double stopping_s = speed_mps / braking_mps2;
    double most_mps = kInfinity;
    double stop_m = stop_m_;
    double t = 0;
    for (size_t k = step + 1; k <= last_; ++k, t += step_s_) {
      if (t > stopping_s) {
        stop_m = std::min(stop_m, most_m_[k]);
        continue;
      }
      most_mps =
          std::min(most_mps, (most_m_[k] - from_m + braking_mps2 * t * (t / 2 + headway_s_)) *
                                 per_s_[k - step - 1]);
    }
    return std::max(0.0, stop_m < kInfinity ? std::min(most_mps, to_stop_by(stop_m)) : most_mps);
  }

 private:
  double step_s_;
  double headway_s_;
  ByStep most_m_{};
  ByStep per_s_{};
  double stop_m_;
  size_t last_ = 0;
};

}  // namespace

ByKnot Timeline::StepsAt(const LineAhead& line, const RacingCar& car) const {
  ByKnot steps{};
  size_t k = 0;
  for (size_t i = 1; i < kKnots; ++i) {
    while (k + 1 < kPlanSteps && along_m[k + 1] < line.along_m[i]) ++k;
    const double stride_m = std::max(along_m[k + 1] - along_m[k], 0.1 * car.walk_mps * car.step_s);
    steps[i] = static_cast<double>(k) + (line.along_m[i] - along_m[k]) / stride_m;
  }
  return steps;
}

SpeedForecast::SpeedForecast(const LineAhead& line, const RacingCar& car, const PathShape& shape)
    : line_(line), car_(car), shape_(shape) {
  const CarEstimate& estimate = car.estimate;
  const double overlap = estimate.overlap + 0.14;
  const double fastest = Square(1.5 * estimate.top_speed_mps);
  double squared = fastest;
  double slowing_mps2 = 0;
  for (size_t i = kKnots; i-- > 0;) {
    const double k = curvature_per_m_[i] = line.sharpest_per_m[i] + shape.extra_per_m[i];
    if (i + 1 < kKnots) squared += 2 * (shape.length_m[i + 1] - shape.length_m[i]) * slowing_mps2;
    squared = std::min({squared, line.squared_limit[i], fastest});
    // It holds the bend if  |k| v^2 - banking <= grip + grip_per_m v^2.
    const double holds_mps2 =
        std::max(line.grip_mps2[i] + (k > 0 ? 1 : -1) * line.bank_mps2[i], 0.1 * line.grip_mps2[i]);
    const double needs_per_m = std::abs(k) - line.grip_per_m[i];
    if (needs_per_m * squared > holds_mps2) squared = holds_mps2 / needs_per_m;
    most_mps_[i] = std::sqrt(squared);
    const double tyres_mps2 = line.braking_share[i] * line.GripMps2(i, squared) *
                              BrakingLeft(GripUse(i, squared), overlap);
    slowing_mps2 = std::max(0.0, std::min(tyres_mps2, car.braking * estimate.brakes_mps2) +
                                     estimate.ResistanceMps2(squared) + line.slope_mps2[i]);
  }
}

double SpeedForecast::GripUse(size_t i, double squared_speed) const {
  return std::min(1.0, std::abs(curvature_per_m_[i] * squared_speed - line_.bank_mps2[i]) /
                           std::max(line_.GripMps2(i, squared_speed), 0.2 * line_.grip_mps2[i]));
}

Timeline SpeedForecast::Run(const FollowingLimits& limits) const {
  const CarEstimate& estimate = car_.estimate;
  const double dt = car_.step_s;
  std::optional<PathLimits> path_limits;
  if (limits.any) path_limits.emplace(limits, line_, shape_, dt);
  Timeline timeline;
  timeline.along_m[0] = timeline.knot[0] = 0;
  timeline.allowed_mps.fill(kInfinity);
  double v = timeline.speed_mps[0] = car_.speed_mps;
  double at_m = 0;
  double knot = 0;
  for (size_t k = 0; k < kPlanSteps; ++k) {
    const auto i = static_cast<size_t>(std::min(knot + 1, kKnots - 1.0));
    // A driver that dares less than all of the grip has the rest for its pedals.
    const double use = car_.cornering * GripUse(i, v * v);
    const double grip_mps2 = line_.GripMps2(i, v * v) / car_.cornering;
    const double push_mps2 =
        std::min(estimate.EngineMps2(v),
                 estimate.traction_share * grip_mps2 * std::sqrt(std::max(1.2 - use * use, 0.0)));
    double next =
        v + dt * std::max(push_mps2 - estimate.ResistanceMps2(v * v) - line_.slope_mps2[i],
                          v < car_.walk_mps ? 0.1 * push_mps2 : -kInfinity);
    const double straight_mps2 = car_.BrakingMps2(0.8 * v, line_.surface[i]);
    const double least_mps = std::max(0.0, v - 1.1 * straight_mps2 * dt);
    const double then = IndexAt(shape_.length_m, at_m + v * dt, knot);
    next = std::min(next, std::max(std::min(ValueAt(most_mps_, then), car_.most_mps), least_mps));
    if (path_limits) {
      const double braking_mps2 =
          std::max(0.1 * straight_mps2, 0.85 * straight_mps2 * std::max(1 - use * use, 0.35) +
                                            std::min(line_.slope_mps2[i], 0.0));
      const double eased_mps =
          std::max(limits.eased_mps[k + 1], std::min(v, next) - 0.2 * braking_mps2 * dt);
      const double allowed_mps =
          std::min(path_limits->SpeedMps(k, at_m, v, braking_mps2), eased_mps);
      if (k < timeline.allowed_mps.size()) timeline.allowed_mps[k] = allowed_mps;
      next = std::min(next, std::max(allowed_mps, least_mps));
    }
    at_m += (v + next) * dt / 2;
    v = timeline.speed_mps[k + 1] = next;
    knot = timeline.knot[k + 1] = IndexAt(shape_.length_m, at_m, then);
    timeline.along_m[k + 1] = ExtendedAt(line_.along_m, knot);
  }
  return timeline;
}

}  // namespace trackd
