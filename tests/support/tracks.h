// Reading tracks, and looking into them.
#pragma once

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/formats/track_file.h"
#include "tests/support/checks.h"
#include "tests/support/files.h"

namespace trackd {

inline constexpr std::array kFrames = {"unity", "gltf", "godot", "blender", "ros", "unreal"};

inline Track Read(std::string_view bytes, const ImportOptions& options = {}) {
  return Must(ImportTrack(bytes, options)).edit.track;
}

inline Track Read(const ExportedTrack& exported, ImportOptions options = {}) {
  options.side_files = exported.side_files;
  return Read(exported.bytes, options);
}

inline std::string NotesOn(std::string_view bytes, const ImportOptions& options = {}) {
  return absl::StrJoin(Must(ImportTrack(bytes, options)).notes, "\n");
}

inline Track RealStkTrack(const std::string& name) {
  return Read(ReadFile(RealData("stk/" + name + "/quads.xml")),
              {.side_files = {{"graph.xml", ReadFile(RealData("stk/" + name + "/graph.xml"))}}});
}

inline const Interface& At(const Track& track, std::uint64_t id) {
  return Must(track.GetLink(InterfaceId{id}))->iface;
}
inline const Path& PathAt(const Track& track, std::uint64_t id) {
  return Must(track.GetPath(PathId{id}))->path;
}
inline bool IsClosed(const Track& track) { return track.paths().begin()->second.path.closed; }

inline std::string AsUtf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

}  // namespace trackd
