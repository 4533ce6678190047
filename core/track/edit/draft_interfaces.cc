// Edits of interfaces.
#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/geometry/checks.h"
#include "core/track/edit/draft.h"
#include "core/track/model/edges.h"

namespace trackd {

// Where a new interface goes. `before` and `after` are the neighbours that it will have.
struct Draft::Gap {
  PathId path{};
  InterfaceId previous{};
  const Interface* before = nullptr;
  const Interface* after = nullptr;

  // The new interface before the edit's own fields are written. `at` is its position, if given.
  Interface Fill(const std::optional<Vec3>& at, double spacing_m, bool by_spacing) const;
};

Interface Draft::Gap::Fill(const std::optional<Vec3>& at, double spacing_m, bool by_spacing) const {
  Interface made;
  const Interface* model = before != nullptr ? before : after;
  if (model == nullptr) return made;
  made.width_m = model->width_m;
  made.radius_m = model->radius_m;
  made.stored_edges = model->stored_edges;
  for (const Node& node : model->nodes) made.nodes.push_back({.line = node.line, .t = node.t});

  if (before != nullptr && after != nullptr && !by_spacing) {
    made.position = Lerp(before->position, after->position, 0.5);
    made.rotation = Blend(before->rotation, after->rotation, 0.5);
    made.SetEdges(BlendEdges(before->edges(), after->edges(), 0.5));
    return made;
  }
  const double forwards = before != nullptr ? 1 : -1;
  made.position = model->position + model->look() * (forwards * spacing_m);
  made.rotation = model->rotation;
  if (at && *at != model->position) {
    // The heading alone: `at` is often a rough height that the snap will correct.
    made.rotation =
        LookAlong(DirectionOr(Horizontal(*at - model->position) * forwards, model->look()));
  }
  return made;
}

absl::StatusOr<Draft::Gap> Draft::FindBestGap(const Track::Chain& chain, const Vec3& point) {
  Gap best;
  double least_m = kInfinity;
  size_t measured = 0;
  const auto consider = [&](const Gap& gap) {
    ++measured;
    const double detour_m = DetourM(gap.before, point, gap.after);
    if (detour_m >= least_m) return;
    least_m = detour_m;
    best = gap;
  };
  track().ForEachIn(chain, [&](const Link& link) {
    // A loop's closing step counts as the one after its last interface, so the start line stays.
    if (link.previous == kNoInterface && !chain.path.closed)
      consider({link.path, kNoInterface, track().Before(link), &link.iface});
    consider({link.path, link.iface.id, &link.iface, track().After(link)});
  });
  RETURN_IF_ERROR(CountWork(measured / kMeasuredAsWork));
  return best;
}

absl::StatusOr<Draft::Gap> Draft::FindGap(const CreateInterface& edit) {
  if (const auto* place = std::get_if<CreateInterface::After>(&edit.place)) {
    ASSIGN_OR_RETURN(const Link* link, Find(place->iface));
    return Gap{link->path, link->iface.id, &link->iface, track().After(*link)};
  }
  if (const auto* place = std::get_if<CreateInterface::Before>(&edit.place)) {
    ASSIGN_OR_RETURN(const Link* link, Find(place->iface));
    return Gap{link->path, link->previous, track().Before(*link), &link->iface};
  }
  const auto* into = std::get_if<CreateInterface::Into>(&edit.place);
  const PathRef& path =
      into != nullptr ? into->path : std::get<CreateInterface::AtEndOf>(edit.place).path;
  if (path == PathRef(kNoPath) && track().paths().empty()) {
    RETURN_IF_ERROR(Apply(CreatePath{}).status());
  }
  ASSIGN_OR_RETURN(const Track::Chain* chain, Find(path));
  if (into != nullptr) {
    if (!edit.fields.position)
      return Invalid("position is missing; it decides where in the path the interface goes");
    RETURN_IF_ERROR(CheckPoint("position", *edit.fields.position));
    if (chain->first != kNoInterface)
      return FindBestGap(*chain, track().pose().ToLocal(*edit.fields.position));
  }
  const Link* before =
      track().interfaces().Find(chain->last != kNoInterface ? chain->last : chain->path.from);
  return Gap{chain->path.id, chain->last, before != nullptr ? &before->iface : nullptr};
}

absl::Status Draft::Patch(const InterfacePatch& patch, AttributePatcher& attributes,
                          Interface& iface) {
  if (patch.position) {
    RETURN_IF_ERROR(CheckPoint("position", *patch.position));
    iface.position = track().pose().ToLocal(*patch.position);
  }
  if (patch.rotation) {
    RETURN_IF_ERROR(CheckRotation("rotation", *patch.rotation));
    iface.rotation = track().pose().ToLocal(Normalized(*patch.rotation));
  }
  iface.width_m = patch.width_m.value_or(iface.width_m);
  iface.radius_m = patch.radius_m.value_or(iface.radius_m);
  iface.hidden = patch.hidden.value_or(iface.hidden);
  iface.attributes = attributes.Apply(iface.attributes);
  Edges edges = iface.edges();
  for (size_t side = 0; side < edges.size(); ++side) {
    if (!patch.edges[side]) continue;
    const std::optional<EdgePatch>& fields = *patch.edges[side];
    Edge& edge = edges[side];
    edge = !fields ? Edge{}
                   : Edge{fields->kerb_m.value_or(edge.kerb_m),
                          fields->kerb_grip.value_or(edge.kerb_grip),
                          fields->runoff_m.value_or(edge.runoff_m),
                          fields->runoff_grip.value_or(edge.runoff_grip)};
  }
  if (edges != iface.edges()) iface.SetEdges(edges);
  KeepNodesOnKerbs(iface);
  return absl::OkStatus();
}

absl::Status Draft::PutOnGround(const Grounding& grounding, Interface& iface, EditResult& result) {
  if (!grounding.enabled) return absl::OkStatus();
  const Settings& settings = workspace_.settings;
  ASSIGN_OR_RETURN(SnapOptions options,
                   grounding.request.Resolve(settings.layer_names, settings.cast_layers));
  const Pose& pose = track().pose();
  const std::optional<SnapHit> middle = ground_.Snap(pose.ToWorld(iface.position), options);
  if (!middle) {
    result.missed.push_back(iface.id);
    return absl::OkStatus();
  }
  ++result.snapped;
  iface.position = pose.ToLocal(middle->position);
  if (!grounding.walls) return absl::OkStatus();

  options.mode = SnapMode::kNearest;  // The walls belong on the surface that the middle found.
  const Quat rotation = pose.ToWorld(iface.rotation);
  // Walls often lie on the road's very edge, where a ray may as well find the verge below.
  constexpr double kJustInside = 0.49;
  const Vec3 half = Rotate(rotation, kRight) * (iface.width_m * kJustInside);
  const std::optional<SnapHit> left = ground_.Snap(middle->position - half, options);
  const std::optional<SnapHit> right = ground_.Snap(middle->position + half, options);
  if (!left && !right) return absl::OkStatus();
  // Where one wall hangs over the edge of the mesh, the middle stands in for it.
  const Vec3 across =
      DirectionOr((right ? *right : *middle).position - (left ? *left : *middle).position, half);
  const Vec3 up = DirectionOr(Cross(Rotate(rotation, kLook), across), kUp);
  iface.rotation = pose.ToLocal(LookAlong(Cross(across, up), up));
  return absl::OkStatus();
}

Draft::Result Draft::WriteInterface(Interface iface, EditResult result) {
  RETURN_IF_ERROR(CheckInterface(iface));
  result.iface = iface.id;
  result.path = track().interfaces().Find(iface.id)->path;
  track().Replace(std::move(iface));
  return result;
}

Draft::Result Draft::Apply(const CreateInterface& edit) {
  RETURN_IF_ERROR(CheckRoom(0, track().interfaces().size() + 1));
  const double spacing_m = edit.spacing_m.value_or(workspace_.settings.spacing_m);
  RETURN_IF_ERROR(CheckPositive("spacing_m", spacing_m));
  ASSIGN_OR_RETURN(const Gap gap, FindGap(edit));
  std::optional<Vec3> at;
  if (edit.fields.position) at = track().pose().ToLocal(*edit.fields.position);
  Interface iface = gap.Fill(at, spacing_m, edit.spacing_m.has_value());
  iface.id = track().NewInterfaceId();
  RETURN_IF_ERROR(NameTemporarily(edit.temp_id, iface.id));
  AttributePatcher attributes(edit.fields.attributes);
  RETURN_IF_ERROR(Patch(edit.fields, attributes, iface));
  EditResult result;
  RETURN_IF_ERROR(PutOnGround(edit.grounding, iface, result));
  track().Insert(gap.path, gap.previous, iface);
  return WriteInterface(std::move(iface), std::move(result));
}

Draft::Result Draft::Apply(const UpdateInterface& edit) {
  ASSIGN_OR_RETURN(const Link* link, Find(edit.iface));
  Interface iface = link->iface;
  AttributePatcher attributes(edit.fields.attributes);
  if (absl::Status status = Patch(edit.fields, attributes, iface); !status.ok()) {
    return Within(fmt::format("interface {}", Number(iface.id)), status);
  }
  EditResult result;
  if (edit.fields.position || edit.grounding.walls) {
    RETURN_IF_ERROR(PutOnGround(edit.grounding, iface, result));
  }
  return WriteInterface(std::move(iface), std::move(result));
}

Draft::Result Draft::Apply(const DeleteInterface& edit) {
  ASSIGN_OR_RETURN(const Link* link, Find(edit.iface));
  EditResult result{.path = link->path, .iface = link->iface.id};
  const Track::Chain& own = track().paths().at(link->path);
  InterfaceId before = link->previous;
  InterfaceId after = link->next;
  if (own.path.closed && own.first != own.last) {
    if (before == kNoInterface) before = own.last;
    if (after == kNoInterface) after = own.first;
  }
  RETURN_IF_ERROR(CountWork(track().paths().size() / kPathsAsWork));
  RETURN_IF_ERROR(MoveZonesOff(*link, before, after));
  // A junction here moves outwards by one interface, so that its branch stays drivable.
  for (const auto& [id, chain] : track().paths()) {
    if (chain.path.from != result.iface && chain.path.rejoin != result.iface) continue;
    Path path = chain.path;
    if (path.from == result.iface) path.from = before != kNoInterface ? before : after;
    if (path.rejoin == result.iface) path.rejoin = after != kNoInterface ? after : before;
    track().PutPath(path);
  }
  track().Erase(result.iface);
  return result;
}

absl::StatusOr<std::vector<InterfaceId>> Draft::Select(const std::vector<InterfaceRef>& refs,
                                                       const Range& range) {
  if (!refs.empty() && range != Range{}) return Invalid("give interfaces or a range, not both");
  std::vector<InterfaceId> ids;
  for (const InterfaceRef& ref : refs) {
    ASSIGN_OR_RETURN(const Link* link, Find(ref));
    ids.push_back(link->iface.id);
  }
  if (!ids.empty()) return ids;
  ASSIGN_OR_RETURN(const std::vector<Stretch> stretches, Select(range));
  for (const Stretch& stretch : stretches) {
    for (const Interface& iface : stretch.interfaces) ids.push_back(iface.id);
  }
  return ids;
}

Draft::Result Draft::Apply(const AlignInterfaces& edit) {
  ASSIGN_OR_RETURN(const std::vector<InterfaceId> ids, Select(edit.interfaces, edit.range));
  for (const InterfaceId id : ids) {
    const Link& link = *track().interfaces().Find(id);
    Interface iface = link.iface;
    Vec3 look;
    if (const Interface* before = track().Before(link))
      look = DirectionOr(iface.position - before->position, {});
    if (const Interface* after = track().After(link))
      look = look + DirectionOr(after->position - iface.position, {});
    iface.rotation = LookAlong(DirectionOr(look, iface.look()), iface.up());
    track().Replace(std::move(iface));
  }
  return EditResult{};
}

Draft::Result Draft::Apply(const SnapInterfaces& edit) {
  if (!edit.grounding.enabled) return Invalid("snap.skip is set, so the edit would do nothing");
  ASSIGN_OR_RETURN(const std::vector<InterfaceId> ids, Select(edit.interfaces, edit.range));
  EditResult result;
  for (const InterfaceId id : ids) {
    CheckInterruptionSometimes();
    Interface iface = track().interfaces().Find(id)->iface;
    RETURN_IF_ERROR(PutOnGround(edit.grounding, iface, result));
    RETURN_IF_ERROR(WriteInterface(std::move(iface), {}).status());
  }
  return result;
}

}  // namespace trackd
