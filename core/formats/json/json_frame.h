// The frames of track JSON, which may hold the wire's own coordinates or those of a named frame.
#pragma once

#include <optional>
#include <string>

#include "core/formats/base/file_options.h"
#include "core/geometry/frame.h"

namespace trackd {

// The file's keys of these names.
struct StatedFrame {
  std::optional<std::string> frame;
  std::optional<std::string> forward;  // An export has it if, and only if, it named its frame.
};

// Such as "+x".
std::string NameOfAxis(const Vec3& axis);

// The pose that moves a whole track by `shift`, once that is added to each interface's position.
Pose PoseFor(const Pose& pose, const Vec3& shift);

// Takes `imported.edit.track` from the file's numbers to the wire's, and sets `imported.placement`.
absl::Status ConvertJsonTrack(const StatedFrame& stated, const ImportOptions& options,
                              ImportedTrack& imported);

}  // namespace trackd
