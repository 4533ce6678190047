// How a reader or a writer gets its frame, so that all of a session's files agree.
#pragma once

#include <string_view>

#include "core/formats/base/file_options.h"
#include "core/geometry/frame.h"

namespace trackd {

// The frame that the options name, or else `usual`, with the session's turn and origin. Points go
// through its ToWire() and FromWire(), and directions through AxesToWire() and AxesFromWire().
absl::StatusOr<Frame> FrameOf(const ImportOptions& options, std::string_view usual);
absl::StatusOr<Frame> FrameOf(const Workspace& workspace, const ExportOptions& options,
                              std::string_view usual);

// For the files of games that compute in single precision, which is too coarse for map coordinates.
// Such a file is measured from the session's origin, and a note says so if that is not zero.
Frame FromOrigin(Frame frame, std::vector<std::string>& notes);

// The box round a track's interfaces' middles, with its pose applied.
Box BoundsInWorld(const Track& track);

enum class FileRole : std::uint8_t { kReplacesTrack, kAddsToTrack };

// A reader calls this once, before it converts any point. `bounds` holds the file's points, in its
// axes and in the unit of `frame.units_per_m`. Far coordinates move `frame.origin`, or are refused
// if the session keeps something that lies elsewhere. It adds the note on the origin, and sets
// `imported.placement`. Each converted point must still be checked with InBounds().
absl::Status PlaceFile(const Box& bounds, FileRole role, const ImportOptions& options, Frame& frame,
                       ImportedTrack& imported);

// The same for a file that is measured from the origin: it gives the frame to read it with.
absl::StatusOr<Frame> PlaceGameFile(std::string_view usual, FileRole role,
                                    const ImportOptions& options, ImportedTrack& imported);

}  // namespace trackd
