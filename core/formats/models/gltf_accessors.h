// The numbers in a glTF file's buffers, for the reader of vertex paths.
#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/formats/base/file_options.h"

namespace trackd {

// An index or a count. Any other number gives one that is too large for either, and what is no
// number throws.
std::uint64_t WholeOf(const nlohmann::json& value);
std::uint64_t WholeOf(const nlohmann::json& object, const char* key, std::uint64_t absent);

// A part of the document that is missing, or of the wrong type, throws the library's exception.
class GltfAccessors {
 public:
  // `chunk` is a GLB's own buffer. The arguments must outlive this.
  GltfAccessors(const nlohmann::json& document, std::string_view chunk,
                const ImportOptions& options)
      : document_(document), chunk_(chunk), options_(options) {}

  // An entry of one of the document's top-level lists.
  const nlohmann::json& Item(const char* list, std::uint64_t index) const;

  // An accessor's numbers, `width` to each of its elements, whether quantised, sparse or neither.
  absl::StatusOr<std::vector<double>> Numbers(const nlohmann::json& index, size_t width);

 private:
  absl::StatusOr<std::string_view> Buffer(std::uint64_t index);

  // `source` has a bufferView and perhaps a byteOffset. `format` has the componentType.
  absl::StatusOr<std::vector<double>> Read(const nlohmann::json& source,
                                           const nlohmann::json& format, size_t count,
                                           size_t width);

  absl::Status ApplySparse(const nlohmann::json& accessor, size_t width,
                           std::vector<double>& numbers);

  const nlohmann::json& document_;
  std::string_view chunk_;
  const ImportOptions& options_;
  std::map<std::uint64_t, std::string> decoded_;
  std::uint64_t read_ = 0;
};

}  // namespace trackd
