// Race-line CSV, as TU Munich's and F1TENTH's tools write it. docs/tables.md describes it.
#pragma once

#include "core/formats/base/file_options.h"

namespace trackd {

// Writes the line into `options.onto`. If that has no interfaces, it lays a road along the line.
// `text` comes from DecodeTextFile().
absl::StatusOr<ImportedTrack> ReadRacelineCsv(std::string_view text, const ImportOptions& options);

// Each writes the main path's line, as the vehicle drives a flying lap of it.
//
// In F1TENTH's layout, in any frame.
absl::StatusOr<ExportedTrack> WriteRacelineCsv(const Workspace& workspace,
                                               const ExportOptions& options);
// The same with heights: it has all three of the frame's axes.
absl::StatusOr<ExportedTrack> WriteRaceline3dCsv(const Workspace& workspace,
                                                 const ExportOptions& options);
// As the first, but only in a frame that F1TENTH's gym reads rightly.
absl::StatusOr<ExportedTrack> WriteF1tenthRaceline(const Workspace& workspace,
                                                   const ExportOptions& options);
// As TU Munich's optimiser writes it: heading 0 is along +y, and headings go from -pi to pi.
absl::StatusOr<ExportedTrack> WriteTumRaceline(const Workspace& workspace,
                                               const ExportOptions& options);
// Only x and y, with no repeat of the first row, for TU Munich's lap-time simulation.
absl::StatusOr<ExportedTrack> WriteTumLaptimeLine(const Workspace& workspace,
                                                  const ExportOptions& options);

}  // namespace trackd
