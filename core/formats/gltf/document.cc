#include "core/formats/gltf/document.h"

#include <nlohmann/json.hpp>

#include <stdexcept>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/formats/base/json_fields.h"
#include "core/formats/gltf/glb.h"
#include "core/geometry/pose.h"

namespace trackd::gltf {
namespace {

using Json = nlohmann::json;

bool IsReadOrHarmless(std::string_view extension) {
  // Names that start so are about materials, textures, lights, animation or metadata.
  constexpr std::array kHarmless = {"KHR_materials_",
                                    "EXT_materials_",
                                    "ADOBE_materials_",
                                    "KHR_texture_",
                                    "EXT_texture_",
                                    "MSFT_texture_",
                                    "MSFT_packing_",
                                    "KHR_lights_",
                                    "EXT_lights_",
                                    "KHR_technique",
                                    "KHR_blend",
                                    "KHR_animation_",
                                    "KHR_audio",
                                    "KHR_interactivity",
                                    "KHR_xmp",
                                    "KHR_node_visibility",
                                    "KHR_node_hoverability",
                                    "KHR_node_selectability",
                                    "EXT_mesh_features",
                                    "EXT_instance_features",
                                    "EXT_structural_metadata",
                                    "MSFT_lod",
                                    "CESIUM_primitive_outline"};
  return extension == kDraco || extension == kInstancing || extension == "KHR_mesh_quantization" ||
         std::ranges::count(kMeshopt, extension) > 0 ||
         std::ranges::any_of(kHarmless, [&](auto start) { return extension.starts_with(start); });
}

// One value of the document, which knows its place for the sake of messages. Asking for it as
// something that it is not throws std::invalid_argument. It must not outlive its parent.
class Value {
 public:
  explicit Value(const Json& root) : json_(&root) {}

  // A member that is missing or null is absent, as are all of its own.
  Value operator[](const char* key) const {
    if (!present()) return {nullptr, this, key, 0};
    if (!json_->is_object()) Fail("an object");
    const auto found = json_->find(key);
    return {found == json_->end() || found->is_null() ? nullptr : &*found, this, key, 0};
  }
  Value Item(size_t index) const { return {&(*json_)[index], this, nullptr, index}; }

  bool present() const { return json_ != nullptr; }
  bool is_list() const { return present() && json_->is_array(); }
  size_t size() const {
    if (present() && !is_list()) Fail("a list");
    return present() ? json_->size() : 0;
  }

  double Number() const {
    if (!present() || !json_->is_number()) Fail("number", "its type");
    return json_->get<double>();
  }
  std::uint64_t Whole() const {
    constexpr double kMost = 1e12;  // Beyond any file, and safe to multiply by a stride.
    const double value = Number();
    if (value < 0 || value > kMost || value != std::floor(value)) Fail("a whole number");
    return static_cast<std::uint64_t>(value);
  }
  std::uint64_t WholeOr(std::uint64_t absent) const { return present() ? Whole() : absent; }
  bool IsTrue() const {
    if (present() && !json_->is_boolean()) Fail("true or false");
    return present() && json_->get<bool>();
  }
  std::string Text() const {
    if (present() && !json_->is_string()) Fail("text");
    return present() ? json_->get<std::string>() : "";
  }
  // A name moves no triangle, so a faulty one counts as none. Some exporters pad names with NULs.
  std::string Name() const {
    if (!present() || !json_->is_string()) return "";
    constexpr size_t kMaxBytes = 256;  // More than is kept. Each primitive copies its material's.
    const std::string name = json_->get_ref<const std::string&>().substr(0, kMaxBytes);
    return name.substr(0, name.find('\0'));
  }
  std::string NameOrPlace() const {
    const std::string name = (*this)["name"].Name();
    return name.empty() ? Place() : name;
  }

  Index IndexIn(const Value& list) const {
    if (Whole() >= list.size())
      Fail(fmt::format("the index of one of the {} {}", list.size(), list.Place()));
    return Whole();
  }
  std::optional<Index> OptionalIndexIn(const Value& list) const {
    return present() ? std::optional(IndexIn(list)) : std::nullopt;
  }
  std::vector<Index> IndicesIn(const Value& list) const {
    std::vector<Index> indices(size());
    for (size_t i = 0; i < indices.size(); ++i) indices[i] = Item(i).IndexIn(list);
    return indices;
  }
  std::vector<double> NumberList() const {
    std::vector<double> numbers(size());
    for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = Item(i).Number();
    return numbers;
  }
  template <size_t Count>
  std::array<double, Count> NumbersOr(std::array<double, Count> numbers) const {
    if (present() && size() != Count) Fail(fmt::format("{} numbers", Count));
    for (size_t i = 0; i < size(); ++i) numbers[i] = Item(i).Number();
    return numbers;
  }
  std::vector<std::string> Keys() const {
    if (!present() || !json_->is_object()) Fail("an object");
    std::vector<std::string> keys;
    for (auto member = json_->begin(); member != json_->end(); ++member)
      keys.push_back(member.key());
    return keys;
  }

  [[noreturn]] void Fail(std::string_view wanted, std::string_view subject = "it") const {
    const std::string found = !present()           ? "missing"
                              : json_->is_array()  ? fmt::format("a list of {}", json_->size())
                              : json_->is_object() ? "an object"
                              : json_->is_string() ? "the text " + Quote(Text())
                                                   : json_->dump();
    throw std::invalid_argument(
        fmt::format("{} is {}; {} must be {}", Place(), found, subject, wanted));
  }

 private:
  Value(const Json* json, const Value* parent, const char* key, size_t index)
      : json_(json), parent_(parent), key_(key), index_(index) {}

  // Such as "nodes[3].mesh".
  std::string Place() const {
    if (parent_ == nullptr) return "the document";
    if (key_ == nullptr) return fmt::format("{}[{}]", parent_->Place(), index_);
    return parent_->parent_ == nullptr ? key_ : parent_->Place() + "." + key_;
  }

  const Json* json_;
  const Value* parent_ = nullptr;
  const char* key_ = nullptr;
  size_t index_ = 0;
};

ByteRange RangeOf(const Value& value, const Value& root) {
  return {
      value["buffer"].IndexIn(root["buffers"]), value["byteOffset"].WholeOr(0),
      value["byteLength"].present() ? std::optional(value["byteLength"].Whole()) : std::nullopt};
}

Buffer BufferOf(const Value& value, const Value& /*root*/) {
  return {value["uri"].present() ? std::optional(value["uri"].Text()) : std::nullopt,
          value["byteLength"].WholeOr(0)};
}

BufferView ViewOf(const Value& value, const Value& root) {
  BufferView view{RangeOf(value, root), value["byteStride"].WholeOr(0)};
  const Value extensions = value["extensions"];
  for (const char* name : kMeshopt) {
    const Value packing = extensions[name];
    if (!packing.present()) continue;
    view.meshopt = {RangeOf(packing, root), packing["count"].Whole(), packing["byteStride"].Whole(),
                    packing["mode"].Text(), packing["filter"].Text()};
  }
  return view;
}

Accessor AccessorOf(const Value& value, const Value& root) {
  const Value views = root["bufferViews"];
  Accessor accessor{
      {value["bufferView"].OptionalIndexIn(views), value["byteOffset"].WholeOr(0),
       value["count"].Whole(), value["componentType"].Whole(), value["normalized"].IsTrue()},
      value["type"].Text()};
  if (const Value sparse = value["sparse"]; sparse.present()) {
    const Value indices = sparse["indices"];
    const Value values = sparse["values"];
    const std::uint64_t count = sparse["count"].Whole();
    accessor.sparse = {{indices["bufferView"].IndexIn(views), indices["byteOffset"].WholeOr(0),
                        count, indices["componentType"].Whole()},
                       {values["bufferView"].IndexIn(views), values["byteOffset"].WholeOr(0), count,
                        accessor.numbers.component_type, accessor.numbers.normalized}};
  }
  return accessor;
}

Primitive PrimitiveOf(const Value& value, const Value& root) {
  const Value accessors = root["accessors"];
  const Value attributes = value["attributes"];
  const Value extensions = value["extensions"];
  const Value draco = extensions[kDraco];
  Primitive primitive;
  // A file may carry a plain copy for readers without Draco, and that one has lost no precision.
  const Index position = attributes["POSITION"].IndexIn(accessors);
  primitive.needs_draco = draco.present() && !accessors.Item(position)["bufferView"].present();
  if (primitive.needs_draco)
    primitive.draco_view = draco["bufferView"].OptionalIndexIn(root["bufferViews"]);
  const auto attribute = [&](const std::string& name) {
    Attribute found{attributes[name.c_str()].IndexIn(accessors)};
    if (primitive.draco_view && draco["attributes"][name.c_str()].present())
      found.draco_id = draco["attributes"][name.c_str()].Whole();
    return found;
  };
  primitive.position = attribute("POSITION");
  for (int set = 0; attributes[fmt::format("JOINTS_{}", set).c_str()].present(); ++set) {
    primitive.influences.push_back(
        {attribute(fmt::format("JOINTS_{}", set)), attribute(fmt::format("WEIGHTS_{}", set))});
  }
  const std::uint64_t mode = value["mode"].WholeOr(static_cast<int>(Mode::kTriangles));
  if (mode > static_cast<int>(Mode::kFan)) value["mode"].Fail("from 0 to 6");
  primitive.mode = static_cast<Mode>(mode);
  primitive.indices = value["indices"].OptionalIndexIn(accessors);
  const Value targets = value["targets"];
  for (size_t i = 0; i < targets.size(); ++i)
    primitive.targets.push_back(targets.Item(i)["POSITION"].OptionalIndexIn(accessors));
  const Value materials = root["materials"];
  if (const std::optional<Index> material = value["material"].OptionalIndexIn(materials))
    primitive.material_name = materials.Item(*material)["name"].Name();
  return primitive;
}

Mesh MeshOf(const Value& value, const Value& root) {
  Mesh mesh{.name = value.NameOrPlace(), .weights = value["weights"].NumberList()};
  const Value primitives = value["primitives"];
  for (size_t i = 0; i < primitives.size(); ++i) {
    if (primitives.Item(i)["attributes"]["POSITION"].present())
      mesh.primitives.push_back(PrimitiveOf(primitives.Item(i), root));
  }
  return mesh;
}

Skin SkinOf(const Value& value, const Value& root) {
  return {value["joints"].IndicesIn(root["nodes"]),
          value["inverseBindMatrices"].OptionalIndexIn(root["accessors"])};
}

Affine TransformOf(const Value& node) {
  if (node["matrix"].present()) return AffineOf(node["matrix"].NumbersOr<16>({}).data());
  const auto [x, y, z] = node["translation"].NumbersOr<3>({0, 0, 0});
  const auto [scale_x, scale_y, scale_z] = node["scale"].NumbersOr<3>({1, 1, 1});
  return AffineOf({x, y, z}, node["rotation"].NumbersOr<4>({0, 0, 0, 1}),
                  {scale_x, scale_y, scale_z});
}

Node::Instances InstancesOf(const Value& attributes, const Value& accessors) {
  Node::Instances instances{.translation = attributes["TRANSLATION"].OptionalIndexIn(accessors),
                            .rotation = attributes["ROTATION"].OptionalIndexIn(accessors),
                            .scale = attributes["SCALE"].OptionalIndexIn(accessors)};
  const std::vector<std::string> names = attributes.Keys();
  if (names.empty()) attributes.Fail("an object that names an accessor");
  // All attributes have one element for each instance.
  instances.count =
      accessors.Item(attributes[names[0].c_str()].IndexIn(accessors))["count"].Whole();
  return instances;
}

Node NodeOf(const Value& value, const Value& root) {
  Node node{.name = value.NameOrPlace(),
            .transform = TransformOf(value),
            .children = value["children"].IndicesIn(root["nodes"]),
            .mesh = value["mesh"].OptionalIndexIn(root["meshes"]),
            .skin = value["skin"].OptionalIndexIn(root["skins"]),
            .weights = value["weights"].NumberList()};
  if (value["extensions"][kInstancing].present())
    node.instances = InstancesOf(value["extensions"][kInstancing]["attributes"], root["accessors"]);
  return node;
}

template <typename Item>
std::vector<Item> ListOf(const Value& root, const char* key,
                         Item (*read)(const Value&, const Value&)) {
  const Value list = root[key];
  std::vector<Item> items(list.size());
  for (size_t i = 0; i < items.size(); ++i) items[i] = read(list.Item(i), root);
  return items;
}

absl::Status Fill(const Value& root, Document& document) {
  const std::string version = root["asset"]["version"].Name();
  // Version 1 need not name itself, but it has its scenes in an object and not in a list.
  document.is_version_1 = !version.starts_with('2') && !root["scenes"].is_list();
  if (!root["asset"].present() && !root["meshes"].present())
    return Error(reason::kBadFile, "it is some other JSON, and not glTF");
  if (document.is_version_1) return absl::OkStatus();
  const Value required = root["extensionsRequired"];
  for (size_t i = 0; i < required.size(); ++i) {
    const std::string& name = document.required_extensions.emplace_back(required.Item(i).Text());
    if (!IsReadOrHarmless(name)) {
      return Error(reason::kBadFile,
                   "it requires the glTF extension {}, which is not supported; export it again "
                   "without that",
                   Quote(name));
    }
  }
  document.buffers = ListOf(root, "buffers", BufferOf);
  document.views = ListOf(root, "bufferViews", ViewOf);
  document.accessors = ListOf(root, "accessors", AccessorOf);
  document.meshes = ListOf(root, "meshes", MeshOf);
  document.skins = ListOf(root, "skins", SkinOf);
  document.nodes = ListOf(root, "nodes", NodeOf);
  const Value scenes = root["scenes"];
  if (scenes.size() == 0)
    return Error(reason::kBadFile, "it has no scene, so nothing in it is placed");
  const Index shown = root["scene"].OptionalIndexIn(scenes).value_or(0);
  document.roots = scenes.Item(shown)["nodes"].IndicesIn(root["nodes"]);
  return absl::OkStatus();
}

}  // namespace

Affine AffineOf(const Vec3& translation, const std::array<double, 4>& rotation, const Vec3& scale) {
  const Quat turn{rotation[0], rotation[1], rotation[2], rotation[3]};
  return {Rotate(turn, kRight) * scale.x, Rotate(turn, kUp) * scale.y,
          Rotate(turn, kLook) * scale.z, translation};
}

absl::StatusOr<Document> Parse(std::string_view file) {
  const Glb glb = UnpackGlb(file).value_or(Glb{.json = file});
  if (glb.version == 1) return Document{.is_version_1 = true};
  Json json;
  RETURN_IF_ERROR(Within("it is truncated or damaged", ParseJson(glb.json, json)));
  Document document{.binary = glb.binary};
  try {
    RETURN_IF_ERROR(Fill(Value(json), document));
  } catch (const std::invalid_argument& error) {
    return Error(reason::kBadFile, "it is not valid glTF: {}", error.what());
  }
  return document;
}

std::vector<std::string> BufferFilesOf(std::string_view file) {
  const std::optional<Glb> glb = UnpackGlb(file);
  Json json;
  std::vector<std::string> names;
  if (!ParseJson(glb ? std::string(glb->json) : DecodeTextFile(file), json).ok() ||
      !json.contains("buffers"))
    return names;
  for (const Json& buffer : json["buffers"]) {
    if (!buffer.contains("uri") || !buffer["uri"].is_string()) continue;
    const auto& uri = buffer["uri"].get_ref<const std::string&>();
    if (!uri.starts_with("data:")) names.push_back(DecodeUri(uri));
  }
  return names;
}

}  // namespace trackd::gltf
