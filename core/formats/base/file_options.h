// What every reader and writer of track files takes and gives.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/ground/triangle_ground.h"
#include "core/track/model/edits.h"
#include "core/track/model/workspace.h"

namespace trackd {

inline constexpr const char* kJsonFormat = "json";
inline constexpr const char* kCenterlineCsvFormat = "centerline-csv";
inline constexpr const char* kRacelineCsvFormat = "raceline-csv";
inline constexpr const char* kEdgesCsvFormat = "edges-csv";
inline constexpr const char* kStkFormat = "stk";
inline constexpr const char* kAssettoCorsaFormat = "assetto-corsa";
inline constexpr const char* kVertexPathFormat = "vertex-path";
inline constexpr const char* kTiledFormat = "tiled";
inline constexpr const char* kShipFormat = "ship";

// The usual names of the files that go with a track's own.
inline constexpr const char* kStkGraphFile = "graph.xml";
inline constexpr const char* kPitLaneFile = "pit_lane.ai";

// The attribute that keeps a quad's `direction`.
inline constexpr const char* kStkDirectionKey = "stk.direction";

struct SideFile {
  std::string name;
  std::string bytes;
};

struct ImportOptions {
  std::string format;          // Empty means: tell from the content.
  std::string frame;           // Empty means the format's default.
  std::optional<bool> closed;  // For the main path. Unset means as the file says or suggests.
  size_t max_interfaces = 200'000;
  int line = 0;                   // Where a race line goes.
  std::optional<double> width_m;  // Of a road whose file gives none.
  std::string name;               // The file's, which is all that tells a pit lane.
  std::vector<SideFile> side_files;

  // What the session holds. Into() sets these.
  const Track* onto = nullptr;  // The track that the file replaces or is added to. Null is empty.
  Placement placement;
  bool has_meshes = false;

  // `workspace` must outlive the import.
  void Into(const Workspace& workspace);
};

struct ImportedTrack {
  ReplaceTrack edit;
  std::string format;  // A reader sets it only if the file proves to be of another format.
  std::vector<std::string> notes;      // What was inferred or dropped, and what looks wrong.
  std::optional<Placement> placement;  // The session's from here on. Unset leaves it alone.
  bool adds_to_track = false;  // The track is `onto` with the file added, not the file alone.

  // The edits that make the import, in one commit.
  EditBatch Batch() const;
};

struct ExportOptions {
  std::string format;  // Empty means JSON.
  std::string frame;
  int line = 0;
  std::string vehicle;  // Whose speeds are written.
  PatchSource ground;   // The workspace's meshes, which only the shipping file holds.
};

struct ExportedTrack {
  std::string bytes;
  std::vector<std::string> notes;  // What the format cannot hold.
  std::vector<SideFile> side_files;
};

}  // namespace trackd
