// GLB, the binary container of glTF. All of its numbers have 32 bits:
//
//   "glTF", version, length of the file
//   length, "JSON", the document
//   length, "BIN\0", the document's first buffer (optional)
//
// Each chunk is padded to a multiple of four bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trackd::gltf {

// Views into a file. A chunk that is cut short or missing has as much as there is.
struct Glb {
  std::uint32_t version = 0;
  bool truncated = false;  // The file is shorter than its header says.
  std::string_view json;
  std::string_view binary;
};

// Nothing if `file` does not start as a GLB does.
std::optional<Glb> UnpackGlb(std::string_view file);

// `binary` must be a multiple of four bytes long.
std::string PackGlb(std::string json, std::string_view binary);

}  // namespace trackd::gltf
