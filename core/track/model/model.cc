#include "core/track/model/model.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "core/track/model/edges.h"
#include "core/track/model/rail_marks.h"

namespace trackd {
namespace {

absl::Status CheckAttributes(const Attributes& attributes) {
  if (attributes.map().size() > kMaxAttributes) {
    return Invalid("attributes has {} keys; the most is {}", attributes.map().size(),
                   kMaxAttributes);
  }
  for (const auto& [key, value] : attributes.map()) {
    if (key.empty() || key.size() > kMaxNameBytes) {
      return Invalid("attribute key {} has {} bytes; it must have 1 to {}", Quote(key), key.size(),
                     kMaxNameBytes);
    }
    if (value.size() > kMaxAttributeBytes) {
      return Invalid("attribute {} has {} bytes; the most is {}", Quote(key), value.size(),
                     kMaxAttributeBytes);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckNode(const Interface& iface, const Node& node) {
  constexpr double kRounding = 1e-12;  // 1 + 1.5 / 10 need not be the same double as 1.15.
  const bool on_kerb =
      iface.stored_edges && std::abs(node.t - WithinKerbs(iface, node.t)) <= kRounding;
  if (!on_kerb) RETURN_IF_ERROR(CheckRange("t", node.t, iface.LeastT(), iface.MostT()));
  if (node.max_speed_mps) {
    RETURN_IF_ERROR(CheckRange("max_speed_mps", *node.max_speed_mps, 0, kMaxSpeedMps));
  }
  return CheckAttributes(node.attributes);
}

absl::Status CheckEdge(const Edge& edge) {
  constexpr double kWidestM = 1000;
  RETURN_IF_ERROR(CheckRange("kerb_m", edge.kerb_m, 0, kWidestM));
  RETURN_IF_ERROR(CheckRange("kerb_grip", edge.kerb_grip, kLeastGrip, kMostGrip));
  RETURN_IF_ERROR(CheckRange("runoff_m", edge.runoff_m, 0, kWidestM));
  return CheckRange("runoff_grip", edge.runoff_grip, kLeastGrip, kMostGrip);
}

absl::Status CheckInterfaceFields(const Interface& iface) {
  RETURN_IF_ERROR(CheckPoint("position", iface.position));
  RETURN_IF_ERROR(CheckRotation("rotation", iface.rotation));
  RETURN_IF_ERROR(CheckPositive("width_m", iface.width_m));
  if (iface.radius_m) {
    RETURN_IF_ERROR(CheckRange("radius_m", *iface.radius_m, 0, kMaxCoordinateM));
  }
  if (iface.stored_edges) {
    RETURN_IF_ERROR(Within("left_edge", CheckEdge(iface.edges()[0])));
    RETURN_IF_ERROR(Within("right_edge", CheckEdge(iface.edges()[1])));
  }
  int previous_line = -1;
  for (const Node& node : iface.nodes) {
    RETURN_IF_ERROR(CheckLine(node.line));
    if (node.line <= previous_line) {
      return Invalid("it has two nodes on line {}; each line may have one", node.line);
    }
    previous_line = node.line;
    if (absl::Status status = CheckNode(iface, node); !status.ok()) {
      return Within(fmt::format("node {}", node.line), status);
    }
  }
  RETURN_IF_ERROR(CheckAttributes(iface.attributes));
  return ReadRailMarks(iface.attributes).status();
}

absl::Status CheckPathFields(const Path& path) {
  if (path.name.size() > kMaxNameBytes) {
    return Invalid("name has {} bytes; the most is {}", path.name.size(), kMaxNameBytes);
  }
  if (path.closed && (path.from != kNoInterface || path.rejoin != kNoInterface)) {
    return Invalid("a closed path has no ends to join; open it, or clear from and rejoin");
  }
  if (!path.speed_limit_mps) return absl::OkStatus();
  return CheckPositive("speed_limit_mps", *path.speed_limit_mps, kMaxSpeedMps);
}

}  // namespace

Attributes::Attributes(Map map)
    : map_(map.empty() ? nullptr : std::make_shared<const Map>(std::move(map))) {}

const Attributes::Map& Attributes::map() const {
  static const Map kEmpty;
  return map_ ? *map_ : kEmpty;
}

bool Attributes::operator==(const Attributes& other) const {
  return map_ == other.map_ || map() == other.map();
}

const Node* Interface::FindNode(int line) const {
  const Node* node = MatchingNode(line);
  return node != nullptr && node->line == line ? node : nullptr;
}

absl::StatusOr<const Node*> Interface::GetNode(int line) const {
  RETURN_IF_ERROR(CheckLine(line));
  if (const Node* node = FindNode(line)) return node;
  return Error(reason::kUnknownNode, "interface {} has no node on line {}; add one first",
               Number(id), line);
}

const Node* Interface::MatchingNode(int line) const {
  const Node* match = nullptr;
  for (const Node& node : nodes) {
    if (match == nullptr || node.line <= line) match = &node;
  }
  return match;
}

double Interface::MatchingT(int line) const {
  const Node* node = MatchingNode(line);
  if (node == nullptr) return 0.5;
  return node->t >= 0 && node->t <= 1 ? node->t : WithinKerbs(*this, node->t);
}

Node& Interface::WriteNode(int line) {
  auto* at =
      std::find_if(nodes.begin(), nodes.end(), [&](const Node& node) { return node.line >= line; });
  if (at != nodes.end() && at->line == line) return *at;
  const Node made = MatchingNode(line) != nullptr ? *MatchingNode(line) : Node();
  return *nodes.insert(at, {line, made.t, made.max_speed_mps, made.speed_is_baked});
}

Interface InterfaceBetween(const Vec3& left_wall, const Vec3& right_wall, const Vec3& look) {
  const Vec3 right = DirectionOr(right_wall - left_wall, DirectionOr(Cross(kUp, look), kRight));
  const Vec3 up = DirectionOr(Cross(DirectionOr(look, {}), right),
                              DirectionOr(Cross(Cross(right, kUp), right), kLook));
  return {.position = Lerp(left_wall, right_wall, 0.5),
          .rotation = LookAlong(Cross(right, up), up),
          .width_m = Distance(left_wall, right_wall)};
}

double DetourM(const Interface* before, const Vec3& point, const Interface* after) {
  double detour_m = 0;
  if (before != nullptr) detour_m += Distance(before->position, point);
  if (after != nullptr) detour_m += Distance(point, after->position);
  if (before != nullptr && after != nullptr)
    detour_m -= Distance(before->position, after->position);
  return detour_m;
}

Interface InWorld(Interface iface, const Pose& pose) {
  iface.position = pose.ToWorld(iface.position);
  iface.rotation = pose.ToWorld(iface.rotation);
  return iface;
}

absl::Status CheckLine(int line) { return CheckRange("line", line, 0, kMaxNodes - 1); }

absl::Status CheckInterface(const Interface& iface) {
  const absl::Status status = CheckInterfaceFields(iface);
  return status.ok() ? status : Within(fmt::format("interface {}", Number(iface.id)), status);
}

absl::Status CheckPath(const Path& path) {
  const absl::Status status = CheckPathFields(path);
  return status.ok() ? status : Within(fmt::format("path {}", Number(path.id)), status);
}

}  // namespace trackd
