#include "core/race/pace_control.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/random.h"
#include "core/race/timing/lap_position.h"
#include "core/road/locate/hint.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

constexpr double kLeastPace = 0.1;
constexpr double kPaceChangePerS = 0.2;  // So that no change of pace upsets a car in a bend.
constexpr double kMostVariation = 0.3;   // Of a driver with no consistency at all.
constexpr double kLongestPaceTickS = 60;

constexpr float kLateBrakingPace = 1.12F;
constexpr float kTooFastPace = 1.06F;

// SplitMix64's finaliser.
std::uint64_t ScrambledBits(std::uint64_t bits) {
  bits += 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

}  // namespace

void TargetLap::Guess(const DriverQueries& driver) {
  constexpr int kSamples = 16;
  constexpr double kOverIdeal = 1.07;  // A driver that is still learning its car takes about this.
  const Vehicle& vehicle = driver.vehicle();
  const Road& road = driver.road();
  const double lap_m = road.paths()[0].length_m;
  const double sample_m = lap_m / (kParts * kSamples);
  full_s_ = {};
  double speed_mps = vehicle.top_speed_mps / 2;
  for (std::uint32_t i = 0; i < kParts * kSamples; ++i) {
    const double along_m = (i + 0.5) * sample_m;
    const double station_m = driver.route_view().reversed() ? lap_m - along_m : along_m;
    const StepIndex index = StepAtStation(road, 0, station_m);
    const Step& step = road.steps()[index];
    const double share = Clamp01((station_m - step.station_m) / std::max(step.length_m, 1e-12));
    speed_mps = std::max(std::min(driver.TargetSpeedMps({index, share}),
                                  SpeedAtFullThrottleMps(vehicle, {}, speed_mps, 0, sample_m)),
                         0.02 * vehicle.top_speed_mps);
    full_s_[i / kSamples] += static_cast<float>(kOverIdeal * sample_m / speed_mps);
  }
}

void TargetLap::Advance(const RaceMoment& now, double share, double pace, bool free,
                        double target_s, bool catches_up) {
  const std::uint32_t part =
      std::min(static_cast<std::uint32_t>(Clamp01(share) * kParts), kParts - 1);
  if (part_ == kParts) {
    Guess(now.driver);
    if (!now.driver.road().paths()[0].path->closed && part == 0) lap_s_ = 0;
  }
  if (!free) part_s_ = lap_s_ = -1;
  if (part_s_ >= 0) part_s_ += static_cast<float>(now.tick_s * std::cbrt(pace));
  if (lap_s_ >= 0) lap_s_ += static_cast<float>(now.tick_s);
  const bool enters = part_ < kParts && part == (part_ + 1) % kParts;
  if (enters) {
    // A spin says little about the next lap.
    if (part_s_ > 0) full_s_[part_] = std::min(part_s_, 1.5F * full_s_[part_]);
    const bool pulls_away = part == 0 && lap_s_ < 0 &&
                            now.speed_mps.value_or(0) < now.driver.TargetSpeedMps(now.place) / 3;
    part_s_ = pulls_away ? -1 : 0;
    if (part == 0) lap_s_ = 0;
  } else if (part != part_) {
    part_s_ = -1;
  }
  const auto target = static_cast<float>(target_s);
  const bool retargeted = std::exchange(target_s_, target) != target;
  if (std::exchange(part_, part) == part && !retargeted) return;

  // The root is the ratio of the time at full pace to the time that is wanted.
  double root = std::accumulate(full_s_.begin(), full_s_.end(), 0.0) / target_s;
  if (enters && catches_up && lap_s_ >= 0 && root < 1.04) {
    const double left_s = std::accumulate(full_s_.begin() + part, full_s_.end(), 0.0);
    root = std::clamp(left_s / std::max(target_s - lap_s_, 1e-9), 0.96 * root, 1.04 * root);
  }
  pace_ = static_cast<float>(std::clamp(root * root * root, kLeastPace, 1.0));
}

bool TargetLap::IsSound() const {
  return std::ranges::all_of(full_s_, [](float time_s) { return time_s >= 0 && time_s < 1e30; }) &&
         std::isfinite(part_s_) && std::isfinite(lap_s_) && pace_ > 0 && pace_ <= 1 &&
         part_ <= kParts;
}

void PaceControl::Order(const DriverStyle& style, RaceOrders& orders) const {
  const float first_pace = style.adapts ? static_cast<float>(style.adapts->most_pace) : 1;
  const float pace = started() ? pace_ : first_pace;
  orders.pace = {pace * (mistake_ == Mistake::kTooFast ? kTooFastPace : 1),
                 pace * (mistake_ == Mistake::kLateBraking ? kLateBrakingPace : 1)};
  if (hesitation_s_ > 0)
    orders.most_speed_mps = std::min<double>(orders.most_speed_mps, hesitation_mps_);
}

double PaceControl::Draw(std::uint64_t seed) {
  return UniformFromBits(ScrambledBits(seed + draws_++));
}

// The driver lifts off for about a second, but not so as to stall a car that is pulling away.
void PaceControl::Hesitate(const RaceMoment& now, std::uint64_t seed) {
  const double length_s = 0.6 + 0.8 * Draw(seed);
  if (now.speed_mps.value_or(0) < 0.05 * now.driver.vehicle().top_speed_mps) return;
  hesitation_s_ = static_cast<float>(length_s);
  hesitation_mps_ = static_cast<float>(now.speed_mps.value_or(0));
}

void PaceControl::MakeMistake(const RaceMoment& now, std::uint64_t seed) {
  const double kind = 3 * Draw(seed);
  Mistake& coming = in_bend_ != 0 ? next_mistake_ : mistake_;
  if (kind >= 2 || coming != Mistake::kNone) return Hesitate(now, seed);
  coming = kind < 1 ? Mistake::kLateBraking : Mistake::kTooFast;
}

// A bend lasts from where the target speed starts to fall until it has begun to rise again.
void PaceControl::FollowBends(const RaceMoment& now, const DriverStyle& style, std::uint64_t seed) {
  const auto target_mps = static_cast<float>(now.driver.TargetSpeedMps(now.place));
  extreme_mps_ =
      in_bend_ != 0 ? std::min(extreme_mps_, target_mps) : std::max(extreme_mps_, target_mps);
  if (in_bend_ != 0 ? target_mps <= 1.08 * extreme_mps_ : target_mps >= 0.92 * extreme_mps_) return;
  extreme_mps_ = target_mps;
  in_bend_ ^= 1U;
  if (in_bend_ != 0) return;
  // Whoever has gone in too deep is late on the throttle, so no mistake is a gain.
  if (std::exchange(mistake_, std::exchange(next_mistake_, Mistake::kNone)) != Mistake::kNone)
    Hesitate(now, seed);
  if (style.consistency < 1) variation_ = static_cast<float>(Draw(seed));
}

// A lead changes by about a third of a second each second for each unit of pace. These gains close
// half of a gap in a quarter of a minute, and overshoot little.
double PaceControl::AdaptedPace(const AdaptivePace& adapts, double lead_s, double tick_s) {
  constexpr double kPacePerS = 0.15;
  constexpr double kSettlingS = 60;
  const auto limited = [&](double pace) {
    return std::clamp(pace, adapts.least_pace, adapts.most_pace);
  };
  const double change = std::isnan(lead_s) ? 0 : kPacePerS * (adapts.lead_s - lead_s);
  const double pace = limited(limited(settled_pace_) + change);
  settled_pace_ = static_cast<float>(
      std::lerp(limited(settled_pace_), pace, std::min(tick_s / kSettlingS, 1.0)));
  return pace;
}

void PaceControl::Advance(const RaceMoment& moment, const DriverStyle& style, std::uint64_t car_id,
                          double lead_s, bool free) {
  RaceMoment now = moment;
  now.tick_s = std::min(now.tick_s, kLongestPaceTickS);
  const std::uint64_t seed = ScrambledBits(ScrambledBits(style.seed) ^ car_id);
  // Mistakes come at random, so the distances between them are exponential.
  const auto draw_distance = [&] { return static_cast<float>(-std::log(1 - Draw(seed))); };
  if (!started()) {
    variation_ = static_cast<float>(Draw(seed));
    until_mistake_ = draw_distance();
  }
  if (hesitation_s_ > 0) {
    hesitation_s_ -= static_cast<float>(now.tick_s);
    hesitation_mps_ *= static_cast<float>(1 - std::min(0.05 * now.tick_s, 0.1));
  }
  FollowBends(now, style, seed);

  const std::optional<double> share = ShareOfLap(now.driver.route_view(), now.place);
  if (share && share_ >= 0 && free) {
    const double driven = *share - share_ - std::nearbyint(*share - share_);
    until_mistake_ -= static_cast<float>(driven * style.mistakes_per_lap);
    if (until_mistake_ < 0) {
      until_mistake_ += draw_distance();
      if (style.mistakes_per_lap > 0) MakeMistake(now, seed);
    }
  }
  share_ = static_cast<float>(Clamp01(share.value_or(0)));
  if (!share) share_ = -1;
  if (!free || style.mistakes_per_lap == 0) mistake_ = next_mistake_ = Mistake::kNone;

  if (style.target_lap_s == 0) {
    target_lap_ = {};
  } else if (share) {
    target_lap_.Advance(now, *share, steady_pace_, free, style.target_lap_s, !style.adapts);
  }
  const double steady =
      target_lap_.pace() * (style.adapts ? AdaptedPace(*style.adapts, lead_s, now.tick_s) : 1);
  const double wanted =
      std::max(steady * (1 - kMostVariation * (1 - style.consistency) * variation_), kLeastPace);
  const double most_change = started() ? kPaceChangePerS * now.tick_s : kInfinity;
  steady_pace_ = static_cast<float>(std::max(steady, kLeastPace));
  pace_ = static_cast<float>(std::clamp(wanted, pace_ - most_change, pace_ + most_change));
}

bool PaceControl::IsSound() const {
  const auto is_share = [](float value) { return value >= 0 && value <= 1; };
  return target_lap_.IsSound() && is_share(pace_) && is_share(steady_pace_) &&
         is_share(settled_pace_) && is_share(variation_) && is_share(std::abs(share_)) &&
         std::isfinite(extreme_mps_ + until_mistake_ + hesitation_s_ + hesitation_mps_) &&
         hesitation_mps_ >= 0 && mistake_ <= Mistake::kTooFast &&
         next_mistake_ <= Mistake::kTooFast && in_bend_ <= 1;
}

}  // namespace trackd
