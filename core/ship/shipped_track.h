// The file that a game ships: all that libtrackd needs of a session, in a form that is quick to
// read and keeps every number's bits. docs/formats.md, "The shipping file", has its layout.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/ground/triangle_ground.h"
#include "core/track/model/workspace.h"

namespace trackd {

// Raise it with any change of the layout, and keep reading the earlier versions.
inline constexpr std::uint32_t kShippedVersion = 1;

// The file holds the ground as far as this beyond the road's outer edges, and no other.
inline constexpr double kShippedGroundMarginM = 30;

struct ShippedTrack {
  Workspace workspace;                           // It lists no meshes.
  std::shared_ptr<const TriangleGround> ground;  // Null if the session had none.
};

// `ground` is empty for a session that has no meshes. The same session gives the same bytes.
std::string WriteShippedTrack(const Workspace& workspace, const PatchSource& ground = {});

bool LooksLikeShippedTrack(std::string_view bytes);

// Takes any bytes. BAD_FILE if they are damaged, or of a newer version.
absl::StatusOr<ShippedTrack> ReadShippedTrack(std::string_view bytes);

// Gives a file's edited content its length and checksum, for tests that must get past those.
void ResealShippedTrack(std::string& bytes);

}  // namespace trackd
