// Everything that a session saves: its track, its settings, its list of meshes and its vehicles.
//
// A Change is the difference between two workspaces. It is what the store logs, what watchers are
// sent, and what undo takes back. Live state, such as where the cars are, is in neither.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/ground/mesh.h"
#include "core/track/model/settings.h"
#include "core/track/model/track.h"
#include "core/vehicle/vehicle.h"

namespace trackd {

// Resulting values, never commands: applying one needs no mesh and no algorithm.
struct Change {
  TrackChange track;
  std::optional<Settings> settings;
  std::vector<MeshEntry> meshes;
  std::vector<std::string> deleted_meshes;
  Vehicles vehicles;
  std::vector<std::string> deleted_vehicles;

  bool operator==(const Change&) const = default;
};

// A value: copies are cheap and independent.
struct Workspace {
  Track track;
  Settings settings;
  std::map<std::string, MeshEntry> meshes;  // By name.
  Vehicles vehicles;

  std::optional<MeshEntry> FindMesh(const std::string& name) const;

  // Whether it holds no interface and no mesh, apart from a mesh called `replaced_mesh`.
  bool HoldsNothing(const std::string& replaced_mesh = "") const;

  // How the next file is converted. One that will be alone in the session decides that afresh,
  // unless an editor has chosen.
  Placement PlacementForImport(const std::string& replaced_mesh = "") const;

  Change ChangeFrom(const Workspace& before) const;

  // The change that builds this workspace from an empty one.
  Change Snapshot() const;

  void Apply(const Change& change);

  bool operator==(const Workspace&) const = default;
};

}  // namespace trackd
