// Centre-line CSV, as TU Munich's and F1TENTH's circuits use it. docs/tables.md describes it.
#pragma once

#include "core/formats/base/file_options.h"

namespace trackd {

// `text` comes from DecodeTextFile(). A file that may not be meant to replace `options.onto` is
// refused, unless `options` name this format.
absl::StatusOr<ImportedTrack> ReadCenterlineCsv(std::string_view text,
                                                const ImportOptions& options);

// Writes the main path, with the chosen race line as the file's line. It has heights and banking if
// the road has any.
absl::StatusOr<ExportedTrack> WriteCenterlineCsv(const Workspace& workspace,
                                                 const ExportOptions& options);

// The same in the columns of TU Munich's 3D tracks, with yaw, pitch and roll and their rates.
absl::StatusOr<ExportedTrack> WriteCenterline3dCsv(const Workspace& workspace,
                                                   const ExportOptions& options);

// Writes the middle of the main path in exactly four columns, which is what F1TENTH's gym and TU
// Munich's optimiser take.
absl::StatusOr<ExportedTrack> WriteFlatCenterline(const Workspace& workspace,
                                                  const ExportOptions& options);

}  // namespace trackd
