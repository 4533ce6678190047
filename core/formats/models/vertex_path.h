// A path that is drawn in a modelling tool, as loose vertices or as a chain of edges.
#pragma once

#include "core/formats/base/file_options.h"

namespace trackd {

// All that a model says of its shape, in the file's own frame.
struct VertexGraph {
  // RESOURCE_EXHAUSTED once it is larger than a track and a placeholder could need.
  absl::Status CheckSize(const ImportOptions& options, std::uint64_t more = 0) const;

  std::vector<Vec3> vertices;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  std::vector<bool> in_face;  // By vertex.
};

// Each index of the result is that of a vertex.
absl::StatusOr<VertexGraph> ReadObjVertices(std::string_view text, const ImportOptions& options);
absl::StatusOr<VertexGraph> ReadPlyVertices(std::string_view bytes, const ImportOptions& options);
absl::StatusOr<VertexGraph> ReadGltfVertices(std::string_view bytes, const ImportOptions& options);

// `head` is the start of `bytes`, from DecodeTextFile().
bool LooksLikeModel(std::string_view head, std::string_view bytes);

// From OBJ, PLY, glTF or GLB.
absl::StatusOr<ImportedTrack> ReadVertexPath(std::string_view bytes, const ImportOptions& options);

}  // namespace trackd
