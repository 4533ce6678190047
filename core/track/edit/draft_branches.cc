// Edits that lay a branch beside a road, and join its end to one.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/track/edit/draft.h"

namespace trackd {
namespace {

// The middles of a bypass: one beside each interface of `road` but its two ends. `side` is 1 for
// the right and -1 for the left.
//   offset = 1.5 * width * sin^2(pi * i / steps)
// The offset and its slope are zero at both ends, so the bypass leaves and rejoins at a tangent.
// Halfway, there is half a width of verge between the two roads.
std::vector<Vec3> BypassPoints(const Stretch& road, double side) {
  std::vector<Vec3> points;
  for (size_t i = 1; i + 1 < road.size(); ++i) {
    const Interface& beside = road.interfaces[i];
    const double sine =
        std::sin(std::numbers::pi * static_cast<double>(i) / static_cast<double>(road.steps()));
    points.push_back(beside.position +
                     beside.right() * (side * 1.5 * beside.width_m * sine * sine));
  }
  return points;
}

// The middle of a branch's first interface. It is on the line of one wall, and at least a width
// ahead, so the branch leaves at no more than atan(1/2), or 27 degrees.
Vec3 BranchStartPoint(const Interface& from, double side, double spacing_m) {
  return from.position + from.look() * std::max(spacing_m, from.width_m) +
         from.right() * (side * from.width_m / 2);
}

// Whether `target` is ahead of `end`, and faces within 45 degrees of the step between them. At a
// greater angle the junction would be a corner.
bool CanRejoinAt(const Interface& end, const Interface& target) {
  const Vec3 step = target.position - end.position;
  return Dot(step, end.look()) > 0 && Dot(step, target.look()) > Length(step) / std::numbers::sqrt2;
}

}  // namespace

Draft::Result Draft::Apply(const CreateBranch& edit) {
  const InterfaceRef none = kNoInterface;
  if (edit.fields.from.value_or(none) == none)
    return Invalid("from_interface is missing; give the interface that the branch leaves from");
  ASSIGN_OR_RETURN(EditResult result, Apply(CreatePath{edit.temp_id, edit.fields}));
  const Path path = track().paths().at(result.path).path;
  const double side = edit.left ? -1 : 1;
  const bool is_bypass = path.rejoin != kNoInterface;

  std::vector<Vec3> points;
  const Link& from = *track().interfaces().Find(path.from);
  if (is_bypass) {
    const Link& rejoin = *track().interfaces().Find(path.rejoin);
    if (rejoin.path == from.path) {
      ASSIGN_OR_RETURN(const Stretch road, SelectOn(track().paths().at(from.path), &from, &rejoin));
      points = BypassPoints(road, side);
    }
    if (points.empty()) {
      return Invalid(
          "there is nothing to bypass from interface {} to {}; both must be on one path, with an "
          "interface between them",
          Number(path.from), Number(path.rejoin));
    }
  } else {
    points = {BranchStartPoint(from.iface, side, workspace_.settings.spacing_m)};
  }

  RETURN_IF_ERROR(CheckRoom(0, track().interfaces().size() + points.size()));
  CreateInterface next;
  next.place = CreateInterface::AtEndOf{path.id};
  next.grounding = edit.grounding;
  for (const Vec3& point : points) {
    CheckInterruptionSometimes();
    next.fields.position = track().pose().ToWorld(point);
    ASSIGN_OR_RETURN(const EditResult made, Apply(next));
    result.iface = made.iface;
    result.snapped += made.snapped;
    result.missed.insert(result.missed.end(), made.missed.begin(), made.missed.end());
  }
  result.interface_count = points.size();
  if (is_bypass) RETURN_IF_ERROR(Apply(AlignInterfaces{.range = {.path = path.id}}).status());
  return result;
}

Draft::Result Draft::Apply(const RejoinPath& edit) {
  ASSIGN_OR_RETURN(const Track::Chain* branch, Find(edit.path));
  const PathId id = branch->path.id;
  if (id == track().paths().begin()->first)
    return Invalid("path {} is the main path, which cannot rejoin another", Number(id));
  const Link* end = track().interfaces().Find(branch->last);
  if (end == nullptr)
    return Invalid("path {} has no interfaces, so it has no end to join", Number(id));
  RETURN_IF_ERROR(
      CountWork((track().interfaces().size() + track().paths().size()) / kMeasuredAsWork));

  InterfaceId nearest = kNoInterface;
  double least_m = kInfinity;
  for (const auto& [other_id, other] : track().paths()) {
    if (other_id == id) continue;
    track().ForEachIn(other, [&](const Link& link) {
      const double distance_m = Distance(end->iface.position, link.iface.position);
      if (distance_m >= least_m || !CanRejoinAt(end->iface, link.iface)) return;
      least_m = distance_m;
      nearest = link.iface.id;
    });
  }
  if (nearest == kNoInterface) {
    return Error(reason::kNoRoad,
                 "no other path lies ahead of the end of path {} and runs its way; lay it further, "
                 "or name the interface to rejoin at",
                 Number(id));
  }
  ASSIGN_OR_RETURN(EditResult result, WritePath(branch->path, {.rejoin = nearest}));
  result.iface = nearest;
  return result;
}

}  // namespace trackd
