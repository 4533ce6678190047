#include "core/validate/findings.h"

#include <fmt/core.h>
#include "core/base/interruption.h"
#include "core/track/model/rail_marks.h"
#include "core/validate/line_findings.h"
#include "core/validate/race_findings.h"

namespace trackd {
namespace {

using Kind = Finding::Kind;

class Inspector {
 public:
  explicit Inspector(const Site& site)
      : site_(site), road_(site.route_view.road()), back_(site.route_view.TurnedRound()) {
    for (Slot slot = 0; slot < road_.sections().size(); ++slot)
      directions_.push_back(DirectionAt(slot));
    upturned_ = std::ranges::all_of(road_.sections(), [&](const Section& one) {
      return Rotate(site.pose.rotation, one.up).y < 0;
    });
  }

  std::vector<Finding> Run() {
    for (Slot slot = 0; slot < road_.sections().size(); ++slot) {
      CheckInterruptionSometimes();
      CheckSteps(slot);
      CheckInterface(slot);
      CheckEnd(slot);
      CheckJunctions(slot);
    }
    return std::move(findings_);
  }

 private:
  const Interface& InterfaceAt(Slot slot) const { return *road_.sections()[slot].iface; }

  void Add(Kind kind, Slot slot, const std::string& what) {
    findings_.push_back(
        {kind, slot, fmt::format("interface {} {}", Number(InterfaceAt(slot).id), what)});
  }

  // Over a quarter of the road's width each way, as a ragged line of middles says little nearer.
  // Zero if there is no road.
  Vec3 DirectionAt(Slot slot) const {
    const Section& section = road_.sections()[slot];
    if (section.in == kNone && section.out == kNone) return {};
    const Place place = section.out != kNone ? Place{section.out, 0} : Place{section.in, 1};
    const double reach_m = section.iface->width_m / 4;
    return DirectionOr(road_.MiddleAt(site_.route_view.Advance(place, reach_m).place) -
                           road_.MiddleAt(back_.Advance(place, reach_m).place),
                       {});
  }

  bool FacesBack(Slot slot) const { return Dot(InterfaceAt(slot).look(), directions_[slot]) < 0; }

  bool UpsideDown(Slot slot) const {
    const Section& section = road_.sections()[slot];
    const auto against = [&](StepIndex step, Slot Step::* end) {
      return step != kNone && Dot(section.up, road_.sections()[road_.steps()[step].*end].up) < 0;
    };
    const bool before = against(section.in, &Step::from);
    const bool after = against(section.out, &Step::to);
    // At the edge of a run that is upside down, it is the one that points down.
    return (before || after || upturned_) && Rotate(site_.pose.rotation, section.up).y < 0;
  }

  void CheckSteps(Slot slot) {
    constexpr double kLeastStepM = 1e-3;
    const Section& section = road_.sections()[slot];
    // A branch may well begin or end right on the road that it meets.
    const auto is_own = [&](StepIndex step) {
      return step != kNone && !road_.steps()[step].junction;
    };
    if (is_own(section.in) && road_.steps()[section.in].length_m < kLeastStepM) {
      Add(Kind::kZeroLengthStep, slot,
          fmt::format("is where interface {} is; delete one",
                      Number(InterfaceAt(road_.steps()[section.in].from).id)));
    }
    if (!is_own(section.out)) return;
    const Slot next = road_.steps()[section.out].to;
    // Walls cross beside an interface that is flipped, which is a finding of its own.
    if (FacesBack(slot) || FacesBack(next) || UpsideDown(slot) || UpsideDown(next)) return;
    const auto [left, right, next_right, next_left] = road_.Corners(section.out);
    const Vec3 along = road_.middles()[next] - road_.middles()[slot];
    const bool left_folds = Dot(next_left - left, along) < -1e-9;
    if (left_folds || Dot(next_right - right, along) < -1e-9) {
      Add(Kind::kFoldedWall, slot,
          fmt::format(
              "has a {} wall that runs backwards to interface {}; narrow the road, or smooth it",
              left_folds ? "left" : "right", Number(InterfaceAt(next).id)));
    }
  }

  bool MayLackGround(Slot slot) const {
    const auto is_gap = [&](const Place& place) {
      if (place.step == kNone) return false;
      const Surface surface = road_.SurfaceAt(place, 0.5, 0);
      return surface.jump || surface.hole;
    };
    return is_gap({road_.sections()[slot].in, 1}) || is_gap({road_.sections()[slot].out, 0});
  }

  void CheckInterface(Slot slot) {
    const Interface& iface = InterfaceAt(slot);
    if (FacesBack(slot) || UpsideDown(slot))
      Add(Kind::kFlipped, slot,
          FacesBack(slot) ? "faces against the road; align it"
                          : "is upside down; set its rotation");
    const double along = Dot(iface.right(), directions_[slot]);
    const double width_m = iface.width_m * std::sqrt(std::max(0.0, 1 - along * along));
    if (width_m < site_.vehicle.width_m) {
      Add(Kind::kTooNarrow, slot,
          fmt::format("is {:.2f} m wide across the road, and the vehicle {} m", width_m,
                      site_.vehicle.width_m));
    }
    if (!site_.world.empty() && !MayLackGround(slot) &&
        !site_.world.Snap(site_.pose.ToWorld(iface.position), site_.ground)) {
      Add(Kind::kOffMesh, slot,
          fmt::format("has no ground within {} m above or below it; snap it, or move it",
                      site_.ground.max_distance_m));
    }
  }

  void CheckEnd(Slot slot) {
    const std::uint32_t index = road_.sections()[slot].path;
    const PathLayout& path = road_.paths()[index];
    if (index > 0 && slot + 1 == path.end && !path.path->closed &&
        path.path->rejoin == kNoInterface && !IsLineEnd(InterfaceAt(slot)))
      Add(Kind::kDeadEnd, slot,
          fmt::format("ends path {}, which rejoins no other", Number(path.path->id)));
  }

  void CheckJunctions(Slot slot) {
    const Section& section = road_.sections()[slot];
    for (const StepIndex index : {section.in, section.out}) {
      if (index == kNone || !road_.steps()[index].junction) continue;
      const Slot other = index == section.in ? road_.steps()[index].from : road_.steps()[index].to;
      const auto two_way = [&](Slot at) {
        return road_.paths()[road_.sections()[at].path].path->two_way;
      };
      if (Dot(InterfaceAt(slot).look(), InterfaceAt(other).look()) < -0.7 && !two_way(slot) &&
          !two_way(other) && !FacesBack(other))
        Add(Kind::kFlipped, slot,
            fmt::format("faces against interface {}, which its path joins; reverse the path",
                        Number(InterfaceAt(other).id)));
    }
  }

  const Site& site_;
  const Road& road_;
  RouteView back_;
  bool upturned_;                 // Every interface points down.
  std::vector<Vec3> directions_;  // By slot.
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> InspectShape(const Site& site) { return Inspector(site).Run(); }

std::vector<Finding> Inspect(const Site& site, int line) {
  std::vector<Finding> findings = InspectShape(site);
  std::ranges::move(InspectLine(site.route_view, site.vehicle, line), std::back_inserter(findings));
  std::ranges::move(InspectRaceZones(site), std::back_inserter(findings));
  std::ranges::stable_sort(findings, {}, &Finding::slot);
  return findings;
}

}  // namespace trackd
