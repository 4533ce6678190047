#include "core/recording/vehicle_fit.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <span>
#include <utility>

#include "core/base/errors.h"
#include "core/recording/control_delay.h"
#include "core/recording/force_peaks.h"
#include "core/recording/motion.h"
#include "core/recording/noisy_series.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

using Peaks = std::vector<ForceAtSpeed>;

// A peak that is further below a limit than this share was not at the limit, and costs no more.
constexpr double kOffLimit = 0.1;

double MissOfPeak(double force_mps2, double limit_mps2) {
  return std::min(std::abs(force_mps2 / limit_mps2 - 1), kOffLimit);
}

// The tyres' grip there, as a share of what they have at rest on level ground.
double GripShareAt(const Vehicle& vehicle, const ForceAtSpeed& at) {
  return TyreLimitsAt(vehicle, Square(at.speed_mps), at.load_mps2).share;
}

// The grip at rest that the peaks reach. It adds how far they are from that to `cost`.
double TyreLevelMps2(const Vehicle& vehicle, const Peaks& peaks, double& cost) {
  std::vector<double> levels_mps2;
  for (const ForceAtSpeed& peak : peaks)
    levels_mps2.push_back(peak.force_mps2 / GripShareAt(vehicle, peak));
  const double level_mps2 = TopLevel(levels_mps2);
  for (const double own_mps2 : levels_mps2) cost += MissOfPeak(own_mps2, level_mps2);
  return level_mps2;
}

// A bend was not taken at the limit if one as tight was taken faster. Without this, gathering speed
// round a circle would look like downforce. `corners` are in rising order of speed.
Peaks WithoutEasyBends(const Peaks& corners) {
  Peaks kept;
  double tightest_per_m = 0;
  for (size_t i = corners.size(); i-- > 0;) {
    const double curvature_per_m = corners[i].force_mps2 / Square(corners[i].speed_mps);
    if (curvature_per_m > 1.05 * tightest_per_m) kept.push_back(corners[i]);
    tightest_per_m = std::max(tightest_per_m, curvature_per_m);
  }
  return kept;
}

double PushAtPeakMps2(const Vehicle& vehicle, const ForceAtSpeed& peak) {
  return peak.force_mps2 + DragMps2(vehicle, Square(peak.speed_mps));
}

// Sets the least drive and power that reach the peaks of acceleration, with the vehicle's drag.
// Returns how far the peaks are from that engine.
double FitEngineToPeaks(const Peaks& peaks, Vehicle& vehicle) {
  std::vector<double> pushes_mps2;
  std::vector<double> powers;
  for (const ForceAtSpeed& peak : peaks) {
    pushes_mps2.push_back(PushAtPeakMps2(vehicle, peak));
    powers.push_back(pushes_mps2.back() * peak.speed_mps);
  }
  vehicle.drive_mps2 = TopLevel(pushes_mps2);
  vehicle.power_w_per_kg = TopLevel(powers);
  double cost = 0;
  for (const ForceAtSpeed& peak : peaks) {
    // Errors count against a scale that more drag cannot inflate.
    const double miss_mps2 = PushAtPeakMps2(vehicle, peak) - EngineMps2(vehicle, peak.speed_mps);
    const double scale_mps2 = std::ranges::max(peaks, {}, &ForceAtSpeed::force_mps2).force_mps2;
    cost += MissOfPeak(scale_mps2 + miss_mps2, scale_mps2);
  }
  return cost;
}

class VehicleFitter {
 public:
  VehicleFitter(const Recording& recording, const Motion& motion, VehicleFit& fit)
      : recording_(recording),
        motion_(motion),
        stated_(fit.vehicle),
        fit_(fit),
        vehicle_(fit.vehicle) {
    std::vector<double> speeds_mps;
    speeds_mps.reserve(motion.samples.size());
    for (const ForceSample& sample : motion.samples) speeds_mps.push_back(sample.speed_mps);
    fastest_mps_ = Quantile(std::move(speeds_mps), 0.998);
  }

  // Each of the first two needs what the other finds, so they take turns.
  void Run() {
    for (int round = 0; round < 3; ++round) {
      fit_.numbers.clear();
      FitTyres();
      FitEngine();
    }
    FitTopSpeed();
    // The driven wheels must be able to pass on the drive that was seen.
    std::vector<double> shares;
    for (const ForceAtSpeed& peak : AccelerationPeaks(false)) {
      shares.push_back(PushAtPeakMps2(vehicle_, peak) /
                       (vehicle_.braking_mps2 * GripShareAt(vehicle_, peak)));
    }
    const double share = std::min(TopLevel(std::move(shares)), 1.0);
    if (share > vehicle_.driven_share)
      Set(&Vehicle::driven_share, share, "the log shows only the least that it can be");
  }

 private:
  void Set(double Vehicle::* value, double to, const char* unseen) {
    const VehicleField& field = *std::ranges::find(kVehicleFields, value, &VehicleField::value);
    vehicle_.*value = std::clamp(to, field.low, field.high);
    fit_.numbers.push_back({value, unseen});
  }

  // If it is unseen, `found` is only a lower bound.
  void SetLimit(double Vehicle::* value, double found, const char* unseen) {
    Set(value, unseen == nullptr ? found : std::max(found, stated_.*value), unseen);
  }

  // How much of its sideways grip the car uses, by the fit so far.
  double CorneringShare(const ForceSample& sample) const {
    return std::abs(sample.side_mps2) /
           (vehicle_.lateral_grip_mps2 * sample.surface_grip *
            GripShareAt(vehicle_, {sample.speed_mps, sample.load_mps2}));
  }

  // Whether a pedal is within a range for all of the time that bears on this sample.
  bool StaysWithin(const std::vector<double>& pedal, const ForceSample& sample, double low,
                   double high) const {
    const std::vector<double>& time_s = recording_.time_s;
    const double acts_s = sample.time_s - fit_.delay_s.value_or(0);
    size_t i = std::ranges::lower_bound(time_s, acts_s - motion_.reach_s) - time_s.begin();
    for (; i < time_s.size() && time_s[i] <= acts_s + motion_.reach_s; ++i) {
      if (pedal[i] < low || pedal[i] > high) return false;
    }
    return true;
  }

  bool MayBeFlatOut(const ForceSample& sample) const {
    return recording_.throttle.empty() || StaysWithin(recording_.throttle, sample, 0.95, kInfinity);
  }

  size_t LeastCount() const {
    return std::max(1L, std::lround(motion_.reach_s / 2 / motion_.step_s));
  }

  // Those that are clear of the noise, and of what any gentle drive has.
  Peaks TyrePeaks(const Peaks& forces, double noise_mps2, double stated_mps2) const {
    Peaks peaks = PeaksBySpeed(forces, noise_mps2, LeastCount(),
                               [&](const ForceAtSpeed& at) { return GripShareAt(vehicle_, at); });
    std::erase_if(peaks, [&](const ForceAtSpeed& peak) {
      return peak.force_mps2 < std::max(5 * noise_mps2, 0.25 * std::min(stated_mps2, 10.0));
    });
    return peaks;
  }

  // Cornering and braking each have a level of their own, and grow alike with downforce.
  void FitTyres() {
    Peaks sideways;
    Peaks slowing;
    Peaks straight;
    for (const ForceSample& s : motion_.samples) {
      sideways.push_back({s.speed_mps, s.load_mps2, std::abs(s.side_mps2) / s.surface_grip});
      const double braking_mps2 = -s.along_mps2 - DragMps2(vehicle_, Square(s.speed_mps));
      const double cornering = CorneringShare(s);
      if (braking_mps2 <= 0 || cornering > 0.6) continue;
      slowing.push_back({s.speed_mps, s.load_mps2,
                         braking_mps2 / s.surface_grip / std::sqrt(1 - Square(cornering))});
      if (cornering < 0.2) straight.push_back(slowing.back());
    }
    const Peaks corners =
        WithoutEasyBends(TyrePeaks(sideways, motion_.side_noise_mps2, stated_.lateral_grip_mps2));
    const Peaks stops = TyrePeaks(slowing, motion_.along_noise_mps2, stated_.braking_mps2);
    // The downforce that doubles the load at the highest speed.
    const double doubling_per_m = kGravityMps2 / Square(fastest_mps_);
    Vehicle tried = vehicle_;
    const SearchedRange range = SearchFromZero(4 * doubling_per_m, [&](double downforce_per_m) {
      tried.downforce_per_m = downforce_per_m;
      double cost = 0;
      TyreLevelMps2(tried, corners, cost);
      TyreLevelMps2(tried, stops, cost);
      return cost;
    });
    if (range.high - range.low > 0.4 * (doubling_per_m + range.best)) {
      Set(&Vehicle::downforce_per_m,
          corners.empty() && stops.empty()
              ? stated_.downforce_per_m
              : std::clamp(stated_.downforce_per_m, range.low, range.high),
          "the car is not at its limit over a wide range of speeds");
    } else {
      // A little may as well be the driver's doing.
      const bool is_none = range.low < 0.08 * doubling_per_m && stated_.downforce_per_m == 0;
      Set(&Vehicle::downforce_per_m, is_none ? 0 : range.best, nullptr);
    }
    double cost = 0;
    SetLimit(&Vehicle::lateral_grip_mps2, TyreLevelMps2(vehicle_, corners, cost),
             corners.empty() ? "the car never corners hard" : nullptr);
    FitBraking(stops, TyrePeaks(straight, motion_.along_noise_mps2, stated_.braking_mps2));
  }

  // Where the pedal is in the hardest stops. A log that does not say is taken to show the limit.
  double HardBrakePedal() const {
    std::vector<double> pressed;
    std::ranges::copy_if(recording_.brake, std::back_inserter(pressed),
                         [](double pedal) { return pedal > 0.1; });
    return pressed.empty() ? 1 : std::min(Quantile(std::move(pressed), 0.97), 1.0);
  }

  // A driver corners at the limit, but keeps some of its braking in hand. So while the pedal has
  // travel left, braking is raised towards its stated share of the cornering grip.
  void FitBraking(const Peaks& stops, const Peaks& straight_stops) {
    constexpr double kMostInHand = 1.12;
    double cost = 0;
    const double seen_mps2 = TyreLevelMps2(vehicle_, stops, cost);
    const bool is_gentle = !recording_.brake.empty() && std::ranges::max(recording_.brake) < 0.5;
    const char* const unseen = "the car never brakes hard in a fairly straight line";
    if (stops.size() < 2 || is_gentle) return SetLimit(&Vehicle::braking_mps2, seen_mps2, unseen);
    const double likely_mps2 =
        std::clamp(vehicle_.lateral_grip_mps2 * stated_.braking_mps2 / stated_.lateral_grip_mps2,
                   seen_mps2, seen_mps2 / HardBrakePedal());
    // A level that is reached on straights at many speeds is the driver's limit.
    const auto at_level = std::ranges::count_if(straight_stops, [&](const ForceAtSpeed& stop) {
      return stop.force_mps2 > 0.93 * seen_mps2 * GripShareAt(vehicle_, stop);
    });
    const bool is_near = likely_mps2 <= kMostInHand * seen_mps2;
    if (is_near || at_level >= 5) {
      Set(&Vehicle::braking_mps2, std::min(likely_mps2, kMostInHand * seen_mps2), nullptr);
    } else {
      Set(&Vehicle::braking_mps2, likely_mps2, unseen);
    }
  }

  Peaks AccelerationPeaks(bool only_flat_out) const {
    Peaks forces;
    for (const ForceSample& s : motion_.samples) {
      if (s.along_mps2 > -motion_.along_noise_mps2 && (!only_flat_out || MayBeFlatOut(s)))
        forces.push_back({s.speed_mps, s.load_mps2, s.along_mps2});
    }
    Peaks peaks = PeaksBySpeed(forces, motion_.along_noise_mps2, LeastCount(),
                               [](const ForceAtSpeed& /*at*/) { return 1.0; });
    std::erase_if(peaks, [&](const ForceAtSpeed& peak) {
      return peak.force_mps2 < 2 * motion_.along_noise_mps2 + 0.1;
    });
    return peaks;
  }

  // From the moments at speed when neither pedal is pressed, if there is a second of those.
  std::optional<double> CoastingDragPerM() const {
    if (recording_.throttle.empty() || recording_.brake.empty()) return std::nullopt;
    std::vector<double> drags_per_m;
    for (const ForceSample& s : motion_.samples) {
      if (s.speed_mps > fastest_mps_ / 2 && CorneringShare(s) < 0.4 &&
          StaysWithin(recording_.throttle, s, 0, 0.01) && StaysWithin(recording_.brake, s, 0, 0.01))
        drags_per_m.push_back(-s.along_mps2 / Square(s.speed_mps));
    }
    if (static_cast<double>(drags_per_m.size()) * motion_.step_s < 1) return std::nullopt;
    return Quantile(std::move(drags_per_m), 0.5);
  }

  // Drag is what bends the acceleration away from min(drive, power / v).
  void FitDrag(const Peaks& peaks) {
    const char* unseen = "the car neither coasts nor accelerates over a wide range of speeds";
    SearchedRange range{.high = kInfinity};
    if (peaks.size() >= 4) {
      const double most_mps2 = std::ranges::max(peaks, {}, &ForceAtSpeed::force_mps2).force_mps2;
      const double halting_per_m = most_mps2 / Square(fastest_mps_);
      Vehicle tried = vehicle_;
      range = SearchFromZero(2 * halting_per_m, [&](double drag_per_m) {
        tried.drag_per_m = drag_per_m;
        return FitEngineToPeaks(peaks, tried);
      });
      if (range.high - range.low < std::max(0.6 * range.best, 0.1 * halting_per_m))
        unseen = nullptr;
    }
    const std::optional<double> coasting = CoastingDragPerM();
    if (unseen == nullptr || coasting) {
      Set(&Vehicle::drag_per_m, unseen == nullptr ? range.best : *coasting, nullptr);
    } else {
      Set(&Vehicle::drag_per_m, std::clamp(stated_.drag_per_m, range.low, range.high), unseen);
    }
  }

  void FitEngine() {
    const Peaks peaks = AccelerationPeaks(true);
    FitDrag(peaks);
    Vehicle flat_out = vehicle_;
    FitEngineToPeaks(peaks, flat_out);
    // Each limit shows where the car reaches it, and is well short of the other.
    int at_drive = 0;
    int at_power = 0;
    for (const ForceAtSpeed& peak : peaks) {
      const double push_mps2 = PushAtPeakMps2(vehicle_, peak);
      const double of_drive = push_mps2 / flat_out.drive_mps2;
      const double of_power = push_mps2 * peak.speed_mps / flat_out.power_w_per_kg;
      at_drive += of_drive > 0.93 && of_power < 0.9 ? 1 : 0;
      at_power += of_power > 0.93 && of_drive < 0.9 ? 1 : 0;
    }
    Vehicle used = vehicle_;
    FitEngineToPeaks(AccelerationPeaks(false), used);
    shows_engine_ = at_drive >= 2 || at_power >= 2;
    SetLimit(&Vehicle::drive_mps2, at_drive >= 2 ? flat_out.drive_mps2 : used.drive_mps2,
             at_drive >= 2 ? nullptr : "the car is never flat out at low speed");
    SetLimit(&Vehicle::power_w_per_kg,
             at_power >= 2 ? flat_out.power_w_per_kg : used.power_w_per_kg,
             at_power >= 2 ? nullptr : "the car is never flat out where power limits it");
  }

  // The highest speed is a limit if the car stays at it, with no bend to hold it back.
  void FitTopSpeed() {
    std::vector<double> held_mps;
    for (const ForceSample& s : motion_.samples) {
      if (s.speed_mps > 0.98 * fastest_mps_ && CorneringShare(s) < 0.7 && MayBeFlatOut(s) &&
          std::abs(s.along_mps2) < 0.02 * vehicle_.drive_mps2 + motion_.along_noise_mps2)
        held_mps.push_back(s.speed_mps);
    }
    const bool is_held =
        static_cast<double>(held_mps.size()) * motion_.step_s > std::max(1.0, 4 * motion_.reach_s);
    if (is_held && shows_engine_) {
      Set(&Vehicle::top_speed_mps, Quantile(std::move(held_mps), 0.5), nullptr);
    } else {
      SetLimit(&Vehicle::top_speed_mps, fastest_mps_,
               "the car never stays flat out at its highest speed");
    }
  }

  const Recording& recording_;
  const Motion& motion_;
  const Vehicle stated_;
  VehicleFit& fit_;
  Vehicle& vehicle_;  // The fit's.
  double fastest_mps_ = 0;
  bool shows_engine_ = false;
};

}  // namespace

absl::StatusOr<VehicleFit> FitVehicle(const Recording& recording, const RoadFromAbove* road,
                                      const Vehicle& stated) {
  VehicleFit fit{.vehicle = stated};
  fit.vehicle.engine_curve = {};
  fit.vehicle.tyre_curve = {};
  fit.vehicle.grip_table = {};
  ASSIGN_OR_RETURN(const Motion motion, MotionOf(recording, road, stated, fit.notes));
  fit.driven_s = static_cast<double>(motion.samples.size()) * motion.step_s;
  fit.delay_s = ControlDelayS(recording, motion);
  VehicleFitter(recording, motion, fit).Run();
  if (motion.reach_s > 0.8) {
    fit.notes.push_back(fmt::format(
        "warning: the log is so noisy or coarse that it was smoothed over {:.1f} s, so braking may "
        "come out too low",
        2 * motion.reach_s));
  }
  return fit;
}

}  // namespace trackd
