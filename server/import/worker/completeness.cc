#include "server/import/worker/completeness.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/gltf/glb.h"
#include "server/import/scene.h"
#include "server/import/worker/ply_body.h"
#include "server/import/worker/scanning.h"

namespace trackd {
namespace {

constexpr size_t kNotFound = std::string_view::npos;

absl::Status CheckObj(std::string_view content, std::vector<std::string>& notes) {
  if (content.substr(0, 4096).find('\0') != kNotFound) return WrongType("OBJ");
  // The format has no end mark, so only a cut within a line can show.
  std::string_view last = content.substr(content.find_last_of("\r\n") + 1);
  const std::string_view keyword = TakeWord(last);
  if (keyword.empty() || keyword.starts_with('#')) return absl::OkStatus();
  int values = 0;
  while (!TakeWord(last).empty()) ++values;
  if ((keyword == "f" || keyword == "v") && values < 3)
    return Truncated("its last line stops short");
  notes.emplace_back("warning: its last line has no line end, so it may be truncated");
  return absl::OkStatus();
}

absl::Status CheckGlb(std::string_view content) {
  const std::optional<gltf::Glb> glb = gltf::UnpackGlb(content);
  if (!glb) return WrongType("GLB");
  return glb->truncated ? Truncated("it is shorter than its header says") : absl::OkStatus();
}

absl::Status CheckFbx(std::string_view content) {
  if (!IsBinaryFbx(content)) {
    if (content.find("FBXHeaderExtension") == kNotFound) return WrongType("FBX");
    // Connections place the objects, and come after them.
    const size_t connections = content.rfind("\nConnections:");
    const bool whole = connections != kNotFound && content.find("\n}", connections) != kNotFound;
    return whole ? absl::OkStatus() : Truncated("its Connections section is missing or unfinished");
  }
  // Each top-level record starts with the offset of its end, and a record of zeros ends the list.
  if (content.size() < kFbxFirstRecord) return Truncated("it ends in its header");
  const size_t size = FbxWordBytes(content);
  for (std::uint64_t at = kFbxFirstRecord; at < content.size() - size;) {
    const std::uint64_t end = IntegerAt(content, at, size);
    if (end == 0) return absl::OkStatus();
    if (end <= at) break;
    at = end;
  }
  return Truncated("it ends before its last record");
}

absl::Status CheckStl(std::string_view content) {
  if (IsBinaryStl(content)) return absl::OkStatus();
  if (std::string_view rest = content;
      !TakeWord(rest).starts_with("solid") || content.find('\0') != kNotFound) {
    return Error(
        reason::kBadFile,
        "its size does not fit a binary STL of {} triangles; it is truncated or of another type",
        DeclaredStlTriangles(content));
  }
  const size_t end = content.rfind("endsolid");
  const bool whole = end != kNotFound && content.find("endfacet", end) == kNotFound;
  return whole ? absl::OkStatus() : Truncated("it has no endsolid");
}

// Assimp puts the first vertex in place of one that does not exist.
absl::Status CheckAc3dIndices(std::string_view content) {
  std::uint64_t vertices = 0;
  while (!content.empty()) {
    std::string_view line = TakeLine(content);
    const std::string_view keyword = TakeWord(line);
    if (keyword == "numvert") vertices = CountOf(line);
    for (std::uint64_t refs = keyword == "refs" ? CountOf(line) : 0; refs > 0 && !content.empty();
         --refs) {
      const std::string_view ref = TakeLine(content);
      std::int64_t index = 0;
      std::from_chars(ref.data(), ref.data() + ref.size(), index);
      if (static_cast<std::uint64_t>(index) >= vertices) return NoSuchVertex(index, vertices);
    }
  }
  return absl::OkStatus();
}

// TORCS writes .acc files that promise more children than they have, so `counts_hold` is not for
// them.
absl::Status CheckAc3d(std::string_view content, bool counts_hold) {
  if (!content.starts_with("AC3D")) return WrongType("AC3D");
  // Each object ends with the number of its children, which follow it.
  if (!counts_hold)
    return ToStd(absl::StripTrailingAsciiWhitespace(ToAbsl(content))).ends_with("kids 0")
               ? absl::OkStatus()
               : Truncated("it ends within an object");
  std::uint64_t awaited = 1;
  while (!content.empty() && awaited > 0) {
    std::string_view line = TakeLine(content);
    if (TakeWord(line) == "kids" && !line.empty()) awaited += CountOf(TakeWord(line)) - 1;
  }
  return awaited == 0 ? absl::OkStatus() : Truncated("it ends before its last object");
}

absl::Status CheckPly(std::string_view content) {
  if (!LooksLikePly(content)) return WrongType("PLY");
  ASSIGN_OR_RETURN(const PlyHeader header, ReadPlyHeader(content));
  const bool whole = WalkPly(header, content, [](const PlyProperty&, size_t) {});
  return whole ? absl::OkStatus() : Truncated("it has less data than its header says");
}

}  // namespace

absl::Status CheckComplete(std::string_view extension, std::string_view content,
                           std::vector<std::string>& notes) {
  if (content.empty()) return Error(reason::kBadFile, "the file is empty");
  if (extension == "obj") return CheckObj(content, notes);
  if (extension == "glb") return CheckGlb(content);
  if (extension == "fbx") return CheckFbx(content);
  if (extension == "stl") return CheckStl(content);
  if (extension == "ply") return CheckPly(content);
  if (extension == "ac" || extension == "acc" || extension == "ac3d") {
    RETURN_IF_ERROR(CheckAc3d(content, extension != "acc"));
    return CheckAc3dIndices(content);
  }
  // A cut JSON or XML document does not parse, and the glTF reader checks a buffer's length.
  if (extension == "gltf")
    return FirstCharacter(content) == '{' ? absl::OkStatus() : WrongType("glTF");
  if (extension == "dae")
    return content.find("<COLLADA") != kNotFound ? absl::OkStatus() : WrongType("COLLADA");
  return Error(
      reason::kBadFile,
      "its extension is {}; a mesh must be .obj, .gltf, .glb, .fbx, .dae, .ply, .stl, .ac or .acc",
      Quote(extension));
}

}  // namespace trackd
