// The project's own track file: lossless, with one interface to a line so that it diffs well.
#pragma once

#include <array>

#include "core/formats/base/file_options.h"

namespace trackd {

inline constexpr const char* kTrackJsonMark = "trackd-track";
inline constexpr int kTrackJsonVersion = 1;

// By the number of each Zone::Kind, less one.
inline constexpr std::array<const char*, 7> kJsonZoneKinds = {
    "surface", "jump", "hole", "sector", "pit_box", "no_overtaking", "yellow_flag"};

// A file has the first so many of kVehicleFields for every vehicle. It leaves out each of the
// others while that has no effect.
inline constexpr size_t kBasicVehicleFields = 10;

absl::StatusOr<ImportedTrack> ReadTrackJson(std::string_view text, const ImportOptions& options);

// The same track always gives the same bytes. With no frame named it has the wire's own
// coordinates. In every frame lengths stay in metres, as the keys say.
absl::StatusOr<ExportedTrack> WriteTrackJson(const Workspace& workspace,
                                             const ExportOptions& options);

}  // namespace trackd
