// Edits of many interfaces at once.
#include "absl/container/flat_hash_set.h"
#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/geometry/checks.h"
#include "core/track/edit/draft.h"
#include "core/track/model/edges.h"
#include "core/track/model/rail_marks.h"
#include "core/track/model/zone_rules.h"

namespace trackd {
namespace {

void ScaleWidths(Interface& iface, double scale) {
  iface.width_m *= scale;
  Edges edges = iface.edges();
  for (Edge& edge : edges) {
    edge.kerb_m *= scale;
    edge.runoff_m *= scale;
  }
  iface.SetEdges(edges);
  KeepNodesOnKerbs(iface);
}

}  // namespace

absl::StatusOr<Stretch> Draft::SelectOn(const Track::Chain& chain, const Link* first,
                                        const Link* last) {
  Stretch stretch{.path = chain.path.id,
                  .loop = chain.path.closed && first == nullptr && last == nullptr};
  size_t attribute_bytes = 0;
  const InterfaceId end = last != nullptr ? last->iface.id : chain.last;
  for (const Link* link = first != nullptr ? first : track().interfaces().Find(chain.first);;) {
    stretch.interfaces.push_back(link->iface);
    attribute_bytes += AttributeBytes(link->iface);
    if (link->iface.id == end) break;
    if (link->next == kNoInterface && !chain.path.closed) {
      return Invalid(
          "the range's last, interface {}, comes before its first on an open path; swap them",
          Number(end));
    }
    link = track().interfaces().Find(link->next != kNoInterface ? link->next : chain.first);
  }
  RETURN_IF_ERROR(CountWork(stretch.size() + attribute_bytes / kBytesAsWork));
  return stretch;
}

absl::StatusOr<std::vector<Stretch>> Draft::Select(const Range& range) {
  const Link* first = nullptr;
  const Link* last = nullptr;
  std::optional<PathId> path;
  if (range.path) {
    ASSIGN_OR_RETURN(const Track::Chain* chain, Find(*range.path));
    path = chain->path.id;
  }
  for (const auto& [ref, link] : {std::pair(&range.first, &first), {&range.last, &last}}) {
    if (!*ref) continue;
    ASSIGN_OR_RETURN(*link, Find(**ref));
    if (path.value_or((*link)->path) != (*link)->path) {
      return Invalid("interface {} is on path {}, and the rest of the range on path {}",
                     Number((*link)->iface.id), Number((*link)->path), Number(*path));
    }
    path = (*link)->path;
  }
  absl::flat_hash_set<InterfaceId> junctions;
  RETURN_IF_ERROR(CountWork(track().paths().size()));
  for (const auto& [id, chain] : track().paths())
    junctions.insert({chain.path.from, chain.path.rejoin});
  std::vector<Stretch> stretches;
  for (const auto& [id, chain] : track().paths()) {
    if (path.value_or(id) != id || chain.first == kNoInterface) continue;
    ASSIGN_OR_RETURN(Stretch stretch, SelectOn(chain, first, last));
    for (const Interface& iface : stretch.interfaces) {
      const size_t zone_count = zones_.WithEnd(iface.id).size();
      if (zone_count > 0) RETURN_IF_ERROR(CountWork(zone_count / kMeasuredAsWork));
      stretch.junctions.push_back(junctions.contains(iface.id) || HasRailMarks(iface) ||
                                  zone_count > 0);
    }
    stretches.push_back(std::move(stretch));
  }
  return stretches;
}

Draft::Result Draft::Reshape(
    const Range& range,
    absl::FunctionRef<absl::StatusOr<std::vector<Interface>>(const Stretch&)> reshape) {
  ASSIGN_OR_RETURN(const std::vector<Stretch> stretches, Select(range));
  EditResult result;
  for (const Stretch& stretch : stretches) {
    ASSIGN_OR_RETURN(std::vector<Interface> interfaces, reshape(stretch));
    if (interfaces.size() > stretch.size())
      RETURN_IF_ERROR(
          CheckRoom(0, track().interfaces().size() + interfaces.size() - stretch.size()));
    result.interface_count += interfaces.size();
    auto old = stretch.interfaces.begin();
    InterfaceId previous = kNoInterface;
    for (Interface& iface : interfaces) {
      CheckInterruptionSometimes();
      const bool is_new = iface.id == kNoInterface;
      if (is_new) iface.id = track().NewInterfaceId();
      RETURN_IF_ERROR(CheckInterface(iface));
      const InterfaceId after = std::exchange(previous, iface.id);
      if (is_new) {
        track().Insert(stretch.path, after, std::move(iface));
        continue;
      }
      for (; old->id != iface.id; ++old) track().Erase(old->id);
      if (*old++ != iface) track().Replace(std::move(iface));
    }
    for (; old != stretch.interfaces.end(); ++old) track().Erase(old->id);
  }
  return result;
}

Draft::Result Draft::ChangeEach(const Range& range,
                                absl::FunctionRef<absl::Status(Interface&)> change) {
  return Reshape(range, [&](const Stretch& stretch) -> absl::StatusOr<std::vector<Interface>> {
    std::vector<Interface> interfaces = stretch.interfaces;
    for (Interface& iface : interfaces) RETURN_IF_ERROR(change(iface));
    return interfaces;
  });
}

absl::Status Draft::CheckPatchFits(const Range& range, const AttributePatcher& patcher,
                                   absl::FunctionRef<Attributes(const Interface&)> attributes_of) {
  // The edit is about to select the same interfaces, and that is counted.
  const size_t work = work_;
  ASSIGN_OR_RETURN(const std::vector<Stretch> stretches, Select(range));
  work_ = work;
  size_t removed = 0;
  size_t added = 0;
  for (const Stretch& stretch : stretches) {
    for (const Interface& iface : stretch.interfaces) {
      const Attributes attributes = attributes_of(iface);
      removed += AttributeBytes(attributes);
      added += patcher.BytesAfter(attributes);
    }
  }
  return CheckAttributeRoom(removed, added);
}

void Draft::Reorder(PathId path, std::vector<Interface> interfaces) {
  order_.Forget();
  for (const Interface& iface : interfaces) track().Erase(iface.id);
  InterfaceId previous = kNoInterface;
  for (Interface& iface : interfaces) {
    const InterfaceId after = std::exchange(previous, iface.id);
    track().Insert(path, after, std::move(iface));
  }
}

Draft::Result Draft::Apply(const TransformInterfaces& edit) {
  RETURN_IF_ERROR(CheckPoint("translation", edit.translation));
  RETURN_IF_ERROR(CheckRotation("rotation", edit.rotation));
  RETURN_IF_ERROR(CheckPositive("scale", edit.scale));
  RETURN_IF_ERROR(CheckPoint("pivot", edit.pivot.value_or(Vec3{})));
  const Pose pose = track().pose();
  Box bounds;
  RETURN_IF_ERROR(ChangeEach(edit.range, [&](Interface& iface) {
                    bounds.Add(pose.ToWorld(iface.position));
                    return absl::OkStatus();
                  }).status());
  const Vec3 pivot = pose.ToLocal(edit.pivot.value_or(bounds.Centre()));
  const Vec3 move = Rotate(Inverse(pose.rotation), edit.translation);
  const Quat turn = Inverse(pose.rotation) * Normalized(edit.rotation) * pose.rotation;
  // A plain move leaves all else bit for bit.
  const bool only_moves = edit.scale == 1 && edit.rotation == Quat{};
  return ChangeEach(edit.range, [&](Interface& iface) {
    if (!only_moves) iface.position = pivot + Rotate(turn, (iface.position - pivot) * edit.scale);
    iface.position = iface.position + move;
    if (edit.rotation != Quat{}) iface.rotation = Normalized(turn * iface.rotation);
    if (!edit.keep_widths && edit.scale != 1) ScaleWidths(iface, edit.scale);
    if (iface.radius_m) *iface.radius_m *= edit.scale;
    return absl::OkStatus();
  });
}

Draft::Result Draft::Apply(const ReversePaths& edit) {
  ASSIGN_OR_RETURN(std::vector<Stretch> stretches, Select(Range{.path = edit.path}));
  EditResult result;
  for (Stretch& stretch : stretches) {
    std::reverse(stretch.interfaces.begin() + (stretch.loop ? 1 : 0), stretch.interfaces.end());
    for (Interface& iface : stretch.interfaces) {
      iface = TurnedRound(std::move(iface));
      iface.attributes = WithSpawnReversed(iface.attributes);
      RETURN_IF_ERROR(CheckInterface(iface));
    }
    result.interface_count += stretch.size();
    Reorder(stretch.path, std::move(stretch.interfaces));
    ASSIGN_OR_RETURN(const std::vector<Zone> zones, ZonesOn(stretch.path));
    for (const Zone& zone : zones) zones_.Put(Mirrored(zone));
    Path path = track().paths().at(stretch.path).path;
    std::swap(path.from, path.rejoin);
    std::swap(path.from_switched, path.rejoin_switched);
    track().PutPath(path);
  }
  return result;
}

Draft::Result Draft::Apply(const MoveStartLine& edit) {
  EditResult result;
  if (const auto* ref = std::get_if<InterfaceRef>(&edit.place)) {
    ASSIGN_OR_RETURN(const Link* link, Find(*ref));
    result = {link->path, link->iface.id};
  }
  ASSIGN_OR_RETURN(std::vector<Stretch> stretches, Select(Range{.path = result.path}));
  if (stretches.empty() || !stretches[0].loop)
    return Invalid("only a closed path with interfaces has a start line to move; close it first");
  Stretch& loop = stretches[0];
  result.path = loop.path;
  auto first =
      std::ranges::find(loop.interfaces, result.iface, &Interface::id) - loop.interfaces.begin();
  if (const double* station_m = std::get_if<double>(&edit.place)) {
    constexpr double kSameM = 1e-3;
    double length_m = 0;
    for (int i = 0; std::cmp_less(i, loop.size()); ++i) length_m += loop.StepM(i);
    RETURN_IF_ERROR(CheckRange("station_m", *station_m, -length_m, length_m));
    double left_m = *station_m + (*station_m < 0 ? length_m : 0);
    for (first = 0; left_m > kSameM && left_m > loop.StepM(first) - kSameM; ++first)
      left_m -= loop.StepM(first);
    first %= static_cast<std::ptrdiff_t>(loop.size());
    if (left_m > kSameM) {
      RETURN_IF_ERROR(CheckRoom(0, track().interfaces().size() + 1));
      Interface made = InterfaceAlong(loop, first, left_m / loop.StepM(first), true);
      made.id = track().NewInterfaceId();
      RETURN_IF_ERROR(CheckInterface(made));
      track().Insert(loop.path, loop.At(first).id, made);
      loop.interfaces.insert(loop.interfaces.begin() + ++first, made);
    }
  }
  std::rotate(loop.interfaces.begin(), loop.interfaces.begin() + first, loop.interfaces.end());
  result.iface = loop.At(0).id;
  result.interface_count = loop.size();
  Reorder(loop.path, std::move(loop.interfaces));
  return result;
}

Draft::Result Draft::Apply(const ResampleInterfaces& edit) {
  RETURN_IF_ERROR(CheckPositive("spacing_m", edit.spacing_m));
  return Reshape(edit.range, [&](const Stretch& stretch) -> absl::StatusOr<std::vector<Interface>> {
    ASSIGN_OR_RETURN(
        const ResamplePlan plan,
        PlanResampling(stretch, edit.spacing_m, std::max(limits_.max_interfaces, stretch.size())));
    size_t removed = 0;
    for (const Interface& iface : stretch.interfaces) removed += AttributeBytes(iface);
    RETURN_IF_ERROR(CheckAttributeRoom(removed, plan.attribute_bytes));
    return Resampled(stretch, plan, edit.straight);
  });
}

Draft::Result Draft::Apply(const SimplifyInterfaces& edit) {
  RETURN_IF_ERROR(CheckPositive("tolerance_m", edit.tolerance_m));
  return Reshape(edit.range,
                 [&](const Stretch& stretch) { return Simplified(stretch, edit.tolerance_m); });
}

Draft::Result Draft::Apply(const SmoothInterfaces& edit) {
  RETURN_IF_ERROR(CheckRange("length_m", edit.length_m, 1e-3, kMaxCoordinateM));
  return Reshape(edit.range, [&](const Stretch& stretch) -> absl::StatusOr<std::vector<Interface>> {
    double lap_m = 0;
    for (int i = 0; std::cmp_less(i, stretch.steps()); ++i) lap_m += stretch.StepM(i);
    if (!stretch.loop || edit.length_m <= lap_m / 2) return Smoothed(stretch, edit.length_m);
    return Invalid(
        "length_m is {}, which would shrink path {} away; it must be under half its {:.1f} m",
        edit.length_m, Number(stretch.path), lap_m);
  });
}

Draft::Result Draft::Apply(const UpdateInterfaces& edit) {
  if (edit.fields.position || edit.fields.rotation)
    return Invalid("a range cannot be given one position or rotation; transform it instead");
  AttributePatcher attributes(edit.fields.attributes);
  if (!edit.fields.attributes.empty())
    RETURN_IF_ERROR(CheckPatchFits(edit.range, attributes,
                                   [](const Interface& iface) { return iface.attributes; }));
  return ChangeEach(edit.range,
                    [&](Interface& iface) { return Patch(edit.fields, attributes, iface); });
}

Draft::Result Draft::Apply(const UpdateNodes& edit) {
  RETURN_IF_ERROR(CheckLine(edit.line));
  AttributePatcher attributes(edit.fields.attributes);
  if (!edit.fields.attributes.empty()) {
    RETURN_IF_ERROR(CheckPatchFits(edit.range, attributes, [&](const Interface& iface) {
      const Node* node = iface.FindNode(edit.line);
      return node != nullptr ? node->attributes : Attributes();
    }));
  }
  return ChangeEach(edit.range, [&](Interface& iface) {
    PatchNode(edit.fields, attributes, iface.WriteNode(edit.line));
    return absl::OkStatus();
  });
}

}  // namespace trackd
