// Edits of settings, and of the list of meshes and their layers.
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/frame.h"
#include "core/track/edit/draft.h"

namespace trackd {
namespace {

// With another frame and no new origin, the origin stays the same point of the files.
absl::StatusOr<Placement> PlacementFor(const UpdateSettings& edit, const Placement& before) {
  Placement placement{LowerCase(edit.placement_frame.value_or(before.frame))};
  placement.is_chosen = edit.placement_is_chosen && !placement.frame.empty();
  if (placement.has_frame()) {
    ASSIGN_OR_RETURN(const Frame frame, FindFrame(placement.frame, "", before));
    placement.origin = frame.AxesFromWire(frame.origin) + Vec3{};
  }
  placement.origin = edit.placement_origin.value_or(placement.origin);
  return placement;
}

}  // namespace

Draft::Result Draft::Apply(const UpdateSettings& edit) {
  Settings& settings = workspace_.settings;
  settings.spacing_m = edit.spacing_m.value_or(settings.spacing_m);
  settings.cast_layers = edit.cast_layers.value_or(settings.cast_layers);
  settings.wall_colour = edit.wall_colour.value_or(settings.wall_colour);
  settings.node_colour = edit.node_colour.value_or(settings.node_colour);
  settings.gizmo_mask = edit.gizmo_mask.value_or(settings.gizmo_mask);
  if (edit.placement_frame || edit.placement_origin) {
    ASSIGN_OR_RETURN(settings.placement, PlacementFor(edit, workspace_.settings.placement));
  }
  RETURN_IF_ERROR(CheckSettings(settings));
  return EditResult{};
}

absl::Status Draft::Adopt(const Settings& settings) {
  RETURN_IF_ERROR(CheckSettings(settings));
  RETURN_IF_ERROR(CheckLayerNames(settings.layer_names));
  const Placement placement = workspace_.settings.placement;
  workspace_.settings = settings;
  workspace_.settings.placement = placement;
  return FitMeshes();
}

absl::Status Draft::FitMeshes() {
  if (workspace_.meshes.size() > kMaxMeshes) {
    return Error(reason::kLimitExceeded, "a session can have {} meshes; delete one first",
                 kMaxMeshes);
  }
  for (const auto& [name, mesh] : workspace_.meshes) {
    for (const LayerRule& rule : mesh.rules) RETURN_IF_ERROR(MakeLayer(rule.layer));
  }
  return absl::OkStatus();
}

absl::Status Draft::MakeLayer(const std::string& name) {
  LayerNames& names = workspace_.settings.layer_names;
  if (FindLayer(names, name)) return absl::OkStatus();
  const auto unused = [&](const std::string& layer) {
    for (const auto& [mesh_name, mesh] : workspace_.meshes) {
      for (const LayerRule& rule : mesh.rules) {
        if (rule.layer == layer) return false;
      }
    }
    return true;
  };
  auto* slot = std::find(names.begin(), names.end(), "");
  if (slot == names.end()) slot = std::find_if(names.begin() + 1, names.end(), unused);
  if (slot == names.end()) {
    return Error(reason::kLimitExceeded,
                 "layer {} would be one more than the {} that a session can have; reuse a layer",
                 Quote(name), kLayerCount);
  }
  *slot = name;
  return absl::OkStatus();
}

Draft::Result Draft::Apply(const PutMesh& edit) {
  RETURN_IF_ERROR(CheckMeshEntry(edit.mesh));
  workspace_.meshes[edit.mesh.name] = edit.mesh;
  RETURN_IF_ERROR(FitMeshes());
  return EditResult{};
}

Draft::Result Draft::Apply(const UpdateMesh& edit) {
  std::optional<MeshEntry> mesh = workspace_.FindMesh(edit.name);
  if (!mesh) return UnknownMesh(edit.name);
  mesh->rules = edit.rules;
  return Apply(PutMesh{*std::move(mesh)});
}

Draft::Result Draft::Apply(const DeleteMesh& edit) {
  if (workspace_.meshes.erase(edit.name) == 0) return UnknownMesh(edit.name);
  return EditResult{};
}

}  // namespace trackd
