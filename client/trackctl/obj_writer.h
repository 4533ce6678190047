// A mesh's triangles as a Wavefront OBJ file.
#pragma once

#include <cstdint>
#include <string>

#include "core/geometry/frame.h"
#include "trackd/v1/mesh_service.pb.h"

namespace trackd {

// Each layer is an object of its name, so that the rules NAME=NAME bring the layers back.
class ObjWriter {
 public:
  // `source` is the frame that the mesh was imported from, in which its corners' order holds.
  ObjWriter(const Frame& source, const Frame& frame);

  void Add(const v1::GetTrianglesResponse& part, const std::string& layer_name);

  const std::string& text() const { return text_; }
  std::uint64_t triangle_count() const { return triangle_count_; }

 private:
  Frame frame_;
  bool mirrors_;
  std::string text_;
  std::string layer_name_;
  std::uint64_t vertex_count_ = 0;
  std::uint64_t triangle_count_ = 0;
};

}  // namespace trackd
