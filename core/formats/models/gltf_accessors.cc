#include "core/formats/models/gltf_accessors.h"

#include <cmath>
#include <limits>

#include "absl/strings/escaping.h"
#include "core/base/text.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/reading.h"
#include "core/formats/models/vertex_path.h"

namespace trackd {
namespace {

struct ComponentType {
  std::uint64_t code = 0;
  size_t bytes = 0;
  double unit = 1;  // What stands for 1 in a normalised accessor.
  double (*read)(std::string_view, size_t) = nullptr;
};

template <typename Number>
constexpr ComponentType ComponentTypeOf(std::uint64_t code) {
  return {code, sizeof(Number),
          std::is_integral_v<Number> ? std::numeric_limits<Number>::max() : 1.0,
          [](std::string_view bytes, size_t offset) {
            return static_cast<double>(NumberAt<Number>(bytes, offset));
          }};
}

constexpr std::array kComponentTypes = {
    ComponentTypeOf<std::int8_t>(5120),   ComponentTypeOf<std::uint8_t>(5121),
    ComponentTypeOf<std::int16_t>(5122),  ComponentTypeOf<std::uint16_t>(5123),
    ComponentTypeOf<std::uint32_t>(5125), ComponentTypeOf<float>(5126)};

}  // namespace

// The library's own conversion of a number that is out of range is undefined.
std::uint64_t WholeOf(const nlohmann::json& value) {
  const auto number = value.get<double>();
  const bool whole = number >= 0 && number < 0x1p53 && number == std::floor(number);
  return whole ? static_cast<std::uint64_t>(number) : ~std::uint64_t{0};
}

std::uint64_t WholeOf(const nlohmann::json& object, const char* key, std::uint64_t absent) {
  return object.contains(key) ? WholeOf(object.at(key)) : absent;
}

const nlohmann::json& GltfAccessors::Item(const char* list, std::uint64_t index) const {
  const nlohmann::json& items = document_.at(list);
  return items.at(std::min<std::uint64_t>(index, items.size()));
}

absl::StatusOr<std::string_view> GltfAccessors::Buffer(std::uint64_t index) {
  const nlohmann::json& buffer = Item("buffers", index);
  if (!buffer.contains("uri")) return index == 0 ? chunk_ : std::string_view();
  if (decoded_.contains(index)) return decoded_.at(index);
  const auto& uri = buffer.at("uri").get_ref<const std::string&>();
  if (uri.starts_with("data:")) {
    if (absl::Base64Unescape(uri.substr(uri.find(',') + 1), &decoded_[index]))
      return decoded_.at(index);
    return BadFile("the data of buffer {} is not base64", index);
  }
  const std::string name = DecodeUri(uri.substr(0, 1024));
  for (const SideFile& file : options_.side_files) {
    if (name == file.name || name == "./" + file.name) return file.bytes;
  }
  return BadFile("it needs the side file {}, which was not sent with it", Quote(name));
}

absl::StatusOr<std::vector<double>> GltfAccessors::Read(const nlohmann::json& source,
                                                        const nlohmann::json& format, size_t count,
                                                        size_t width) {
  const auto* type =
      std::ranges::find(kComponentTypes, WholeOf(format.at("componentType")), &ComponentType::code);
  if (type == kComponentTypes.end()) return BadFile("its componentType is none of glTF's");
  const nlohmann::json& view = Item("bufferViews", WholeOf(source.at("bufferView")));
  ASSIGN_OR_RETURN(std::string_view bytes, Buffer(WholeOf(view.at("buffer"))));
  const auto skip = [&](const nlohmann::json& part) {
    bytes.remove_prefix(std::min<std::uint64_t>(bytes.size(), WholeOf(part, "byteOffset", 0)));
  };
  skip(view);
  bytes = bytes.substr(0, WholeOf(view, "byteLength", bytes.size()));
  skip(source);
  const size_t element = type->bytes * width;
  const std::uint64_t stride = WholeOf(view, "byteStride", element);
  if (stride < element || stride > 252 ||
      (count > 0 && (count - 1) * stride + element > bytes.size()))
    return BadFile("it reaches past its buffer; the file is truncated or damaged");
  const bool normalised = format.value("normalized", false);
  std::vector<double> numbers(count * width);
  for (size_t i = 0; i < numbers.size(); ++i) {
    const double number = type->read(bytes, i / width * stride + i % width * type->bytes);
    numbers[i] = normalised ? std::max(number / type->unit, -1.0) : number;
  }
  return numbers;
}

absl::Status GltfAccessors::ApplySparse(const nlohmann::json& accessor, size_t width,
                                        std::vector<double>& numbers) {
  const nlohmann::json& sparse = accessor.at("sparse");
  const size_t elements = numbers.size() / width;
  const std::uint64_t count = WholeOf(sparse.at("count"));
  if (count > elements) return BadFile("it has more sparse values than elements");
  ASSIGN_OR_RETURN(const auto indices, Read(sparse.at("indices"), sparse.at("indices"), count, 1));
  ASSIGN_OR_RETURN(const auto values, Read(sparse.at("values"), accessor, count, width));
  for (size_t i = 0; i < values.size(); ++i) {
    const double index = indices[i / width];
    if (!(index >= 0 && index < static_cast<double>(elements)))
      return BadFile("its sparse index {} names no element", index);
    numbers[static_cast<size_t>(index) * width + i % width] = values[i];
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> GltfAccessors::Numbers(const nlohmann::json& index,
                                                           size_t width) {
  const nlohmann::json& accessor = Item("accessors", WholeOf(index));
  const std::uint64_t count = WholeOf(accessor.at("count"));
  RETURN_IF_ERROR(VertexGraph().CheckSize(options_, count));
  // Bounds the work of a scene that shows one mesh again and again.
  RETURN_IF_ERROR(VertexGraph().CheckSize(options_, (read_ += count + 1) / 8));
  const std::string type = width == 1 ? "SCALAR" : fmt::format("VEC{}", width);
  absl::StatusOr<std::vector<double>> numbers = std::vector<double>(count * width);
  if (accessor.value("type", type) != type) {
    numbers = BadFile("its type must be {}", type);
  } else if (accessor.contains("bufferView")) {
    numbers = Read(accessor, accessor, count, width);
  }
  absl::Status status = numbers.status();
  if (status.ok() && accessor.contains("sparse")) status = ApplySparse(accessor, width, *numbers);
  RETURN_IF_ERROR(Within(fmt::format("accessor {}", WholeOf(index)), status));
  return numbers;
}

}  // namespace trackd
