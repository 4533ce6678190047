#include "tests/core/track/reference_model.h"

namespace trackd {
namespace {

struct Refused {};

void Require(bool condition) {
  if (!condition) throw Refused();
}

template <typename Given, typename Field>
void Take(const std::optional<Given>& given, Field& field) {
  if (given) field = *given;
}

void Take(const AttributePatch& patch, Attributes& attributes) {
  Attributes::Map map = attributes.map();
  for (const auto& [key, value] : patch) {
    map.erase(key);
    if (value) map.emplace(key, *value);
  }
  attributes = Attributes(map);
}

void Take(const InterfacePatch& patch, Interface& iface) {
  Take(patch.position, iface.position);
  Require(patch.rotation != Quat{0, 0, 0, 0});
  Take(patch.rotation, iface.rotation);
  Take(patch.width_m, iface.width_m);
  Take(patch.radius_m, iface.radius_m);
  Take(patch.hidden, iface.hidden);
  Take(patch.attributes, iface.attributes);
}

void Take(const NodePatch& patch, Node& node) {
  Take(patch.t, node.t);
  Take(patch.max_speed_mps, node.max_speed_mps);
  Take(patch.hidden, node.hidden);
  Take(patch.pinned, node.pinned);
  Take(patch.attributes, node.attributes);
}

auto NodeOn(Interface& iface, int line) {
  return std::find_if(iface.nodes.begin(), iface.nodes.end(),
                      [&](const Node& node) { return node.line == line; });
}

}  // namespace

bool ReferenceModel::Apply(const EditBatch& batch) {
  ReferenceModel draft = *this;
  try {
    for (const Edit& edit : batch) {
      std::visit(
          [&](const auto& kind) {
            if constexpr (requires { draft.Do(kind); }) draft.Do(kind);
          },
          edit);
      draft.CheckAll();
    }
  } catch (const Refused&) {
    return false;
  }
  *this = draft;
  return true;
}

ReferenceModel::SpawnPose ReferenceModel::Find(const InterfaceRef& ref) {
  for (ListedPath& listed : paths) {
    for (size_t i = 0; i < listed.interfaces.size(); ++i) {
      if (InterfaceRef(listed.interfaces[i].id) == ref) return {&listed, i};
    }
  }
  throw Refused();
}

ReferenceModel::ListedPath& ReferenceModel::Find(const PathRef& ref) {
  for (ListedPath& listed : paths) {
    if (ref == PathRef(kNoPath) || ref == PathRef(listed.path.id)) return listed;
  }
  throw Refused();
}

const Interface* ReferenceModel::Neighbour(const SpawnPose& spot, bool after) {
  const std::vector<Interface>& list = spot.path->interfaces;
  if (after && spot.index + 1 < list.size()) return &list[spot.index + 1];
  if (!after && spot.index > 0) return &list[spot.index - 1];
  if (spot.path->path.closed && list.size() > 1) return after ? &list.front() : &list.back();
  const InterfaceId junction = after ? spot.path->path.rejoin : spot.path->path.from;
  return junction != kNoInterface ? &Find(InterfaceRef(junction)).interface() : nullptr;
}

void ReferenceModel::CheckAll() {
  for (ListedPath& listed : paths) {
    Require(listed.path.speed_limit_mps.value_or(1) > 0);
    for (const InterfaceId junction : {listed.path.from, listed.path.rejoin}) {
      Require(junction == kNoInterface || (!listed.path.closed && &listed != paths.data() &&
                                           Find(InterfaceRef(junction)).path != &listed));
    }
    for (const Interface& iface : listed.interfaces) {
      Require(std::isfinite(Length(iface.position)) && iface.width_m > 0 &&
              iface.radius_m.value_or(0) >= 0);
      for (const Node& node : iface.nodes)
        Require(node.line < 5 && node.t >= 0 && node.t <= 1 && node.max_speed_mps.value_or(0) >= 0);
    }
  }
}

void ReferenceModel::Do(const CreatePath& edit) {
  paths.push_back({{.id = PathId{next.path++}, .name = paths.empty() ? "main" : ""}});
  Do(UpdatePath{paths.back().path.id, edit.fields});
}

void ReferenceModel::Do(const UpdatePath& edit) {
  Path& path = Find(edit.path).path;
  Take(edit.fields.name, path.name);
  Take(edit.fields.closed, path.closed);
  Take(edit.fields.speed_limit_mps, path.speed_limit_mps);
  Take(edit.fields.ai_avoid, path.ai_avoid);
  Take(edit.fields.two_way, path.two_way);
  if (edit.fields.from) path.from = std::get<InterfaceId>(*edit.fields.from);
  if (edit.fields.rejoin) path.rejoin = std::get<InterfaceId>(*edit.fields.rejoin);
}

void ReferenceModel::Do(const DeletePath& edit) {
  const ListedPath& doomed = Find(edit.path);
  Require(&doomed != paths.data() || paths.size() == 1);
  for (const Interface& iface : doomed.interfaces) {
    for (ListedPath& other : paths) {
      if (other.path.from == iface.id) other.path.from = kNoInterface;
      if (other.path.rejoin == iface.id) other.path.rejoin = kNoInterface;
    }
  }
  paths.erase(paths.begin() + (&doomed - paths.data()));
}

void ReferenceModel::Do(const CreateInterface& edit) {
  SpawnPose spot;
  const Interface* before = nullptr;
  const Interface* after = nullptr;
  if (const auto* end = std::get_if<CreateInterface::AtEndOf>(&edit.place)) {
    if (paths.empty() && end->path == PathRef(kNoPath)) Do(CreatePath{});
    spot.path = &Find(end->path);
    spot.index = spot.path->interfaces.size();
    before = Neighbour(spot, false);
  } else if (const auto* place = std::get_if<CreateInterface::After>(&edit.place)) {
    spot = Find(place->iface);
    before = &spot.interface();
    after = Neighbour(spot, true);
    ++spot.index;
  } else {
    spot = Find(std::get<CreateInterface::Before>(edit.place).iface);
    before = Neighbour(spot, false);
    after = &spot.interface();
  }

  Interface made{.id = InterfaceId{next.iface++}};
  if (const Interface* model = before != nullptr ? before : after) {
    made.width_m = model->width_m;
    made.radius_m = model->radius_m;
    for (const Node& node : model->nodes) made.nodes.push_back({node.line, node.t});
    const double sign = model == before ? 1 : -1;
    if (before != nullptr && after != nullptr && !edit.spacing_m) {
      made.position = (before->position + after->position) / 2;
      made.rotation = Blend(before->rotation, after->rotation, 0.5);
    } else {
      made.position = model->position + model->look() * sign * edit.spacing_m.value_or(10);
      const std::optional<Vec3>& at = edit.fields.position;
      made.rotation = at ? LookAlong(Horizontal(*at - model->position) * sign) : model->rotation;
    }
  }
  Take(edit.fields, made);
  spot.path->interfaces.insert(spot.path->interfaces.begin() + static_cast<int>(spot.index), made);
}

void ReferenceModel::Do(const UpdateInterface& edit) {
  Take(edit.fields, Find(edit.iface).interface());
}

void ReferenceModel::Do(const DeleteInterface& edit) {
  const SpawnPose spot = Find(edit.iface);
  std::vector<Interface>& list = spot.path->interfaces;
  const InterfaceId id = spot.interface().id;
  list.erase(list.begin() + static_cast<int>(spot.index));
  const size_t count = list.size();
  InterfaceId before = kNoInterface;
  InterfaceId after = kNoInterface;
  if (count > 0) {
    const bool closed = spot.path->path.closed;
    before = list[spot.index > 0 ? spot.index - 1 : closed ? count - 1 : 0].id;
    after = list[spot.index < count ? spot.index : closed ? 0 : count - 1].id;
  }
  for (ListedPath& other : paths) {
    if (other.path.from == id) other.path.from = before;
    if (other.path.rejoin == id) other.path.rejoin = after;
  }
}

void ReferenceModel::Do(const AddNode& edit) {
  const SpawnPose spot = Find(edit.iface);
  Interface& iface = spot.interface();
  Node node;
  while (NodeOn(iface, node.line) != iface.nodes.end()) ++node.line;
  if (const Interface* before = Neighbour(spot, false);
      before != nullptr && !before->nodes.empty()) {
    Node match = before->nodes.front();
    for (const Node& candidate : before->nodes)
      match = candidate.line <= node.line ? candidate : match;
    node.t = match.t;
    node.max_speed_mps = match.max_speed_mps;
  }
  Take(edit.fields, node);
  iface.nodes.push_back(node);
  std::sort(iface.nodes.begin(), iface.nodes.end(),
            [](const Node& a, const Node& b) { return a.line < b.line; });
}

void ReferenceModel::Do(const UpdateNode& edit) {
  Interface& iface = Find(edit.iface).interface();
  Require(NodeOn(iface, edit.line) != iface.nodes.end());
  Take(edit.fields, *NodeOn(iface, edit.line));
}

void ReferenceModel::Do(const DeleteNode& edit) {
  Interface& iface = Find(edit.iface).interface();
  Require(NodeOn(iface, edit.line) != iface.nodes.end());
  iface.nodes.erase(NodeOn(iface, edit.line));
}

}  // namespace trackd
