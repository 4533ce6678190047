// Turns a glTF document's accessors into numbers. They may be quantised, interleaved, sparse or
// compressed with meshopt. A buffer is opened, and a view unpacked, only when it is first needed.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/formats/gltf/document.h"

namespace trackd::gltf {

// Gives the content of the side file at a URI.
using FindSideFile = std::function<absl::StatusOr<std::string_view>(std::string_view uri)>;

// Gives the plain bytes of a buffer view that was compressed with meshopt.
using UnpackView = absl::StatusOr<std::string> (*)(const MeshoptPacking&, std::string_view packed);

class Accessors {
 public:
  // `document` must outlive this. Without `unpack`, a compressed view is read from the plain copy
  // that a file may carry.
  Accessors(const Document& document, FindSideFile find, UnpackView unpack = nullptr)
      : document_(document), find_(std::move(find)), unpack_(unpack) {}

  // The accessor's elements, one after another, which must have `width` numbers each. The
  // caller must limit their count first, as an accessor with no buffer view may declare any.
  absl::StatusOr<std::vector<float>> Floats(Index accessor, size_t width);
  absl::StatusOr<std::vector<double>> Doubles(Index accessor, size_t width);
  absl::StatusOr<std::vector<std::uint32_t>> Indices(Index accessor);

  // Valid for as long as this object.
  absl::StatusOr<std::string_view> ViewBytes(Index view);

 private:
  template <typename Number>
  absl::StatusOr<std::vector<Number>> Read(const Accessor& accessor, size_t width);
  template <typename Number>
  absl::StatusOr<std::vector<Number>> Read(const Numbers& numbers, size_t width);
  absl::StatusOr<std::string_view> BufferBytes(Index index);
  absl::StatusOr<std::string_view> RangeBytes(const ByteRange& range);

  const Document& document_;
  const FindSideFile find_;
  const UnpackView unpack_;
  std::map<Index, std::string_view> opened_buffers_;
  std::map<Index, std::string> embedded_buffers_;
  std::map<Index, std::string> unpacked_views_;
};

}  // namespace trackd::gltf
