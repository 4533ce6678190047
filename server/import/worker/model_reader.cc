#include "server/import/worker/model_reader.h"

#include "core/base/errors.h"
#include "core/base/text.h"
#include "server/import/gltf/scene_reader.h"
#include "server/import/worker/assimp_reader.h"
#include "server/import/worker/given_files.h"
#include "server/import/worker/preparation.h"
#include "server/import/worker/scene_flattener.h"

namespace trackd {
namespace {

// The wire frame is left-handed, so the frames that do not mirror it are too.
bool IsLeftHanded(const Frame& frame) { return !Affine{frame.x, frame.y, frame.z}.Mirrors(); }

// Where the program that a frame stands for puts a model that is right-handed, in metres and has Y
// up: Godot at (x, y, z), Unity at (-x, y, z), Blender at (x, -z, y) and Unreal at (x, z, y).
Affine UprightToFrame(const Frame& frame) {
  const double hand = IsLeftHanded(frame) ? -1 : 1;
  const Affine axes = frame.z_is_up() ? Affine{{1, 0, 0}, {0, 0, 1}, {0, -hand, 0}}
                                      : Affine{{hand, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  return Affine::Scaling(frame.units_per_m) * axes;
}

// Nothing if the file is of glTF 1, which is left to Assimp.
absl::StatusOr<std::optional<Scene>> ReadGltf2(const GivenFiles& given,
                                               std::uint64_t max_triangles) {
  ASSIGN_OR_RETURN(const gltf::Document document, gltf::Parse(given.model().content));
  if (document.is_version_1) return std::nullopt;
  const auto find = [&](std::string_view uri) { return given.Needed(uri); };
  ASSIGN_OR_RETURN(Scene scene, gltf::ReadScene(document, find, max_triangles));
  return scene;
}

}  // namespace

absl::StatusOr<Model> ReadModel(std::vector<NamedFile> files, const ModelOptions& options,
                                std::vector<std::string>& notes) {
  const Frame& frame = options.frame;
  const std::string extension = ExtensionOf(files[0].name);
  RETURN_IF_ERROR(PrepareModel(extension, files[0].content, notes));
  GivenFiles given(std::move(files));

  const bool declares_axes = extension == "fbx" || extension == "dae";
  const Affine to_frame =
      Affine::Scaling(options.scale) * (declares_axes ? UprightToFrame(frame) : Affine());
  std::optional<Scene> scene;
  if (extension == "gltf" || extension == "glb") {
    ASSIGN_OR_RETURN(scene, ReadGltf2(given, options.max_triangles));
    if (IsLeftHanded(frame)) {
      notes.push_back(fmt::format(
          "warning: frame {} is left-handed and glTF is right-handed, so the model is mirrored; "
          "add a glTF that any engine exported with the default frame",
          frame.name));
    }
  }
  if (!scene) {
    const AssimpOptions assimp{.collada_z_is_up = frame.z_is_up(),
                               .metres_per_unit = Length(to_frame.x) / frame.units_per_m};
    ASSIGN_OR_RETURN(scene, ReadWithAssimp(given, assimp, notes));
  }
  return Flatten(*scene, to_frame, options, notes);
}

}  // namespace trackd
