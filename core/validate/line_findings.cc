#include "core/validate/line_findings.h"

#include <fmt/core.h>

#include <numbers>
#include <optional>

#include "core/base/interruption.h"
#include "core/road/locate/steps_around.h"
#include "core/road/speed/lap.h"
#include "core/road/speed/line_surface.h"
#include "core/road/speed/step_incline.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

// A line that was planned at full lock measures a little more here and there.
constexpr double kLockTolerance = 1.05;

// The worst place of one stretch that has a fault.
struct LineFault {
  double severity = 0;
  StepIndex step = kNone;
  LineSample sample;
  double speed_mps = 0;
  double length_m = 0;  // Of the whole stretch,
  double turn_rad = 0;  // and how far the line turns along it.
  double clear_m = 0;   // Since its end.
};

// Gathers the samples of one path that have a fault into stretches.
class LineFaults {
 public:
  // Faults that are less than `apart_m` from each other are one.
  explicit LineFaults(double apart_m) : apart_m_(apart_m) {}

  // Takes every sample in turn. One that is sound has no severity.
  void Note(double severity, StepIndex step, const LineSample& sample, double speed_mps = 0) {
    if (severity <= 0) {
      if (!faults_.empty()) faults_.back().clear_m += sample.gap_m;
      return;
    }
    if (faults_.empty() || faults_.back().clear_m > apart_m_) faults_.emplace_back();
    LineFault& fault = faults_.back();
    if (severity > fault.severity)
      fault = {severity, step, sample, speed_mps, fault.length_m, fault.turn_rad};
    fault.length_m += sample.gap_m;
    fault.turn_rad += sample.gap_m * sample.curvature_per_m;
    fault.clear_m = 0;
  }

  const std::vector<LineFault>& faults() const { return faults_; }

 private:
  double apart_m_;
  std::vector<LineFault> faults_;
};

class LineInspector {
 public:
  LineInspector(const RouteView& route_view, const Vehicle& vehicle, int line)
      : route_view_(route_view),
        road_(route_view.road()),
        vehicle_(vehicle.AsDriven()),
        line_(line),
        steps_(AllSteps(road_)),
        samples_(route_view, line, vehicle.length_m, steps_),
        has_jumps_(HasJumps(road_)) {}

  std::vector<Finding> Run() {
    for (std::uint32_t path = 0; path < road_.paths().size(); ++path) {
      CheckBendsAndHoles(road_.paths()[path]);
      CheckCrests(path);
    }
    return std::move(findings_);
  }

 private:
  void Add(Finding::Kind kind, const LineFault& fault, const std::string& what,
           bool avoidable = false) {
    const Step& step = road_.steps()[fault.step];
    const Slot slot = fault.sample.driven < 0.5 ? step.from : step.to;
    findings_.push_back(
        {kind, slot, fmt::format("interface {} {}", Number(road_.sections()[slot].iface->id), what),
         avoidable});
  }

  // Through a bend that turns by an angle a, with w of the road to spare beside the vehicle, the
  // widest arc touches the inner wall: radius = inner radius + w / (1 - cos(a / 2)).
  double WidestRadiusM(const LineFault& bend) const {
    const Place place{bend.step, bend.sample.driven};
    const Vec3 half = road_.HalfAt(place);
    const Edges edges = EdgesAt(road_, place.step, place.share);
    const bool turns_right = bend.sample.curvature_per_m > 0;
    const double inward_m = Dot(bend.sample.point - road_.MiddleAt(place), DirectionOr(half, {})) *
                            (turns_right ? 1 : -1);
    const double inside_m =
        Length(half) + edges[turns_right ? 1 : 0].kerb_m - inward_m - vehicle_.width_m / 2;
    const double spare_m =
        std::max(0.0, 2 * Length(half) + edges[0].kerb_m + edges[1].kerb_m - vehicle_.width_m);
    const double turn_rad = std::clamp(std::abs(bend.turn_rad), 1e-3, std::numbers::pi);
    return bend.length_m / std::max(turn_rad, std::abs(bend.turn_rad)) - inside_m +
           spare_m / (1 - std::cos(turn_rad / 2));
  }

  bool IsInMiddle(StepIndex step) const {
    return road_.sections()[road_.steps()[step].from].iface->MatchingT(line_) == 0.5 &&
           road_.sections()[road_.steps()[step].to].iface->MatchingT(line_) == 0.5;
  }

  void CheckBendsAndHoles(const PathLayout& path) {
    const double lock_per_m = MostCurvaturePerM(vehicle_);
    LineFaults bends(vehicle_.length_m / 2);
    LineFaults holes(vehicle_.length_m);
    for (StepIndex step = path.first_step; step < path.end_step; ++step) {
      CheckInterruptionSometimes();
      const std::span<const LineSample> own = samples_.Of(step);
      const bool plain = HasPlainSurface(road_, step);
      for (size_t i = 0; i + 1 < own.size(); ++i) {
        bends.Note(std::abs(own[i].curvature_per_m) - kLockTolerance * lock_per_m, step, own[i]);
        // A tyre may overhang a hole by half of its own width.
        const Surface surface =
            plain ? Surface()
                  : SurfaceBetween(route_view_, step, own[i], own[i + 1], 0.9 * vehicle_.width_m);
        holes.Note(surface.hole && !surface.jump ? 1 : 0, step, own[i]);
      }
    }
    for (const LineFault& bend : bends.faults()) {
      const bool avoidable = WidestRadiusM(bend) * lock_per_m >= 1;
      // Until a line has been planned, it is only the road's middle.
      if (avoidable && IsInMiddle(bend.step)) continue;
      Add(Finding::Kind::kTooTight, bend,
          fmt::format("is in a bend where line {} has a radius of {:.2f} m, and the vehicle's "
                      "steering lock allows {:.2f} m; {}",
                      line_, 1 / std::abs(bend.sample.curvature_per_m), 1 / lock_per_m,
                      avoidable ? "optimise the line" : "widen the bend"),
          avoidable);
    }
    for (const LineFault& hole : holes.faults()) {
      Add(Finding::Kind::kLineInHole, hole,
          fmt::format("is where line {} runs into a hole; optimise the line, or move it", line_));
    }
  }

  // Drives the path as if it had no crests, and notes where that would lift the vehicle off it.
  void CheckCrests(std::uint32_t index) {
    const PathLayout& path = road_.paths()[index];
    const auto own_steps =
        std::span(steps_).subspan(path.first_step, path.end_step - path.first_step);
    const auto has_crest = [&](StepIndex step) {
      return std::ranges::any_of(samples_.Of(step), [&](const LineSample& sample) {
        return -sample.dip_per_m * Square(vehicle_.top_speed_mps) > kGravityMps2 / 4;
      });
    };
    if (std::ranges::none_of(own_steps, has_crest)) return;
    if (!heedless_) heedless_.emplace(route_view_, vehicle_, line_, Envelope::Crests::kIgnore);
    const std::vector<LapPoint> lap =
        DriveLap(route_view_, *heedless_, PlacesThrough(road_, index, kInfinity));
    LineFaults crests(2 * vehicle_.length_m);
    for (const StepIndex step : own_steps) {
      CheckInterruptionSometimes();
      const bool jump = has_jumps_ && IsAtJump(route_view_, step, line_, vehicle_.length_m);
      const StepIncline incline(route_view_, step, line_, vehicle_);
      double speed_mps = lap[step - path.first_step].speed_mps;
      for (const LineSample& sample : samples_.Of(step)) {
        speed_mps = std::min(speed_mps, heedless_->SpeedMps(step, sample.driven));
        const RoadPatch patch = incline.At(sample.driven, 1, sample.dip_per_m);
        const bool flies =
            !jump && TakesOff(vehicle_, patch, Square(speed_mps), sample.curvature_per_m);
        crests.Note(flies ? -sample.dip_per_m : 0, step, sample, speed_mps);
        speed_mps =
            SpeedAtFullThrottleMps(vehicle_, heedless_->PatchAt(incline, step, sample.driven),
                                   speed_mps, sample.curvature_per_m, sample.gap_m);
      }
    }
    for (const LineFault& crest : crests.faults()) {
      const RoadPatch patch = StepIncline(route_view_, crest.step, line_, vehicle_)
                                  .At(crest.sample.driven, 1, crest.sample.dip_per_m);
      const double holds_mps = 1 / std::sqrt(InverseSquaredCorneringSpeed(
                                       vehicle_, patch, crest.sample.curvature_per_m));
      Add(Finding::Kind::kAirborne, crest,
          fmt::format("is on a crest that would launch the vehicle at {:.1f} m/s, so it slows to "
                      "{:.1f} m/s; smooth the crest, or mark it as a jump",
                      crest.speed_mps, holds_mps));
    }
  }

  const RouteView& route_view_;
  const Road& road_;
  Vehicle vehicle_;  // As it is driven.
  int line_;
  std::vector<StepIndex> steps_;
  LineSamples samples_;
  bool has_jumps_;
  std::optional<Envelope> heedless_;  // It ignores crests.
  std::vector<Finding> findings_;
};

}  // namespace

bool CanInspectLine(const Road& road, const Vehicle& vehicle, int line) {
  return Envelope::EstimateBytes(road, vehicle, line) <= Envelope::kBudgetBytes;
}

std::vector<Finding> InspectLine(const RouteView& route_view, const Vehicle& vehicle, int line) {
  if (!CanInspectLine(route_view.road(), vehicle, line)) return {};
  return LineInspector(route_view, vehicle, line).Run();
}

}  // namespace trackd
