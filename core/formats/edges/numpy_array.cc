#include "core/formats/edges/numpy_array.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/reading.h"

namespace trackd {
namespace {

// The header is a Python dictionary, such as {'descr': '<f8', 'fortran_order': False, 'shape':
// (119, 6), }. This gives what is between the first `open` after the key and the next `close`.
std::string_view NumpyHeaderValue(std::string_view header, std::string_view key, char open,
                                  char close) {
  const size_t start = header.find(open, header.find(':', header.find(key)));
  if (start == std::string_view::npos) return {};
  header.remove_prefix(start + 1);
  return header.substr(0, header.find(close));
}

}  // namespace

absl::StatusOr<std::string> TableOfNumpyArray(std::string_view bytes,
                                              const ImportOptions& options) {
  const bool is_version_1 = NumberAt<std::uint8_t>(bytes, 6) == 1;
  const size_t header_at = is_version_1 ? 10 : 12;
  const size_t data_at = header_at + (is_version_1 ? size_t{NumberAt<std::uint16_t>(bytes, 8)}
                                                   : size_t{NumberAt<std::uint32_t>(bytes, 8)});
  if (data_at > bytes.size()) return BadFile("it is a NumPy array that is cut off in its header");
  const std::string_view header = bytes.substr(header_at, data_at - header_at).substr(0, 4096);
  const std::string_view type = NumpyHeaderValue(header, "descr", '\'', '\'');
  if (type != "<f8" && type != "<f4") {
    return BadFile("it is a NumPy array of type {}; save it with astype('<f8')", Quote(type));
  }
  const std::string_view shape = NumpyHeaderValue(header, "shape", '(', ')');
  const std::vector<absl::string_view> sizes =
      absl::StrSplit(ToAbsl(shape), absl::ByAnyChar(", L"), absl::SkipEmpty());
  std::uint64_t rows = 0;
  std::uint64_t columns = 0;
  if (sizes.size() != 2 || !absl::SimpleAtoi(sizes[0], &rows) ||
      !absl::SimpleAtoi(sizes[1], &columns) || columns < 2 || columns > 9) {
    return BadFile(
        "it is a NumPy array of shape {}; a track has the shape (N, 6), and a race line (N, 2)",
        Quote(shape));
  }
  RETURN_IF_ERROR(CheckCount(rows, "rows", options));
  const size_t size = type == "<f8" ? 8 : 4;
  if (bytes.size() - data_at < rows * columns * size) {
    return BadFile("it is a NumPy array that is cut off: {} rows need {} bytes, and it has {}",
                   rows, rows * columns * size, bytes.size() - data_at);
  }
  const bool is_by_columns = header.find("True") != std::string_view::npos;
  std::string text;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      const size_t at =
          data_at + size * (is_by_columns ? column * rows + row : row * columns + column);
      text +=
          fmt::format("{}{}", size == 8 ? NumberAt<double>(bytes, at) : NumberAt<float>(bytes, at),
                      column + 1 < columns ? ',' : '\n');
    }
  }
  return text;
}

}  // namespace trackd
