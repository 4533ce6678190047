// The edits that a client can ask for, as plain structs, and what each reports back.
//
// TrackManager applies them in batches. Positions and rotations here are in world space, although
// a track stores them relative to its pose. proto/trackd/v1/edit.proto and bulk_edit.proto give
// each edit's defaults and errors. The edits that have no message there are made by the server
// itself, for imports, jobs and undo.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ground/mesh.h"
#include "core/ground/snap.h"
#include "core/track/model/workspace.h"

namespace trackd {

// An id, or the temporary id that an earlier edit of the batch gave to what it created.
template <typename Id>
using Ref = std::variant<Id, std::string>;
using InterfaceRef = Ref<InterfaceId>;
using PathRef = Ref<PathId>;  // kNoPath means the main path.

// In a patch, an unset field is left alone. A Clearable that is set to nullopt is cleared.
template <typename T>
using Clearable = std::optional<std::optional<T>>;

// A key without a value is removed.
using AttributePatch = std::map<std::string, std::optional<std::string>>;

struct PathPatch {
  std::optional<std::string> name;
  std::optional<bool> closed;
  Clearable<double> speed_limit_mps;
  std::optional<bool> ai_avoid;
  std::optional<bool> two_way;
  std::optional<InterfaceRef> from;  // kNoInterface clears it.
  std::optional<InterfaceRef> rejoin;
  std::optional<bool> from_switched;
  std::optional<bool> rejoin_switched;
};

struct EdgePatch {
  std::optional<double> kerb_m;
  std::optional<double> kerb_grip;
  std::optional<double> runoff_m;
  std::optional<double> runoff_grip;
};

struct ZonePatch {
  std::optional<std::string> name;
  std::optional<Zone::Kind> kind;
  std::optional<InterfaceRef> first;
  std::optional<InterfaceRef> last;
  std::optional<double> from_t;
  std::optional<double> to_t;
  std::optional<double> grip;
};

struct InterfacePatch {
  std::optional<Vec3> position;
  std::optional<Quat> rotation;
  std::optional<double> width_m;
  Clearable<double> radius_m;
  std::optional<bool> hidden;
  AttributePatch attributes;
  std::array<Clearable<EdgePatch>, 2> edges;  // The left one, and then the right.
};

struct NodePatch {
  std::optional<double> t;
  Clearable<double> max_speed_mps;
  std::optional<bool> hidden;
  std::optional<bool> pinned;
  AttributePatch attributes;
};

// How an interface is put on the ground.
struct Grounding {
  bool enabled = true;
  bool walls = false;  // Also bank the interface to the ground under its walls.
  SnapRequest request;
};

// Interfaces that follow each other on one path. With nothing set, the whole track.
struct Range {
  std::optional<PathRef> path;
  std::optional<InterfaceRef> first;
  std::optional<InterfaceRef> last;

  bool operator==(const Range&) const = default;
};

struct CreatePath {
  std::string temp_id;
  PathPatch fields;
};

struct UpdatePath {
  PathRef path;
  PathPatch fields;
};

struct DeletePath {
  PathRef path;
};

// A bypass if `fields` has a rejoin, and otherwise the first interface of a branch.
struct CreateBranch {
  std::string temp_id;
  PathPatch fields;
  bool left = false;
  Grounding grounding;
};

// Joins a branch's end to the nearest interface ahead of it.
struct RejoinPath {
  PathRef path;
};

struct CreateInterface {
  struct AtEndOf {
    PathRef path;
  };
  struct After {
    InterfaceRef iface;
  };
  struct Before {
    InterfaceRef iface;
  };
  // Wherever in the path its position makes the smallest detour.
  struct Into {
    PathRef path;
  };

  std::string temp_id;
  std::variant<AtEndOf, After, Before, Into> place;
  InterfacePatch fields;
  std::optional<double> spacing_m;
  Grounding grounding;
};

struct UpdateInterface {
  InterfaceRef iface;
  InterfacePatch fields;
  Grounding grounding;
};

struct DeleteInterface {
  InterfaceRef iface;
};

struct SnapInterfaces {
  std::vector<InterfaceRef> interfaces;  // Empty means those of the range.
  Grounding grounding;
  Range range;
};

struct AlignInterfaces {
  std::vector<InterfaceRef> interfaces;  // Empty means those of the range.
  Range range;
};

struct AddNode {
  InterfaceRef iface;
  NodePatch fields;
};

struct UpdateNode {
  InterfaceRef iface;
  int line = 0;
  NodePatch fields;
};

struct DeleteNode {
  InterfaceRef iface;
  int line = 0;
};

struct TransformInterfaces {
  Range range;
  Vec3 translation;
  Quat rotation;
  double scale = 1;
  std::optional<Vec3> pivot;
  bool keep_widths = false;
};

struct ReversePaths {
  std::optional<PathRef> path;  // Unset means all.
};

struct MoveStartLine {
  std::variant<InterfaceRef, double> place;  // An interface, or a station of the main path.
};

struct ResampleInterfaces {
  Range range;
  double spacing_m = 0;
  bool straight = false;
};

struct SimplifyInterfaces {
  Range range;
  double tolerance_m = 0;
};

struct SmoothInterfaces {
  Range range;
  double length_m = 0;
};

struct UpdateInterfaces {
  Range range;
  InterfacePatch fields;
};

struct UpdateNodes {
  Range range;
  int line = 0;
  NodePatch fields;
};

// What the optimiser has made of a line. Nodes are created where they are missing.
struct WriteLine {
  struct Crossing {
    InterfaceId iface{};
    double t = 0.5;
    std::optional<double> baked_speed_mps;  // Unset leaves the node's speed alone.
  };

  int line = 0;
  std::vector<Crossing> crossings;
};

struct CreateZone {
  ZonePatch fields;
};

struct UpdateZone {
  ZoneId id{};
  ZonePatch fields;
};

struct DeleteZone {
  ZoneId id{};
};

struct SetWeather {
  double grip = 1;
};

struct UpdateSettings {
  std::optional<double> spacing_m;
  std::optional<LayerMask> cast_layers;
  std::optional<Colour> wall_colour;
  std::optional<Colour> node_colour;
  std::optional<std::uint32_t> gizmo_mask;
  std::optional<std::string> placement_frame;
  std::optional<Vec3> placement_origin;
  bool placement_is_chosen = true;  // False if it only follows from a file.
};

struct SetTrackPose {
  Pose pose;
};

// Adds a mesh, or replaces the one of its name. Its rules' layers are created as needed.
struct PutMesh {
  MeshEntry mesh;
};

// Gives a mesh other rules. Their layers are created as needed.
struct UpdateMesh {
  std::string name;
  std::vector<LayerRule> rules;
};

struct DeleteMesh {
  std::string name;
};

// Stores a vehicle, or changes the one of its name.
struct PutVehicle {
  std::string name;
  std::string base;  // What it starts as a copy of. Empty means itself, or gt if it is new.
  std::array<std::optional<double>, kVehicleFields.size()> fields;  // In that table's order.
  // Each is left alone if it is unset, and removed if it is set to no table.
  std::optional<Shared<EngineCurve>> engine_curve;
  std::optional<Shared<TyreCurve>> tyre_curve;
  std::optional<Shared<GripTable>> grip_table;
};

struct DeleteVehicle {
  std::string name;
};

// Replaces all paths and zones, and the pose, with those of an imported track.
struct ReplaceTrack {
  Track track;
  // Ids below these are the file's own, and are kept. The others are replaced by ids that the
  // session has never used.
  NextIds named_ids;
  std::optional<Settings> settings;  // All but their placement, which UpdateSettings writes.
  Vehicles vehicles;                 // Added to the session's, or in place of those of their names.
  std::optional<double> weather_grip;  // Unset keeps the session's, whatever `track` has.
};

// Takes back an earlier commit, as far as nobody has changed since what it did.
struct Revert {
  Change done;
  Change inverse;
  // If set, it gives the two changes when their turn comes, so that a long undo holds one at a
  // time.
  std::function<absl::StatusOr<Revert>()> read;
};

// Makes everything as it was in an earlier revision.
struct Restore {
  Workspace workspace;
};

using Edit =
    std::variant<CreatePath, UpdatePath, DeletePath, CreateBranch, RejoinPath, CreateInterface,
                 UpdateInterface, DeleteInterface, SnapInterfaces, AlignInterfaces, AddNode,
                 UpdateNode, DeleteNode, UpdateSettings, SetTrackPose, PutMesh, UpdateMesh,
                 DeleteMesh, PutVehicle, DeleteVehicle, TransformInterfaces, ReversePaths,
                 MoveStartLine, ResampleInterfaces, SimplifyInterfaces, SmoothInterfaces,
                 UpdateInterfaces, UpdateNodes, WriteLine, CreateZone, UpdateZone, DeleteZone,
                 SetWeather, ReplaceTrack, Revert, Restore>;
using EditBatch = std::vector<Edit>;

// What an editor last saw. If anything named here has changed since, its batch is ABORTED.
struct Expectations {
  std::optional<std::uint64_t> revision;
  std::vector<std::pair<InterfaceId, std::uint64_t>> interfaces;
};

// Something that a Revert left alone. Without a field, it is the whole interface or path.
struct Skipped {
  InterfaceId iface{};
  PathId path{};
  std::string field;

  auto operator<=>(const Skipped&) const = default;
};

// What one edit created or touched.
struct EditResult {
  PathId path{};
  InterfaceId iface{};
  int line = 0;
  std::uint32_t snapped = 0;        // How many interfaces it put on the ground.
  std::vector<InterfaceId> missed;  // Those that had no ground, and stayed where they were.
  std::vector<Skipped> skipped;
  std::uint32_t interface_count = 0;  // Of a new branch, or of a bulk edit's range afterwards.
  ZoneId zone{};
};

}  // namespace trackd
