// The steps that every reader of a track file takes: checking its size, deciding whether the track
// is a loop, and turning rows of points into a path of interfaces.
#pragma once

#include <string>
#include <vector>

#include "core/base/errors.h"
#include "core/formats/base/centerline_rows.h"
#include "core/formats/base/file_options.h"

namespace trackd {

template <typename... Args>
absl::Status BadFile(fmt::format_string<Args...> format, Args&&... args) {
  return FormatError(reason::kBadFile, format, fmt::make_format_args(args...));
}

// From the first three of `words`, if they are numbers.
std::optional<Vec3> ParsePoint(std::span<const std::string_view> words);

// RESOURCE_EXHAUSTED if a file has more of `what` than a track may have interfaces.
absl::Status CheckCount(std::uint64_t count, const char* what, const ImportOptions& options);

// Whether the rows are a loop: as `told`, or else as `suggested`, or else as they look. A last row
// that repeats the first is dropped from a loop. There must be a row.
bool DecideClosed(std::vector<CenterlineRow>& rows, std::optional<bool> told,
                  std::vector<std::string>& notes, std::optional<bool> suggested = std::nullopt);

// Gives the path and the interfaces new ids, and returns the path's.
PathId AddNewPath(Track& track, Path path, std::vector<Interface> interfaces);

std::vector<Interface> InterfacesOfRows(std::span<const CenterlineRow> rows, bool closed);

// The width of a road whose file gives none, with a note that says so.
double AssumeWidthM(const ImportOptions& options, std::vector<std::string>& notes);

// Warns of the main path's folded walls. `place_of` names the file's place of an interface's index.
void NoteFolds(const Track& track, absl::FunctionRef<std::string(size_t)> place_of,
               std::vector<std::string>& notes);

// An edit that makes `track` the session's, ids and all.
ReplaceTrack Keeping(Track track);

// The track as it lies in the world, with no pose.
Track InWorld(const Track& track);

}  // namespace trackd
