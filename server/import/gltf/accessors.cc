#include "server/import/gltf/accessors.h"

#include <meshoptimizer.h>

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

size_t WidthOf(std::string_view type) {
  if (type == "SCALAR") return 1;
  if (type == "VEC3") return 3;
  if (type == "VEC4") return 4;
  return type == "MAT4" ? 16 : 0;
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
    return Error(reason::kBadFile, "its {} elements reach past the end of its buffer view",
                 numbers.count);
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

// The library asserts these rules of the extension, rather than checking them.
bool IsAllowed(const MeshoptPacking& packing) {
  const std::uint64_t stride = packing.stride;
  const bool unfiltered = packing.filter.empty() || packing.filter == "NONE";
  if (packing.mode == "ATTRIBUTES") {
    return stride > 0 && stride <= 256 && stride % 4 == 0 &&
           (unfiltered || packing.filter == "EXPONENTIAL" ||
            (packing.filter == "OCTAHEDRAL" && stride <= 8) ||
            (packing.filter == "QUATERNION" && stride == 8));
  }
  return unfiltered && (stride == 2 || stride == 4) &&
         (packing.mode == "INDICES" || (packing.mode == "TRIANGLES" && packing.count % 3 == 0));
}

absl::StatusOr<std::string> UnpackMeshopt(const MeshoptPacking& packing, std::string_view packed) {
  if (!IsAllowed(packing)) {
    return Error(reason::kBadFile,
                 "meshopt's mode {} and filter {} cannot hold {} elements of {} bytes",
                 Quote(packing.mode), Quote(packing.filter), packing.count, packing.stride);
  }
  using Decoder = int (*)(void*, size_t, size_t, const unsigned char*, size_t);
  const Decoder decode = packing.mode == "ATTRIBUTES"  ? meshopt_decodeVertexBuffer
                         : packing.mode == "TRIANGLES" ? Decoder{meshopt_decodeIndexBuffer}
                                                       : Decoder{meshopt_decodeIndexSequence};
  std::string plain(packing.count * packing.stride, '\0');
  const int error = decode(plain.data(), packing.count, packing.stride,
                           reinterpret_cast<const unsigned char*>(packed.data()), packed.size());
  constexpr int kUnknownHeader = -1;
  if (error == kUnknownHeader) {
    return Error(
        reason::kBadFile,
        "its meshopt data is damaged, or too new for this server's meshoptimizer; compress "
        "it again with EXT_meshopt_compression");
  }
  if (error != 0) return Error(reason::kBadFile, "its meshopt data is truncated or damaged");
  const auto filter = packing.filter == "OCTAHEDRAL"    ? meshopt_decodeFilterOct
                      : packing.filter == "QUATERNION"  ? meshopt_decodeFilterQuat
                      : packing.filter == "EXPONENTIAL" ? meshopt_decodeFilterExp
                                                        : nullptr;
  if (filter != nullptr) filter(plain.data(), packing.count, packing.stride);
  return plain;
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
  if (range.offset + range.length > buffer.size())
    return Error(reason::kBadFile, "a buffer view reaches past the end of buffer {}", range.buffer);
  return buffer.substr(range.offset, range.length);
}

absl::StatusOr<std::string_view> Accessors::ViewBytes(Index view) {
  const std::optional<MeshoptPacking>& packing = document_.views[view].meshopt;
  if (!packing) return RangeBytes(document_.views[view].bytes);
  if (!unpacked_views_.contains(view)) {
    ASSIGN_OR_RETURN(const std::string_view packed, RangeBytes(packing->bytes));
    ASSIGN_OR_RETURN(unpacked_views_[view], UnpackMeshopt(*packing, packed));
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
  if (WidthOf(accessor.type) != width)
    return Error(reason::kBadFile, "its type {} does not suit its use", Quote(accessor.type));
  ASSIGN_OR_RETURN(std::vector<Number> values, Read<Number>(accessor.numbers, width));
  if (!accessor.sparse) return values;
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

absl::StatusOr<std::vector<std::uint32_t>> Accessors::Indices(Index accessor) {
  return WithinAccessor(accessor, Read<std::uint32_t>(document_.accessors[accessor], 1));
}

}  // namespace trackd::gltf
