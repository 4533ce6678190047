// The values that make up a track. docs/concepts.md explains them with a drawing.
//
// A track is a set of paths: the main path, and branches such as a pit lane. A path is a list of
// interfaces in driving order. An interface is a cross-section of the road, like a gate, with a
// wall at each end. A node marks where a race line crosses an interface, and may limit the speed
// there.
//
// These are plain values. track.h joins them into a track, and layout.h derives distances from it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/base/shared.h"
#include "core/geometry/pose.h"

namespace trackd {

// Ids start at 1. Zero, the default value, means "none".
enum class InterfaceId : std::uint64_t {};
enum class PathId : std::uint64_t {};
inline constexpr InterfaceId kNoInterface{};
inline constexpr PathId kNoPath{};

constexpr std::uint64_t Number(InterfaceId id) { return static_cast<std::uint64_t>(id); }
constexpr std::uint64_t Number(PathId id) { return static_cast<std::uint64_t>(id); }

// Ids stay below this, so that they are exact in JSON and leave room in a 64-bit hint.
inline constexpr std::uint64_t kIdLimit = std::uint64_t{1} << 40;

inline constexpr int kMaxNodes = 5;
inline constexpr size_t kMaxAttributes = 100;
inline constexpr size_t kMaxNameBytes = 128;  // Of a path, a mesh or an attribute.
inline constexpr size_t kMaxAttributeBytes = 1024;
inline constexpr size_t kMaxPaths = 20'000;
inline constexpr double kMaxSpeedMps = 10'000;
inline constexpr double kDefaultWidthM = 10;

// Users' own text, by key. Copies share their storage, as most copies are never changed.
class Attributes {
 public:
  using Map = std::map<std::string, std::string>;

  Attributes() = default;
  explicit Attributes(Map map);

  const Map& map() const;
  bool operator==(const Attributes& other) const;

 private:
  std::shared_ptr<const Map> map_;  // Null when empty.
};

// Where one race line crosses an interface.
struct Node {
  int line = 0;    // 0 to 4.
  double t = 0.5;  // 0 at the left wall, 1 at the right. Beyond those, it is on a kerb.
  std::optional<double> max_speed_mps;
  bool speed_is_baked = false;  // The speed is a computed result, and so no limit to the envelope.
  bool hidden = false;
  bool pinned = false;  // The optimiser leaves `t` as it is.
  Attributes attributes;

  bool operator==(const Node&) const = default;
};

// The range of a surface's grip, as a share of dry road's.
inline constexpr double kLeastGrip = 0.01;
inline constexpr double kMostGrip = 10;

// What lies beyond one wall: a kerb, which a line may use, and then run-off. A barrier stands at
// the outer edge.
struct Edge {
  double kerb_m = 0;
  double kerb_grip = 0.9;
  double runoff_m = 0;
  double runoff_grip = 0.5;

  bool operator==(const Edge&) const = default;
};

using Edges = std::array<Edge, 2>;  // The left one, and then the right.
inline constexpr Edges kNoEdges;

// A cross-section of the road, in track space.
struct Interface {
  InterfaceId id{};
  Vec3 position;  // The middle.
  Quat rotation;
  double width_m = kDefaultWidthM;
  std::optional<double> radius_m;      // Unset means half the longer adjacent step.
  absl::InlinedVector<Node, 1> nodes;  // In rising order of line.
  bool hidden = false;
  Attributes attributes;
  Shared<Edges> stored_edges;  // Unset for kNoEdges. Use edges() and SetEdges().

  const Edges& edges() const { return stored_edges ? *stored_edges : kNoEdges; }
  void SetEdges(const Edges& edges) {
    stored_edges = edges == kNoEdges ? Shared<Edges>() : Shared<Edges>(edges);
  }

  // The least and the greatest `t` that a line may have: the kerbs' outer sides.
  double LeastT() const { return 0 - edges()[0].kerb_m / width_m; }
  double MostT() const { return 1 + edges()[1].kerb_m / width_m; }

  Vec3 right() const { return Rotate(rotation, kRight); }
  Vec3 up() const { return Rotate(rotation, kUp); }
  Vec3 look() const { return Rotate(rotation, kLook); }
  Vec3 PointAt(double t) const { return position + right() * ((t - 0.5) * width_m); }

  // The node on exactly this line, or null.
  const Node* FindNode(int line) const;

  // The same, with an error in place of null.
  absl::StatusOr<const Node*> GetNode(int line) const;

  // The node with the highest line up to `line`, else the lowest. Null if there are no nodes.
  const Node* MatchingNode(int line) const;

  // Where line `line` crosses: at the matching node, else in the middle. It is never beyond a kerb.
  double MatchingT(int line) const;

  // The node on this line. If there is none, it is made where the line runs, with the matching
  // node's speed.
  Node& WriteNode(int line);

  bool operator==(const Interface&) const = default;
};

// What a path is, apart from its interfaces.
struct Path {
  PathId id{};
  std::string name;
  bool closed = false;
  std::optional<double> speed_limit_mps;
  bool ai_avoid = false;
  bool two_way = false;
  InterfaceId from{};    // The interface of another path that this one leaves from, if any.
  InterfaceId rejoin{};  // The interface of another path that this one leads into, if any.
  // The switch at that junction is set to this path. The one at `rejoin` faces reversed cars.
  bool from_switched = false;
  bool rejoin_switched = false;

  bool operator==(const Path&) const = default;
};

// The interface from one wall to the other that faces as near to `look` as it can. It has no id and
// no nodes.
Interface InterfaceBetween(const Vec3& left_wall, const Vec3& right_wall, const Vec3& look);

// How much longer a path gets by passing through `point` between two neighbours:
//   |point - before| + |after - point| - |after - before|
// At an open end one neighbour is null, and the result is the distance to the other.
double DetourM(const Interface* before, const Vec3& point, const Interface* after);

// `iface` as it lies in the world when its track has `pose`.
Interface InWorld(Interface iface, const Pose& pose);

// Each checks one value's own fields, and names the value in its error.
absl::Status CheckLine(int line);
absl::Status CheckInterface(const Interface& iface);
absl::Status CheckPath(const Path& path);

}  // namespace trackd
