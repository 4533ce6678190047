#include <nlohmann/json.hpp>

#include <numeric>
#include <set>

#include "absl/strings/escaping.h"
#include "core/formats/bytes.h"
#include "core/formats/json_fields.h"
#include "core/formats/reading.h"
#include "core/formats/vertex_path.h"
#include "core/text/text.h"

namespace trackd {
namespace {

using Json = nlohmann::json;

// A node's axes and origin in the scene.
struct Transform {
  Vec3 Turn(const Vec3& v) const { return x * v.x + y * v.y + z * v.z; }
  Vec3 Place(const Vec3& point) const { return Turn(point) + origin; }

  Vec3 x = kRight;
  Vec3 y = kUp;
  Vec3 z = kLook;
  Vec3 origin;
};

Transform TransformOf(const Json& node, const Transform& parent) {
  Transform own;
  if (node.contains("matrix")) {
    const auto m = node.at("matrix").get<std::array<double, 16>>();
    own = {{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}, {m[12], m[13], m[14]}};
  } else {
    const auto t = node.value("translation", std::array{0.0, 0.0, 0.0});
    const auto r = node.value("rotation", std::array{0.0, 0.0, 0.0, 1.0});
    const auto s = node.value("scale", std::array{1.0, 1.0, 1.0});
    const Quat turn{r[0], r[1], r[2], r[3]};
    own = {Rotate(turn, kRight) * s[0],
           Rotate(turn, kUp) * s[1],
           Rotate(turn, kLook) * s[2],
           {t[0], t[1], t[2]}};
  }
  return {parent.Turn(own.x), parent.Turn(own.y), parent.Turn(own.z), parent.Place(own.origin)};
}

// The library's own conversion of a number that is out of range is undefined.
std::uint64_t WholeOf(const Json& value) {
  return value.is_number_unsigned() ? value.get<std::uint64_t>() : ~std::uint64_t{0};
}
std::uint64_t WholeOf(const Json& object, const char* key, std::uint64_t absent) {
  return object.contains(key) ? WholeOf(object.at(key)) : absent;
}

// A part of the document that is missing, or of the wrong type, throws.
class GltfReader {
 public:
  GltfReader(const Json& document, std::string_view chunk, const ImportOptions& options)
      : document_(document), chunk_(chunk), options_(options) {}

  absl::StatusOr<Sketch> Read() {
    if (!document_.contains("scenes")) return BadFile("it has no scene");
    std::vector<std::pair<std::uint64_t, Transform>> pending;
    const auto add = [&](const Json& parent, const char* key, const Transform& transform) {
      if (!parent.contains(key)) return;
      const Json& nodes = parent.at(key);
      for (size_t i = nodes.size(); i-- > 0;) pending.emplace_back(WholeOf(nodes.at(i)), transform);
    };
    add(Item("scenes", WholeOf(document_, "scene", 0)), "nodes", {});
    for (std::set<std::uint64_t> seen; !pending.empty();) {
      const auto [index, parent] = pending.back();
      pending.pop_back();
      if (!seen.insert(index).second) return BadFile("node {} is in the scene twice", index);
      const Json& node = Item("nodes", index);
      const Transform transform = TransformOf(node, parent);
      add(node, "children", transform);
      if (!node.contains("mesh")) continue;
      for (const Json& primitive : Item("meshes", WholeOf(node.at("mesh"))).at("primitives"))
        RETURN_IF_ERROR(Within(fmt::format("node {}", index), ReadPrimitive(primitive, transform)));
    }
    return std::move(sketch_);
  }

 private:
  enum Mode : std::uint8_t { kPoints, kLines, kLineLoop, kLineStrip, kTriangles };

  const Json& Item(const char* list, std::uint64_t index) const {
    const Json& items = document_.at(list);
    return items.at(std::min<std::uint64_t>(index, items.size()));
  }

  absl::StatusOr<std::string_view> Buffer(std::uint64_t index) {
    const Json& buffer = Item("buffers", index);
    if (!buffer.contains("uri")) return chunk_;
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

  // An accessor's numbers, `width` to each of its elements.
  absl::StatusOr<std::vector<double>> Numbers(const Json& index, size_t width) {
    const Json& accessor = Item("accessors", WholeOf(index));
    const std::uint64_t type = WholeOf(accessor.at("componentType"));
    const size_t size = type == 5121 ? 1 : type == 5123 ? 2 : type == 5125 || type == 5126 ? 4 : 0;
    if (size == 0 || (type == 5126) != (width == 3) || accessor.contains("sparse") ||
        !accessor.contains("bufferView"))
      return BadFile(
          "its vertices are compressed, quantised or sparse; export it again without that");
    const std::uint64_t count = WholeOf(accessor.at("count"));
    RETURN_IF_ERROR(sketch_.CheckSize(options_, count));
    // Bounds the work of a scene that shows one mesh again and again.
    RETURN_IF_ERROR(Sketch().CheckSize(options_, (read_ += count + 1) / 8));
    const Json& view = Item("bufferViews", WholeOf(accessor.at("bufferView")));
    ASSIGN_OR_RETURN(std::string_view bytes, Buffer(WholeOf(view.at("buffer"))));
    for (const Json* part : {&view, &accessor})
      bytes.remove_prefix(std::min<std::uint64_t>(bytes.size(), WholeOf(*part, "byteOffset", 0)));
    const std::uint64_t stride = WholeOf(view, "byteStride", size * width);
    if (stride > 252 || (count > 0 && (count - 1) * stride + size * width > bytes.size()))
      return BadFile("accessor {} reaches past its buffer; the file is truncated or damaged",
                     WholeOf(index));
    std::vector<double> numbers(count * width);
    for (size_t i = 0; i < numbers.size(); ++i) {
      const size_t at = i / width * stride + i % width * size;
      if (type == 5126) numbers[i] = NumberAt<float>(bytes, at);
      if (type == 5125) numbers[i] = NumberAt<std::uint32_t>(bytes, at);
      if (size < 4)
        numbers[i] =
            size == 1 ? NumberAt<std::uint8_t>(bytes, at) : NumberAt<std::uint16_t>(bytes, at);
    }
    return numbers;
  }

  absl::Status ReadPrimitive(const Json& primitive, const Transform& transform) {
    const std::uint64_t mode = WholeOf(primitive, "mode", kTriangles);
    ASSIGN_OR_RETURN(const std::vector<double> xyz,
                     Numbers(primitive.at("attributes").at("POSITION"), 3));
    const size_t count = xyz.size() / 3;
    std::vector<double> order(count);
    std::iota(order.begin(), order.end(), 0);
    if (primitive.contains("indices") && mode < kTriangles) {
      ASSIGN_OR_RETURN(order, Numbers(primitive.at("indices"), 1));
    }
    if (std::ranges::any_of(order,
                            [&](double index) { return index >= static_cast<double>(count); }))
      return BadFile("an index names a vertex that does not exist");
    const size_t first = sketch_.vertices.size();
    // Points may share their positions with the faces of the same mesh, so only those listed count.
    for (size_t i = 0; i < (mode == kPoints ? order.size() : count); ++i) {
      const size_t at = 3 * (mode == kPoints ? static_cast<size_t>(order[i]) : i);
      sketch_.vertices.push_back(transform.Place({xyz[at], xyz[at + 1], xyz[at + 2]}));
      sketch_.in_face.push_back(mode >= kTriangles);
    }
    if (mode == kPoints || mode >= kTriangles || order.empty()) return absl::OkStatus();
    if (mode == kLineLoop) order.push_back(order[0]);
    for (size_t i = 0; i + 1 < order.size(); i += mode == kLines ? 2 : 1)
      sketch_.edges.emplace_back(first + static_cast<size_t>(order[i]),
                                 first + static_cast<size_t>(order[i + 1]));
    return absl::OkStatus();
  }

  const Json& document_;
  std::string_view chunk_;  // A GLB's own buffer.
  const ImportOptions& options_;
  std::map<std::uint64_t, std::string> decoded_;
  std::uint64_t read_ = 0;
  Sketch sketch_;
};

}  // namespace

absl::StatusOr<Sketch> ReadGltfSketch(std::string_view bytes, const ImportOptions& options) {
  std::string_view chunk;
  if (bytes.starts_with("glTF")) {
    constexpr size_t kJsonAt = 20;
    constexpr size_t kChunkHeaderBytes = 8;
    const size_t length = NumberAt<std::uint32_t>(bytes, kJsonAt - kChunkHeaderBytes);
    if (bytes.size() < kJsonAt + length) return BadFile("it ends within its JSON; it is truncated");
    chunk = bytes.substr(std::min(bytes.size(), kJsonAt + length + kChunkHeaderBytes));
    bytes = bytes.substr(kJsonAt, length);
  }
  constexpr size_t kMaxValues = 1'000'000;
  Json document;
  RETURN_IF_ERROR(ParseJson(DecodeTextFile(bytes), kMaxValues, document));
  try {
    return GltfReader(document, chunk, options).Read();
  } catch (const Json::exception& error) {
    return BadFile("it is not valid glTF: {}", CauseOf(error));
  }
}

}  // namespace trackd
