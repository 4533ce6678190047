#include "core/formats/gltf/accessors.h"

#include <cstring>
#include <limits>

#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd::gltf {
namespace {

constexpr std::uint64_t kMaxStride = 1 << 16;

enum ComponentType : std::uint16_t {
  kInt8 = 5120,
  kUint8 = 5121,
  kInt16 = 5122,
  kUint16 = 5123,
  kUint32 = 5125,
  kFloat = 5126
};

std::string TypeOfWidth(size_t width) {
  return width == 1 ? "SCALAR" : width == 16 ? "MAT4" : fmt::format("VEC{}", width);
}

// A `stride` of zero means that the elements are packed tightly.
template <typename Stored, typename Number>
absl::StatusOr<std::vector<Number>> Convert(std::string_view bytes, std::uint64_t stride,
                                            const Numbers& numbers, size_t width) {
  const size_t element_bytes = width * sizeof(Stored);
  if (stride == 0) stride = element_bytes;
  if (stride < element_bytes || stride > kMaxStride)
    return Error(reason::kBadFile, "a byteStride of {} does not fit its elements", stride);
  if (numbers.count > 0 &&
      numbers.offset + (numbers.count - 1) * stride + element_bytes > bytes.size()) {
    return Error(reason::kBadFile, "its {} elements reach past its buffer view", numbers.count);
  }
  std::vector<Number> values(numbers.count * width);
  for (size_t element = 0; element < numbers.count; ++element) {
    const char* first = &bytes[numbers.offset + element * stride];
    for (size_t i = 0; i < width; ++i) {
      Stored stored{};
      std::memcpy(&stored, first + i * sizeof(Stored), sizeof(Stored));
      values[element * width + i] = static_cast<Number>(stored);
    }
  }
  if constexpr (std::is_integral_v<Stored> && std::is_floating_point_v<Number>) {
    constexpr auto kOne = static_cast<Number>(std::numeric_limits<Stored>::max());
    if (numbers.normalized) {
      for (Number& value : values) value = std::max<Number>(value / kOne, -1);
    }
  }
  return values;
}

template <typename Values>
absl::StatusOr<Values> WithinAccessor(Index accessor, absl::StatusOr<Values> values) {
  if (values.ok()) return values;
  return Within(fmt::format("accessor {}", accessor), values.status());
}

}  // namespace

absl::StatusOr<std::string_view> Accessors::BufferBytes(Index index) {
  if (const auto found = opened_buffers_.find(index); found != opened_buffers_.end())
    return found->second;
  const Buffer& buffer = document_.buffers[index];
  std::string_view bytes;
  if (!buffer.uri) {
    if (index > 0 || document_.binary.empty())
      return Error(reason::kBadFile, "buffer {} has no data and names no file", index);
    bytes = document_.binary;
  } else if (const std::string& uri = *buffer.uri; uri.starts_with("data:")) {
    const size_t start = uri.find(',') + 1;
    if (!absl::Base64Unescape({uri.data() + start, uri.size() - start}, &embedded_buffers_[index]))
      return Error(reason::kBadFile, "the data of buffer {} is not base64", index);
    bytes = embedded_buffers_[index];
  } else {
    ASSIGN_OR_RETURN(bytes, find_(uri));
  }
  if (bytes.size() < buffer.length) {
    return Error(reason::kBadFile,
                 "buffer {} is truncated: it has {} of its {} bytes; export or copy it again",
                 index, bytes.size(), buffer.length);
  }
  return opened_buffers_[index] = bytes;
}

absl::StatusOr<std::string_view> Accessors::RangeBytes(const ByteRange& range) {
  ASSIGN_OR_RETURN(const std::string_view buffer, BufferBytes(range.buffer));
  if (range.offset + range.length.value_or(0) > buffer.size())
    return Error(reason::kBadFile, "a buffer view reaches past the end of buffer {}", range.buffer);
  return buffer.substr(range.offset, range.length.value_or(buffer.size()));
}

absl::StatusOr<std::string_view> Accessors::ViewBytes(Index view) {
  const std::optional<MeshoptPacking>& packing = document_.views[view].meshopt;
  if (!packing || unpack_ == nullptr) return RangeBytes(document_.views[view].bytes);
  if (!unpacked_views_.contains(view)) {
    ASSIGN_OR_RETURN(const std::string_view packed, RangeBytes(packing->bytes));
    ASSIGN_OR_RETURN(unpacked_views_[view], unpack_(*packing, packed));
  }
  return unpacked_views_[view];
}

template <typename Number>
absl::StatusOr<std::vector<Number>> Accessors::Read(const Numbers& numbers, size_t width) {
  if (!numbers.view) return std::vector<Number>(numbers.count * width);
  ASSIGN_OR_RETURN(const std::string_view bytes, ViewBytes(*numbers.view));
  const std::uint64_t stride = document_.views[*numbers.view].stride;
  const std::uint64_t type = numbers.component_type;
  if (type == kUint8) return Convert<std::uint8_t, Number>(bytes, stride, numbers, width);
  if (type == kUint16) return Convert<std::uint16_t, Number>(bytes, stride, numbers, width);
  if (type == kUint32) return Convert<std::uint32_t, Number>(bytes, stride, numbers, width);
  if (type == kInt16) return Convert<std::int16_t, Number>(bytes, stride, numbers, width);
  if constexpr (std::is_floating_point_v<Number>) {
    if (type == kInt8) return Convert<std::int8_t, Number>(bytes, stride, numbers, width);
    if (type == kFloat) return Convert<float, Number>(bytes, stride, numbers, width);
  }
  return Error(reason::kBadFile, "its componentType {} does not suit its use", type);
}

template <typename Number>
absl::StatusOr<std::vector<Number>> Accessors::Read(const Accessor& accessor, size_t width) {
  if (const std::string type = TypeOfWidth(width); !accessor.type.empty() && accessor.type != type)
    return Error(reason::kBadFile, "its type is {}; it must be {}", Quote(accessor.type), type);
  ASSIGN_OR_RETURN(std::vector<Number> values, Read<Number>(accessor.numbers, width));
  if (!accessor.sparse) return values;
  if (accessor.sparse->indices.count > accessor.numbers.count)
    return Error(reason::kBadFile, "it has more sparse values than elements");
  ASSIGN_OR_RETURN(const auto places, Read<std::uint32_t>(accessor.sparse->indices, 1));
  ASSIGN_OR_RETURN(const auto changes, Read<Number>(accessor.sparse->values, width));
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] >= accessor.numbers.count) {
      return Error(reason::kBadFile, "it has the sparse index {}, but {} elements", places[i],
                   accessor.numbers.count);
    }
    std::copy_n(&changes[i * width], width, &values[places[i] * width]);
  }
  return values;
}

absl::StatusOr<std::vector<float>> Accessors::Floats(Index accessor, size_t width) {
  return WithinAccessor(accessor, Read<float>(document_.accessors[accessor], width));
}

absl::StatusOr<std::vector<double>> Accessors::Doubles(Index accessor, size_t width) {
  return WithinAccessor(accessor, Read<double>(document_.accessors[accessor], width));
}

absl::StatusOr<std::vector<std::uint32_t>> Accessors::Indices(Index accessor) {
  return WithinAccessor(accessor, Read<std::uint32_t>(document_.accessors[accessor], 1));
}

}  // namespace trackd::gltf
