#include "core/recording/motion.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>

#include "core/base/errors.h"
#include "core/recording/noisy_series.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr double kWantedNoiseMps2 = 0.2;
constexpr double kLongestReachS = 1.5;

absl::Status TooLittleDriving() {
  return Error(reason::kBadFile, "it shows under two seconds of driving, which is too little");
}

// The speed that the car seldom exceeds while it moves, from its progress over half-seconds.
double HighSpeedMps(const Recording& recording) {
  std::vector<double> speeds_mps;
  for (size_t from = 0, to = 1; to < recording.time_s.size(); ++to) {
    const double taken_s = recording.time_s[to] - recording.time_s[from];
    if (taken_s < 0.5) continue;
    speeds_mps.push_back(Distance(recording.points[from], recording.points[to]) / taken_s);
    from = to;
  }
  const double slow_mps = Quantile(speeds_mps, 0.98) / 10;
  std::erase_if(speeds_mps, [&](double speed_mps) { return speed_mps < slow_mps; });
  return Quantile(std::move(speeds_mps), 0.9);
}

NoisySeries CoordinateSeries(const Recording& recording, double Vec3::* axis) {
  std::vector<double> values;
  values.reserve(recording.points.size());
  for (const Vec3& point : recording.points) values.push_back(point.*axis);
  return {recording.time_s, std::move(values)};
}

// A sample in the making.
struct Moment {
  size_t index = 0;
  Vec3 velocity;
  Vec3 acceleration;
  std::optional<NoisySeries::Fit> logged_speed;  // In m/s, if it is used.
  bool is_doubtful = false;                      // The log's columns disagree here.

  double TurnRateRps() const {
    return Cross(velocity, acceleration).y / std::max(SquaredLength(Horizontal(velocity)), 1e-9);
  }
};

class MotionFinder {
 public:
  MotionFinder(const Recording& recording, double high_speed_mps, std::vector<std::string>& notes)
      : recording_(recording),
        time_s_(recording.time_s),
        high_speed_mps_(high_speed_mps),
        notes_(notes) {}

  absl::StatusOr<Motion> Run(const RoadFromAbove* road, const Vehicle& stated) {
    RETURN_IF_ERROR(FollowInPlan());
    under_ = road != nullptr ? road->Under(recording_.points, stated.width_m)
                             : std::vector<RoadUnderCar>(time_s_.size());
    AddHeights();
    RETURN_IF_ERROR(UseLoggedSpeed());
    UseLoggedYawRate();
    for (const Moment& moment : moments_) motion_.samples.push_back(SampleOf(moment));
    const std::vector<bool> crashed = FindCrashes(stated);
    RemovePulses(&ForceSample::along_mps2, motion_.reach_s);
    RemovePulses(&ForceSample::side_mps2, side_reach_s_);
    std::vector<ForceSample> driven;
    for (size_t i = 0; i < moments_.size(); ++i) {
      const ForceSample& sample = motion_.samples[i];
      if (!crashed[i] && !moments_[i].is_doubtful && under_[sample.index].on_road &&
          IsMoving(moments_[i]) && sample.load_mps2 > 0.4 * kGravityMps2)
        driven.push_back(sample);
    }
    if (static_cast<double>(driven.size()) * motion_.step_s < 2) return TooLittleDriving();
    motion_.samples = std::move(driven);
    return std::move(motion_);
  }

 private:
  double ReachOf(const NoisySeries& series, int derivative) const {
    return std::max(least_reach_s_,
                    std::min(series.ReachFor(derivative, kWantedNoiseMps2), kLongestReachS));
  }

  bool IsMoving(const Moment& moment) const {
    return Length(moment.velocity) > std::max(0.06 * high_speed_mps_, 6 * speed_noise_mps_);
  }

  // Makes a moment every so often, wherever the log has no gap within reach.
  absl::Status FollowInPlan() {
    const NoisySeries x = CoordinateSeries(recording_, &Vec3::x);
    const NoisySeries z = CoordinateSeries(recording_, &Vec3::z);
    if (x.step_s() > 1.05) {
      return Error(
          reason::kBadFile,
          "it has a position every {:.3g} s, and a fit needs at least one a second; if its "
          "times are not in seconds, name their unit, as in time_ms",
          x.step_s());
    }
    // Things happen sooner in a small, slow car.
    const double quickest_s = 0.15 * std::clamp(std::sqrt(high_speed_mps_ / 50), 0.35, 1.0);
    least_reach_s_ = std::max(quickest_s, (x.step_s() > 0.3 ? 1.1 : 2.1) * x.step_s());
    const double reach_s = std::max(ReachOf(x, 2), ReachOf(z, 2));
    side_reach_s_ = motion_.reach_s = reach_s;
    motion_.side_noise_mps2 = motion_.along_noise_mps2 =
        std::max(x.NoiseAt(2, reach_s), z.NoiseAt(2, reach_s));
    speed_noise_mps_ = std::max(x.NoiseAt(1, reach_s), z.NoiseAt(1, reach_s));
    const size_t stride = std::max(1.0, std::min(quickest_s / 3 / x.step_s(), 1e9));
    motion_.step_s = static_cast<double>(stride) * x.step_s();
    const double gap_s = std::max(2.5 * x.step_s(), reach_s / 2);
    for (size_t first = 0, end = 1; end <= time_s_.size(); ++end) {
      if (end < time_s_.size() && time_s_[end] - time_s_[end - 1] < gap_s) continue;
      for (size_t i = first; i < end; i += stride) {
        if (std::min(time_s_[i] - time_s_[first], time_s_[end - 1] - time_s_[i]) < reach_s)
          continue;
        const NoisySeries::Fit in_x = x.At(i, reach_s);
        const NoisySeries::Fit in_z = z.At(i, reach_s);
        moments_.push_back(
            {i, {in_x.slope, 0, in_z.slope}, {in_x.second_derivative, 0, in_z.second_derivative}});
      }
      first = end;
    }
    return std::ranges::any_of(moments_, [&](const Moment& moment) { return IsMoving(moment); })
               ? absl::OkStatus()
               : TooLittleDriving();
  }

  // From the log, or from the road if that has clearly less noise.
  void AddHeights() {
    std::vector<double> of_road;
    of_road.reserve(under_.size());
    for (const RoadUnderCar& under : under_) of_road.push_back(under.height_m);
    const NoisySeries road(time_s_, std::move(of_road));
    const NoisySeries logged = CoordinateSeries(recording_, &Vec3::y);
    const bool knows_road = under_[moments_[0].index].across != Vec3{};
    const bool by_road =
        knows_road && (!recording_.has_heights || ReachOf(logged, 2) > 2 * ReachOf(road, 2));
    const NoisySeries& heights = by_road ? road : logged;
    const double reach_s = std::max(ReachOf(heights, 2), 2 * least_reach_s_);
    const bool shows_crests = heights.NoiseAt(2, reach_s) < 2 * kWantedNoiseMps2;
    for (Moment& moment : moments_) {
      const NoisySeries::Fit fit = heights.At(moment.index, reach_s);
      moment.velocity.y = fit.slope;
      moment.acceleration.y = shows_crests ? fit.second_derivative : 0;
    }
  }

  absl::Status UseLoggedSpeed() {
    if (recording_.speed.empty()) return absl::OkStatus();
    std::vector<double> ratios;
    for (const Moment& moment : moments_) {
      if (IsMoving(moment))
        ratios.push_back(recording_.speed[moment.index] / Length(moment.velocity));
    }
    const double per_mps = Quantile(std::move(ratios), 0.5);
    const auto is_about = [&](double unit) { return std::abs(per_mps / unit - 1) < 0.12; };
    // The others are km/h, mph, knots and cm/s.
    if (!is_about(1) && (recording_.speed_is_mps ||
                         !(is_about(3.6) || is_about(2.237) || is_about(1.944) || is_about(100)))) {
      return Error(reason::kBadFile,
                   "its speeds are {:.3g} times those that its positions and times give in m/s; "
                   "name each column's unit, as in time_ms, x_ft and speed_kmh",
                   per_mps);
    }
    std::vector<double> speeds_mps = recording_.speed;
    for (double& speed : speeds_mps) speed /= per_mps;
    const NoisySeries speed(time_s_, std::move(speeds_mps));
    const double reach_s = ReachOf(speed, 1);
    if (1.5 * reach_s > motion_.reach_s) return absl::OkStatus();
    for (Moment& moment : moments_) {
      moment.logged_speed = speed.At(moment.index, reach_s);
      // A speed from the wheels is wrong while they lock or spin.
      const double speed_mps = Length(moment.velocity);
      moment.is_doubtful = std::abs(moment.logged_speed->value - speed_mps) >
                           0.05 * speed_mps + 4 * speed_noise_mps_ + 2 * motion_.reach_s;
    }
    motion_.reach_s = reach_s;
    motion_.along_noise_mps2 = speed.NoiseAt(1, reach_s);
    return absl::OkStatus();
  }

  // A car's yaw swings about its path, so this is used only beside poor positions.
  void UseLoggedYawRate() {
    const double reach_s = 4 * least_reach_s_;
    if (recording_.yaw_rate.empty() || side_reach_s_ < reach_s) return;
    const NoisySeries yaw_rate(time_s_, recording_.yaw_rate);
    std::vector<double> logged;
    std::vector<double> ratios;
    for (const Moment& moment : moments_) {
      logged.push_back(yaw_rate.At(moment.index, reach_s).value);
      if (IsMoving(moment) &&
          std::abs(moment.TurnRateRps()) * Length(moment.velocity) > 8 * motion_.side_noise_mps2)
        ratios.push_back(logged.back() / moment.TurnRateRps());
    }
    const double ratio = Quantile(std::move(ratios), 0.5);
    const double per_rps = std::copysign(std::abs(ratio) > 8 ? 180 / std::numbers::pi : 1, ratio);
    if (std::abs(ratio / per_rps - 1) > 0.25) return;
    for (size_t i = 0; i < moments_.size(); ++i) {
      Moment& moment = moments_[i];
      const Vec3 change =
          Cross(kUp, moment.velocity) * (logged[i] / per_rps - moment.TurnRateRps());
      // In a spin, the car turns and its path does not.
      if (Length(change) < 0.3 * Length(moment.acceleration) + 4 * motion_.side_noise_mps2)
        moment.acceleration = moment.acceleration + change;
    }
    side_reach_s_ = reach_s / 2;
  }

  ForceSample SampleOf(const Moment& moment) const {
    const RoadUnderCar& under = under_[moment.index];
    const Vec3 ahead = DirectionOr(moment.velocity, kLook);
    const Vec3 level_up = DirectionOr(kUp - ahead * ahead.y, kUp);
    const Vec3 normal = Cross(ahead, under.across);
    // A car that crosses the road tells nothing of which way that leans.
    const Vec3 up =
        Length(normal) < 0.5 ? level_up : DirectionOr(normal.y < 0 ? -normal : normal, kUp);
    const Vec3 force = moment.acceleration + kUp * kGravityMps2;
    const std::optional<NoisySeries::Fit>& logged = moment.logged_speed;
    return {.index = moment.index,
            .time_s = time_s_[moment.index],
            .speed_mps = logged ? std::max(0.0, logged->value) : Length(moment.velocity),
            .along_mps2 = logged ? logged->slope + kGravityMps2 * ahead.y : Dot(force, ahead),
            .side_mps2 = Dot(force, Cross(up, ahead)),
            .load_mps2 = Dot(force, up),
            .surface_grip = under.grip};
  }

  // A crash or a jump in position is a force far beyond both the stated grip and the usual forces.
  std::vector<bool> FindCrashes(const Vehicle& stated) {
    const std::vector<ForceSample>& samples = motion_.samples;
    const auto force_mps2 = [&](size_t i) {
      return std::max(std::hypot(samples[i].along_mps2, samples[i].side_mps2),
                      Length(Horizontal(moments_[i].acceleration)));
    };
    std::vector<double> forces_mps2;
    for (size_t i = 0; i < samples.size(); ++i) {
      if (IsMoving(moments_[i])) forces_mps2.push_back(force_mps2(i));
    }
    const double usual_mps2 = Quantile(std::move(forces_mps2), 0.9);
    const double before_s = std::max(motion_.reach_s, side_reach_s_) + 0.3;
    std::vector<bool> crashed(samples.size());
    std::vector<double> starts_s;
    double until_s = -kInfinity;
    for (size_t i = 0; i < samples.size(); ++i) {
      const double squared = Square(std::min(samples[i].speed_mps, 1.5 * high_speed_mps_));
      const double stated_mps2 = BrakingLimitMps2(stated, {}, squared) + DragMps2(stated, squared);
      if (force_mps2(i) > 2 * std::max(usual_mps2, stated_mps2)) {
        if (samples[i].time_s > until_s) starts_s.push_back(samples[i].time_s);
        until_s = samples[i].time_s + before_s + 1.5;
        for (size_t j = i;
             j > 0 && !crashed[j - 1] && samples[j - 1].time_s > samples[i].time_s - before_s; --j)
          crashed[j - 1] = true;
      }
      crashed[i] = samples[i].time_s <= until_s;
    }
    if (!starts_s.empty()) {
      notes_.push_back(
          fmt::format("crashes and jumps in position were left out: {}, first {:.1f} s in",
                      starts_s.size(), starts_s[0] - time_s_[0]));
    }
    return crashed;
  }

  // A running median. A knock, once smoothed, lasts about as long as the smoothing reaches.
  void RemovePulses(double ForceSample::* force, double reach_s) {
    std::vector<ForceSample>& samples = motion_.samples;
    const size_t reach = std::lround(1.3 * reach_s / motion_.step_s - 0.2);
    std::vector<double> raw;
    raw.reserve(samples.size());
    for (const ForceSample& sample : samples) raw.push_back(sample.*force);
    for (size_t i = 0; i < samples.size(); ++i) {
      const size_t first = i - std::min(i, reach);
      const auto window =
          std::span(raw).subspan(first, std::min(i + reach + 1, raw.size()) - first);
      samples[i].*force = Quantile({window.begin(), window.end()}, 0.5);
    }
  }

  const Recording& recording_;
  std::span<const double> time_s_;
  double high_speed_mps_;
  std::vector<std::string>& notes_;
  double least_reach_s_ = 0;
  double side_reach_s_ = 0;
  double speed_noise_mps_ = 0;
  std::vector<RoadUnderCar> under_;  // By row of the recording.
  std::vector<Moment> moments_;
  Motion motion_;  // Until the end, it has a sample for each moment.
};

}  // namespace

absl::StatusOr<Motion> MotionOf(const Recording& recording, const RoadFromAbove* road,
                                const Vehicle& stated, std::vector<std::string>& notes) {
  constexpr double kFastestCarMps = 200;
  const double high_speed_mps = HighSpeedMps(recording);
  if (recording.time_s.size() < 8 || high_speed_mps < 0.1) return TooLittleDriving();
  if (high_speed_mps > kFastestCarMps) {
    return Error(
        reason::kBadFile,
        "its car moves at {:.0f} m/s; if its positions are not in metres, name their unit, "
        "as in x_cm, or give --frame",
        high_speed_mps);
  }
  return MotionFinder(recording, high_speed_mps, notes).Run(road, stated);
}

}  // namespace trackd
