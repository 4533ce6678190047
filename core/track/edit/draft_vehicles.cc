// Edits of the stored vehicles.
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/track/edit/draft.h"
#include "core/track/edit/vehicle_patch.h"

namespace trackd {

absl::Status Draft::CheckVehicleCount() const {
  if (workspace_.vehicles.size() <= kMaxVehicles) return absl::OkStatus();
  return Error(reason::kLimitExceeded, "a session can store {} vehicles; delete one first",
               kMaxVehicles);
}

absl::Status Draft::Store(const std::string& name, const Vehicle& vehicle) {
  RETURN_IF_ERROR(CheckVehicle(name, vehicle));
  workspace_.vehicles[name] = vehicle;
  return CheckVehicleCount();
}

Draft::Result Draft::Apply(const PutVehicle& edit) {
  const bool changes = edit.base.empty() && FindVehicle(edit.name, workspace_.vehicles).ok();
  ASSIGN_OR_RETURN(const Vehicle base,
                   FindVehicle(changes ? edit.name : edit.base, workspace_.vehicles));
  ASSIGN_OR_RETURN(const Vehicle vehicle, PatchedVehicle(base, edit));
  RETURN_IF_ERROR(Store(edit.name, vehicle));
  return EditResult{};
}

Draft::Result Draft::Apply(const DeleteVehicle& edit) {
  if (workspace_.vehicles.erase(edit.name) > 0) return EditResult{};
  return Error(reason::kUnknownVehicle,
               "the session stores no vehicle {}, and a preset cannot be deleted",
               Quote(edit.name));
}

}  // namespace trackd
