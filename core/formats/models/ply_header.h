// The header of a PLY file, which says what its body holds. The body has each element's records in
// turn, and each record has a value or a list for each of the element's properties:
//
//   ply
//   format binary_little_endian 1.0
//   element vertex 3
//   property float x
//   element face 1
//   property list uchar int vertex_indices
//   end_header
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace trackd {

struct PlyType {
  std::string name;
  // For a binary body. Only a text file may have a type that is unknown, and so lacks these.
  size_t bytes = 0;
  double (*read)(std::string_view little_endian) = nullptr;
};

struct PlyProperty {
  std::string name;
  PlyType value;
  std::optional<PlyType> count;  // Of a list, whose length comes before its values.
};

struct PlyElement {
  std::string name;
  std::uint64_t count = 0;
  std::vector<PlyProperty> properties;
};

// All names are in lower case.
struct PlyHeader {
  bool is_binary() const { return format != "ascii"; }
  bool is_big_endian() const { return format == "binary_big_endian"; }

  std::string format = "ascii";
  std::vector<PlyElement> elements;
  // What the header takes up, before the body.
  size_t bytes = 0;
  size_t lines = 0;
};

bool LooksLikePly(std::string_view content);

absl::StatusOr<PlyHeader> ReadPlyHeader(std::string_view content);

// Only a file that is not binary can have been saved in another encoding or with other line ends.
bool IsBinaryPly(std::string_view content);

}  // namespace trackd
