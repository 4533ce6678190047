#include "server/import/worker/model_reader.h"

#include <assimp/config.h>
#include <assimp/importerdesc.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <assimp/Importer.hpp>

#include <cstring>

#include "core/errors/errors.h"
#include "core/text/text.h"
#include "server/import/worker/completeness.h"
#include "server/import/worker/given_files.h"
#include "server/import/worker/scene_flattener.h"

namespace trackd {
namespace {

// Assimp chooses a reader by content when it can't by name, and most of its forty are not wanted.
void KeepOnlyReadersOf(const std::string& extension, Assimp::Importer& importer) {
  for (size_t i = importer.GetImporterCount(); i-- > 0;) {
    const aiImporterDesc* info = importer.GetImporterInfo(i);
    const std::vector<std::string_view> claimed = Split(info->mFileExtensions, ' ');
    if (std::find(claimed.begin(), claimed.end(), extension) == claimed.end()) {
      importer.UnregisterLoader(importer.GetImporter(i));
    }
  }
}

// Takes off what Assimp would trip over in an otherwise good file.
void Tidy(const std::string& extension, std::string& content) {
  constexpr size_t kStlHeaderBytes = 84;
  constexpr size_t kStlTriangleBytes = 50;
  if (extension == "stl" && content.size() > kStlHeaderBytes) {
    std::uint32_t triangles = 0;
    std::memcpy(&triangles, &content[kStlHeaderBytes - sizeof(triangles)], sizeof(triangles));
    const size_t declared = kStlHeaderBytes + kStlTriangleBytes * triangles;
    if (content.size() >= declared && content.size() < declared + kStlTriangleBytes) {
      content.resize(declared);  // Some exporters pad a binary STL.
      return;
    }
  }
  if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);
  if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF"))
    content = DecodeTextFile(content);
}

// The turn that brings an FBX scene's declared up axis to +Y.
aiMatrix4x4 FbxUpright(const aiScene& scene) {
  std::int32_t axis = 1;
  std::int32_t sign = 1;
  if (scene.mMetaData != nullptr) {
    scene.mMetaData->Get("UpAxis", axis);
    scene.mMetaData->Get("UpAxisSign", sign);
  }
  const ai_real s = sign < 0 ? -1 : 1;
  if (axis == 0) return {0, -s, 0, 0, s, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
  if (axis == 2) return {1, 0, 0, 0, 0, 0, s, 0, 0, -s, 0, 0, 0, 0, 0, 1};
  return {1, 0, 0, 0, 0, s, 0, 0, 0, 0, s, 0, 0, 0, 0, 1};
}

absl::Status ExplainFailure(const Assimp::Importer& importer, const GivenFiles& given,
                            const std::string& extension) {
  if (extension == "gltf" || extension == "glb") {
    for (const std::string_view packing :
         {"KHR_draco_mesh_compression", "EXT_meshopt_compression"}) {
      if (given.model().content.find(packing) != std::string::npos) {
        return Error(reason::kBadFile,
                     "it uses {}, which is not supported; export it again without Draco or meshopt "
                     "compression",
                     packing);
      }
    }
    if (!given.missing().empty()) {
      return Error(reason::kBadFile,
                   "it needs the side file {}, which was not uploaded with it; files on the server "
                   "are never read",
                   Quote(*given.missing().begin()));
    }
  }
  return Error(reason::kBadFile,
               "it cannot be read as .{} ({}); it is truncated, damaged or of another type",
               extension, ToUtf8(Trim(importer.GetErrorString()), 300));
}

}  // namespace

absl::StatusOr<Mesh> ReadModel(std::vector<NamedFile> files, const Frame& frame, double scale,
                               std::uint64_t max_triangles, std::vector<std::string>& notes) {
  const std::string extension = ExtensionOf(files[0].name);
  Tidy(extension, files[0].content);
  RETURN_IF_ERROR(CheckComplete(extension, files[0].content, notes));

  Assimp::Importer importer;
  auto* given = new GivenFiles(std::move(files));  // The importer takes ownership.
  importer.SetIOHandler(given);
  KeepOnlyReadersOf(extension, importer);
  // A Z-up frame describes the file's own axes, so a declared up axis must not turn them as well.
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, frame.z_is_up());
  // Assimp 5 never applies it to FBX, and so no version may.
  importer.SetPropertyBool("AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION", true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  importer.SetPropertyBool(AI_CONFIG_IMPORT_FBX_READ_ANIMATIONS, false);
  const aiScene* scene =
      importer.ReadFile(given->model().name, aiProcess_Triangulate | aiProcess_GlobalScale);
  if (scene == nullptr || scene->mRootNode == nullptr)
    return ExplainFailure(importer, *given, extension);
  if (extension == "obj" && !given->missing().empty()) {
    notes.emplace_back(
        "a material file that it names was not uploaded, and was left out; material names still "
        "work");
  }

  Frame applied = frame;
  if (extension == "fbx" || extension == "dae")
    applied.units_per_m = 1;  // These declare their unit.
  applied.units_per_m /= scale;
  const aiMatrix4x4 upright =
      extension == "fbx" && !frame.z_is_up() ? FbxUpright(*scene) : aiMatrix4x4();
  return Flatten(*scene, upright, applied, max_triangles, notes);
}

}  // namespace trackd
