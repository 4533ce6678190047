#include "server/import/worker/preparation.h"

#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/formats/base/foreign_file.h"
#include "core/formats/gltf/glb.h"
#include "server/import/worker/completeness.h"
#include "server/import/worker/obj_text.h"
#include "server/import/worker/ply_body.h"
#include "server/import/worker/scanning.h"

namespace trackd {
namespace {

bool IsBinaryModel(std::string_view extension, std::string_view content) {
  if (extension == "ply") return IsBinaryPly(content);
  // A binary STL has no mark of its own, and one that is cut short does not have its size either.
  if (extension == "stl" && MarkedEncoding(content) == nullptr)
    return IsBinaryStl(content) || content.find('\0') != std::string_view::npos;
  return gltf::UnpackGlb(content) || IsBinaryFbx(content);
}

// Some exporters pad a binary STL.
void DropStlPadding(std::string& content) {
  const size_t declared = kStlHeaderBytes + kStlTriangleBytes * DeclaredStlTriangles(content);
  if (content.size() > declared && content.size() < declared + kStlTriangleBytes)
    content.resize(declared);
}

// Text that was copied from a web page has no-break spaces between its words. Names keep theirs.
void ReplaceNoBreakSpaces(std::string& content) {
  constexpr std::string_view kNoBreak = "\xC2\xA0";
  if (content.find(kNoBreak) == std::string::npos) return;
  std::string text;
  for (const absl::string_view whole : absl::StrSplit(content, '\n')) {
    std::string_view line = ToStd(whole);
    const size_t start = text.size();
    for (bool in_name = false; !line.empty();) {
      const bool no_break = !in_name && line.starts_with(kNoBreak);
      text += no_break ? ' ' : line[0];
      line.remove_prefix(no_break ? kNoBreak.size() : 1);
      const std::string_view so_far = std::string_view(text).substr(start);
      if (text.back() == '"') in_name = !in_name;
      for (const std::string_view keyword : {"o ", "g ", "usemtl ", "mtllib ", "solid "})
        in_name |= so_far == keyword;
    }
    text += '\n';
  }
  text.pop_back();
  content = std::move(text);
}

// TORCS gives an object up to three more textures after its own, and Assimp would keep the last.
void DropExtraAc3dTextures(std::string& content) {
  constexpr std::string_view kKeyword = "\ntexture ";
  for (size_t at = content.find(kKeyword); at != std::string::npos;) {
    const size_t end = content.find('\n', at + 1);
    if (end != std::string::npos && std::string_view(content).substr(end).starts_with(kKeyword)) {
      const size_t next_end = std::min(content.find('\n', end + 1), content.size());
      std::fill(content.begin() + static_cast<std::ptrdiff_t>(end),
                content.begin() + static_cast<std::ptrdiff_t>(next_end), ' ');
      at = next_end - 1;
    } else {
      at = content.find(kKeyword, at + 1);
    }
  }
}

}  // namespace

absl::Status PrepareModel(std::string_view extension, std::string& content,
                          std::vector<std::string>& notes) {
  if (extension == "stl") DropStlPadding(content);
  // The first 80 bytes of a binary STL may be anything.
  if (extension != "stl" || !IsBinaryStl(content)) RETURN_IF_ERROR(RefuseForeignFile(content));
  if (!IsBinaryModel(extension, content)) {
    content = DecodeTextFile(content);
    if (extension != "gltf" && extension != "dae") ReplaceNoBreakSpaces(content);
  }
  RETURN_IF_ERROR(CheckComplete(extension, content, notes));
  if (extension.starts_with("ac")) DropExtraAc3dTextures(content);
  if (extension == "obj") return TidyObj(content);
  if (extension == "ply") {
    ASSIGN_OR_RETURN(const PlyHeader header, ReadPlyHeader(content));
    content = PlainPly(header, content);
  }
  return absl::OkStatus();
}

}  // namespace trackd
