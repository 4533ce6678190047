#include "server/import/worker/assimp_reader.h"

#include <assimp/BaseImporter.h>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/config.h>
#include <assimp/importerdesc.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <assimp/DefaultLogger.hpp>
#include <assimp/IOSystem.hpp>
#include <assimp/Importer.hpp>

#include <memory>
#include <set>
#include <span>

#include "absl/strings/ascii.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "server/import/worker/far_coordinates.h"
#include "server/import/worker/obj_text.h"
#include "server/import/worker/remainders.h"

namespace trackd {
namespace {

// Assimp's view of the disk: the uploaded files and nothing else.
class GivenFileSystem final : public Assimp::IOSystem {
 public:
  explicit GivenFileSystem(const GivenFiles& files) : files_(files) {}

  // The names that Assimp tried to open in vain.
  const std::set<std::string>& missing() const { return missing_; }

  bool Exists(const char* path) const override { return files_.Find(path) != nullptr; }
  char getOsSeparator() const override { return '/'; }
  void Close(Assimp::IOStream* stream) override { delete stream; }
  Assimp::IOStream* Open(const char* path, const char* /*mode*/) override {
    const NamedFile* file = files_.Find(path);
    if (file == nullptr) {
      missing_.insert(path);
      return nullptr;
    }
    return new Assimp::MemoryIOStream(reinterpret_cast<const std::uint8_t*>(file->content.data()),
                                      file->content.size());
  }

 private:
  const GivenFiles& files_;
  std::set<std::string> missing_;
};

// Assimp chooses a reader by content when it can't by name, and most of its forty are not wanted.
void KeepOnlyReadersOf(const std::string& extension, Assimp::Importer& importer,
                       std::vector<std::unique_ptr<Assimp::BaseImporter>>& removed) {
  for (size_t i = importer.GetImporterCount(); i-- > 0;) {
    const aiImporterDesc* info = importer.GetImporterInfo(i);
    const std::vector<std::string_view> claimed = WordsOf(info->mFileExtensions);
    if (std::find(claimed.begin(), claimed.end(), extension) == claimed.end())
      importer.UnregisterLoader(removed.emplace_back(importer.GetImporter(i)).get());
  }
}

// Assimp leaves out an FBX mesh that has a bad index, and tells only its log. This listens to that
// log for as long as it lives.
class IndexFaultListener final : public Assimp::LogStream {
 public:
  IndexFaultListener() {
    Assimp::DefaultLogger::create("", Assimp::Logger::NORMAL, 0)
        ->attachStream(this, Assimp::Logger::Err);
  }
  ~IndexFaultListener() override {
    Assimp::DefaultLogger::get()->detachStream(this, Assimp::Logger::Err);
    Assimp::DefaultLogger::kill();
  }

  const std::string& fault() const { return fault_; }

  void write(const char* text) override {
    const std::string_view message = text;
    const size_t start = message.find("FBX-DOM");
    if (start != std::string_view::npos &&
        message.find("index out of range") != std::string_view::npos)
      fault_ = ToUtf8(ToStd(absl::StripAsciiWhitespace(ToAbsl(message.substr(start)))), 300);
  }

 private:
  std::string fault_;
};

// One reading of the model, which owns its scene.
class AssimpReading {
 public:
  AssimpReading(const GivenFiles& files, const AssimpOptions& options)
      : disk_(new GivenFileSystem(files)) {
    importer_.SetIOHandler(disk_);  // It takes ownership.
    KeepOnlyReadersOf(ExtensionOf(files.model().name), importer_, unused_readers_);
    importer_.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION,
                              options.collada_z_is_up);
    importer_.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);
    importer_.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
    importer_.SetPropertyBool(AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, false);
    importer_.ReadFile(files.model().name, 0);
  }

  // Null if the reading failed.
  const aiScene* scene() const {
    const aiScene* scene = importer_.GetScene();
    return scene != nullptr && scene->mRootNode != nullptr ? scene : nullptr;
  }
  const std::set<std::string>& missing_files() const { return disk_->missing(); }
  std::string error() const {
    return ToUtf8(ToStd(absl::StripAsciiWhitespace(importer_.GetErrorString())), 300);
  }

  void Triangulate() { importer_.ApplyPostProcessing(aiProcess_Triangulate); }

 private:
  std::vector<std::unique_ptr<Assimp::BaseImporter>> unused_readers_;
  Assimp::Importer importer_;
  GivenFileSystem* disk_;
};

absl::Status ExplainFailure(const AssimpReading& reading, const GivenFiles& files) {
  const NamedFile& model = files.model();
  const std::string extension = ExtensionOf(model.name);
  if (extension == "obj") RETURN_IF_ERROR(CheckObjIndices(model.content));
  if (extension.starts_with("gl") && !reading.missing_files().empty())
    RETURN_IF_ERROR(files.Needed(*reading.missing_files().begin()).status());
  return Error(reason::kBadFile,
               "it cannot be read as .{} ({}); it is truncated, damaged or of another type",
               extension, reading.error());
}

absl::Status CheckIndices(const aiScene& scene) {
  for (const aiMesh* mesh : std::span(scene.mMeshes, scene.mNumMeshes)) {
    for (const aiFace& face : std::span(mesh->mFaces, mesh->mNumFaces)) {
      for (const unsigned index : std::span(face.mIndices, face.mNumIndices)) {
        if (index >= mesh->mNumVertices)
          return NoSuchVertex(static_cast<std::int32_t>(index), mesh->mNumVertices);
      }
    }
  }
  return absl::OkStatus();
}

template <typename Value>
Value SettingOf(const aiScene& scene, const char* name, Value absent) {
  if (scene.mMetaData != nullptr) scene.mMetaData->Get(name, absent);
  return absent;
}

// What makes an FBX scene right-handed, in metres and with Y up, by its own settings.
Affine FbxUpright(const aiScene& scene) {
  const auto axis = [&](const std::string& name, std::int32_t usual) {
    const std::int32_t index = SettingOf(scene, name.c_str(), usual);
    const Vec3 along = index == 0 ? kRight : index == 2 ? kLook : kUp;
    return SettingOf<std::int32_t>(scene, (name + "Sign").c_str(), 1) < 0 ? -along : along;
  };
  const Vec3 up = axis("UpAxis", 1);
  const double hand = Affine{axis("CoordAxis", 0), up, axis("FrontAxis", 2)}.Mirrors() ? -1 : 1;
  const double sign = up.x + up.y + up.z;
  const Affine axes = up.x != 0   ? Affine{{0, sign, 0}, {-sign * hand, 0, 0}, {0, 0, 1}}
                      : up.z != 0 ? Affine{{1, 0, 0}, {0, 0, -sign * hand}, {0, sign, 0}}
                                  : Affine{{hand, 0, 0}, {0, sign, 0}, {0, 0, sign}};
  // Assimp's versions differ in this setting's type.
  const double centimetres =
      SettingOf<double>(scene, "UnitScaleFactor", SettingOf<float>(scene, "UnitScaleFactor", 1));
  return Affine::Scaling(centimetres / 100) * axes;
}

// Walking the nodes is twenty times as fast as aiProcess_PreTransformVertices, and keeps names.
NodeList NodesOf(const aiScene& scene) {
  NodeList nodes;
  std::vector<std::pair<const aiNode*, std::optional<size_t>>> pending = {{scene.mRootNode, {}}};
  while (!pending.empty()) {
    const auto [node, parent] = pending.back();
    pending.pop_back();
    for (unsigned i = node->mNumChildren; i-- > 0;)
      pending.emplace_back(node->mChildren[i], nodes.size());
    const aiMatrix4x4& m = node->mTransformation;
    nodes.push_back(
        {node,
         parent,
         {{m.a1, m.b1, m.c1}, {m.a2, m.b2, m.c2}, {m.a3, m.b3, m.c3}, {m.a4, m.b4, m.c4}}});
  }
  return nodes;
}

SceneShape ShapeOf(const aiScene& scene, const aiMesh& mesh, const Vec3& offset) {
  SceneShape shape{.mesh_name = mesh.mName.C_Str(), .offset = offset};
  if (mesh.mMaterialIndex < scene.mNumMaterials)
    shape.material_name = scene.mMaterials[mesh.mMaterialIndex]->GetName().C_Str();
  shape.vertices.reserve(mesh.mNumVertices);
  for (const aiVector3D& v : std::span(mesh.mVertices, mesh.mNumVertices))
    shape.vertices.push_back({v.x, v.y, v.z});
  shape.triangles.reserve(mesh.mNumFaces);
  for (const aiFace& face : std::span(mesh.mFaces, mesh.mNumFaces)) {
    if (face.mNumIndices == 3)
      shape.triangles.push_back({face.mIndices[0], face.mIndices[1], face.mIndices[2]});
  }
  shape.points_and_lines = mesh.mNumFaces - shape.triangles.size();
  return shape;
}

Scene SceneOf(const aiScene& read, const NodeList& nodes, const std::vector<Vec3>& offsets) {
  Scene scene{.placements = WorldTransforms(nodes)};
  for (unsigned i = 0; i < read.mNumMeshes; ++i)
    scene.shapes.push_back(ShapeOf(read, *read.mMeshes[i], offsets[i]));
  for (size_t place = 0; place < nodes.size(); ++place) {
    const aiNode& node = *nodes[place].node;
    for (unsigned i = 0; i < node.mNumMeshes; ++i) {
      if (node.mMeshes[i] >= read.mNumMeshes) continue;
      scene.objects.push_back({node.mName.C_Str(), node.mMeshes[i], place});
      // Assimp numbers the parts of some meshes; the user knows the mesh's own name.
      std::string& name = scene.shapes[node.mMeshes[i]].mesh_name;
      const std::string_view whole = read.mMeshes[node.mMeshes[i]]->mName.C_Str();
      const std::string number = fmt::format("-{}", i);
      if (node.mNumMeshes > 1 && whole.ends_with(number))
        name = whole.substr(0, whole.size() - number.size());
    }
  }
  return scene;
}

// AC3D has no names for meshes, and its files often tell kerbs from grass by their textures alone.
void NameShapesByTexture(const aiScene& read, Scene& scene) {
  for (unsigned i = 0; i < read.mNumMeshes; ++i) {
    const unsigned material = read.mMeshes[i]->mMaterialIndex;
    aiString file;
    if (material < read.mNumMaterials &&
        read.mMaterials[material]->GetTexture(aiTextureType_DIFFUSE, 0, &file) == aiReturn_SUCCESS)
      scene.shapes[i].mesh_name = file.C_Str();
  }
}

// Gives `far` the digits that single precision lost, from a second reading.
void RestoreDigits(GivenFiles& files, const AssimpOptions& options, FarCoordinates& far) {
  NamedFile& model = files.model();
  const Remainders outcome =
      ReplaceWithRemainders(ExtensionOf(model.name), far.modulus(), model.content);
  if (outcome == Remainders::kNothingLost) far.TakeAsExact();
  if (outcome != Remainders::kReplaced) return;
  const AssimpReading second(files, options);
  if (second.scene() != nullptr) far.Restore(*second.scene(), NodesOf(*second.scene()));
}

}  // namespace

absl::StatusOr<Scene> ReadWithAssimp(GivenFiles& files, const AssimpOptions& options,
                                     std::vector<std::string>& notes) {
  const std::string extension = ExtensionOf(files.model().name);
  std::optional<IndexFaultListener> listener;
  if (extension == "fbx") listener.emplace();
  AssimpReading reading(files, options);
  if (listener && !listener->fault().empty())
    return Error(reason::kBadFile, "a mesh is damaged ({}); export it again", listener->fault());
  const aiScene* scene = reading.scene();
  if (scene == nullptr) return ExplainFailure(reading, files);
  RETURN_IF_ERROR(CheckIndices(*scene));
  if (extension == "obj" && !reading.missing_files().empty()) {
    notes.emplace_back(
        "a material file that it names was not uploaded, and was left out; material names still "
        "work");
  }

  NodeList nodes = NodesOf(*scene);
  // An FBX scene's root is Assimp's own. Some versions turn and scale it, and some do not.
  if (extension == "fbx") nodes[0].local = FbxUpright(*scene);
  if (extension == "dae" && options.collada_z_is_up)
    nodes[0].local = Affine{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}} * nodes[0].local;

  FarCoordinates far(*scene, nodes, options.metres_per_unit);
  if (far.ErrorM() > 0) RestoreDigits(files, options, far);
  if (const double error_m = far.ErrorM(); error_m > 0) {
    notes.push_back(fmt::format(
        "warning: it lies so far from its own origin that its vertices may be {:.0f} mm off; apply "
        "its transforms before exporting it, or export it as OBJ or glTF",
        error_m * 1000));
  }
  reading.Triangulate();
  if (reading.scene() == nullptr) return ExplainFailure(reading, files);
  Scene read = SceneOf(*scene, nodes, far.offsets());
  if (extension.starts_with("ac")) NameShapesByTexture(*scene, read);
  return read;
}

}  // namespace trackd
