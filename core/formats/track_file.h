// Tracks to and from files. docs/formats.md describes each format.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/track/edits.h"
#include "core/track/workspace.h"

namespace trackd {

inline constexpr const char* kJsonFormat = "json";
inline constexpr const char* kCenterlineCsvFormat = "centerline-csv";

struct ImportOptions {
  std::string format;          // Empty means: tell from the content.
  std::string frame;           // Empty means the format's default.
  std::optional<bool> closed;  // For the main path. Unset means as the file says or suggests.
  size_t max_interfaces = 200'000;
};

struct ImportedTrack {
  ReplaceTrack edit;
  std::string format;
  std::vector<std::string> notes;  // What was inferred or dropped, and what looks wrong.
};

struct ExportOptions {
  std::string format;  // Empty means JSON.
  std::string frame;
  int line = 0;
};

struct ExportedTrack {
  std::string bytes;
  std::vector<std::string> notes;  // What the format cannot hold.
};

absl::StatusOr<ImportedTrack> ImportTrack(std::string_view bytes, const ImportOptions& options);
absl::StatusOr<ExportedTrack> ExportTrack(const Workspace& workspace, const ExportOptions& options);

}  // namespace trackd
