// Assetto Corsa's AI splines, fast_lane.ai and pit_lane.ai, in version 7.
#pragma once

#include "core/formats/base/file_options.h"

namespace trackd {

namespace ai_spline {

inline constexpr std::int32_t kVersion = 7;
inline constexpr size_t kHeaderBytes =
    16;                                    // The version, the count, a lap time and a sample count.
inline constexpr size_t kPointBytes = 20;  // x, y, z, the distance so far, and an id.
inline constexpr double kLongestClosingM = 20;

// After the points, and their count again, each has these floats.
enum Extra : std::uint8_t {
  kSpeed,
  kGas,
  kBrake,
  kUnused,
  kRadius,
  kLeft,
  kRight,
  kCamber,
  kDirection,
  kNormal,
  kLength = kNormal + 3,
  kForward,
  kTag = kForward + 3,
  kGrade,
  kExtras
};

}  // namespace ai_spline

bool LooksLikeAssettoCorsa(std::string_view bytes, std::string_view name);

// Whether the file is a pit lane with no fast lane, and so is added to `options.onto`.
bool IsLonePitLane(const ImportOptions& options);

absl::StatusOr<ImportedTrack> ReadAssettoCorsa(std::string_view bytes,
                                               const ImportOptions& options);

// The main path, and as the pit lane another path that has the word "pit" in its name.
absl::StatusOr<ExportedTrack> WriteAssettoCorsa(const Workspace& workspace,
                                                const ExportOptions& options);

}  // namespace trackd
