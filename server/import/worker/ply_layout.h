// Where the values of a PLY file lie, by its header.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace trackd {

struct PlyProperty {
  size_t count_bytes;  // Zero unless it is a list.
  size_t value_bytes;
};

struct PlyLayout {
  enum class Encoding : std::uint8_t { kText, kLittleEndian, kBigEndian };
  struct Element {
    bool used;  // It holds vertices, faces or materials.
    std::uint64_t count;
    std::vector<PlyProperty> properties;
  };

  Encoding encoding = Encoding::kText;
  std::vector<Element> elements;
  size_t body_offset = 0;
};

absl::StatusOr<PlyLayout> ReadPlyLayout(std::string_view content);

// Calls `visit` with each property of each element, and its offset in `content`. False if the file
// ends first.
bool WalkPly(const PlyLayout& layout, std::string_view content,
             absl::FunctionRef<void(const PlyProperty&, size_t)> visit);

// The same model in the plain form that every version of Assimp reads rightly. `content` must be
// whole.
std::string PlainPly(const PlyLayout& layout, std::string_view content);

}  // namespace trackd
