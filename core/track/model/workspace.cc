#include "core/track/model/workspace.h"

namespace trackd {

std::optional<MeshEntry> Workspace::FindMesh(const std::string& name) const {
  const auto found = meshes.find(name);
  return found != meshes.end() ? std::optional(found->second) : std::nullopt;
}

bool Workspace::HoldsNothing(const std::string& replaced_mesh) const {
  return track.interfaces().size() == 0 && meshes.size() == meshes.count(replaced_mesh);
}

Placement Workspace::PlacementForImport(const std::string& replaced_mesh) const {
  return HoldsNothing(replaced_mesh) && !settings.placement.is_chosen ? Placement()
                                                                      : settings.placement;
}

Change Workspace::ChangeFrom(const Workspace& before) const {
  Change change{.track = track.ChangeFrom(before.track)};
  if (settings != before.settings) change.settings = settings;
  for (const auto& [name, mesh] : meshes) {
    const auto was = before.meshes.find(name);
    if (was == before.meshes.end() || was->second != mesh) change.meshes.push_back(mesh);
  }
  for (const auto& [name, mesh] : before.meshes) {
    if (!meshes.contains(name)) change.deleted_meshes.push_back(name);
  }
  for (const auto& [name, vehicle] : vehicles) {
    const auto was = before.vehicles.find(name);
    if (was == before.vehicles.end() || was->second != vehicle) change.vehicles[name] = vehicle;
  }
  for (const auto& [name, vehicle] : before.vehicles) {
    if (!vehicles.contains(name)) change.deleted_vehicles.push_back(name);
  }
  return change;
}

Change Workspace::Snapshot() const {
  Change change = ChangeFrom(Workspace());
  change.settings = settings;
  return change;
}

void Workspace::Apply(const Change& change) {
  track.Apply(change.track);
  if (change.settings) settings = *change.settings;
  for (const MeshEntry& mesh : change.meshes) meshes[mesh.name] = mesh;
  for (const std::string& name : change.deleted_meshes) meshes.erase(name);
  for (const auto& [name, vehicle] : change.vehicles) vehicles[name] = vehicle;
  for (const std::string& name : change.deleted_vehicles) vehicles.erase(name);
}

}  // namespace trackd
