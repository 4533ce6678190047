#include "client/trackctl/side_files.h"

#include <fstream>

#include "absl/strings/ascii.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/gltf/document.h"
#include "core/formats/tiled/tiled.h"
#include "core/formats/track_file.h"

namespace trackd {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> MaterialFilesOfObj(std::string_view content) {
  constexpr std::string_view kKeyword = "mtllib";
  std::vector<std::string> names;
  for (size_t at = content.find(kKeyword); at != std::string_view::npos;
       at = content.find(kKeyword, at)) {
    at += kKeyword.size();
    const std::string_view name = content.substr(at, content.find_first_of("\r\n", at) - at);
    names.emplace_back(absl::StripAsciiWhitespace(ToAbsl(name)));
  }
  return names;
}

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

// Maps often share tilesets that lie in another folder. The content is looked at, so that a map
// cannot have any other kind of file sent from there.
std::vector<fs::path> TilesetsOf(const fs::path& map, std::string_view content) {
  std::vector<fs::path> found;
  for (const std::string& name : TilesetsOfTiledMap(content)) {
    const fs::path path = map.parent_path() / name;
    if (!IsFile(path) || std::ranges::count(found, fs::path(name)) > 0) continue;
    std::string head(4096, '\0');
    std::ifstream file(path, std::ios::binary);
    head.resize(file.read(head.data(), std::ssize(head)).gcount());
    if (LooksLikeTileset(head)) found.emplace_back(name);
  }
  return found;
}

}  // namespace

std::vector<fs::path> SideFilesOf(const fs::path& model, std::string_view content) {
  const std::string extension = ExtensionOf(model.filename().string());
  std::vector<std::string> names;
  if (extension == "obj") names = MaterialFilesOfObj(content);
  if (extension == "gltf" || extension == "glb") names = gltf::BufferFilesOf(content);

  std::error_code error;
  const fs::path folder = fs::weakly_canonical(fs::absolute(model).parent_path(), error);
  std::vector<fs::path> found;
  for (std::string& name : names) {
    std::replace(name.begin(), name.end(), '\\', '/');
    const fs::path relative = (folder / name).lexically_normal().lexically_relative(folder);
    const bool inside = !relative.empty() && *relative.begin() != "..";
    if (inside && fs::is_regular_file(folder / relative, error) &&
        std::find(found.begin(), found.end(), relative) == found.end()) {
      found.push_back(relative);
    }
  }
  return found;
}

fs::path TrackFileAt(const fs::path& path) {
  for (const char* name : {"quads.xml", "fast_lane.ai", "ai/fast_lane.ai"}) {
    if (IsFile(path / name)) return path / name;
  }
  const fs::path quads = path.parent_path() / "quads.xml";
  return path.filename() == kStkGraphFile && IsFile(path) && IsFile(quads) ? quads : path;
}

fs::path SideFileFor(const fs::path& track, std::string_view usual) {
  const std::string_view own = usual == kStkGraphFile ? "quads" : "fast_lane";
  std::string name = track.filename();
  const size_t at = LowerCase(name).find(own);
  if (at == std::string::npos)
    return track.parent_path() / (track.stem().string() + "." + std::string(usual));
  return track.parent_path() / name.replace(at, own.size(), usual.substr(0, usual.find('.')));
}

std::vector<fs::path> SideFilesOfTrack(const fs::path& track, std::string_view content) {
  const absl::StatusOr<std::string> format = FormatOf(content, {.name = track.filename()});
  if (track == "-" || !format.ok()) return {};
  if (*format == kTiledFormat) return TilesetsOf(track, content);
  std::vector<fs::path> candidates;
  if (*format == kStkFormat) {
    candidates = {SideFileFor(track, kStkGraphFile)};
    if (!IsFile(track.parent_path() / "quads.xml"))
      candidates.push_back(track.parent_path() / kStkGraphFile);
  }
  if (*format == kAssettoCorsaFormat) candidates = {SideFileFor(track, kPitLaneFile)};
  for (const fs::path& candidate : candidates) {
    if (IsFile(candidate) && candidate != track) return {candidate.filename()};
  }
  const bool is_gltf =
      *format == kVertexPathFormat && ExtensionOf(track.filename().string()) != "obj";
  return is_gltf ? SideFilesOf(track, content) : std::vector<fs::path>();
}

}  // namespace trackd
