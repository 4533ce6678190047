#include "client/trackctl/obj_writer.h"

#include <fmt/core.h>

#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

bool IsMirrored(const Frame& frame) { return Dot(Cross(frame.x, frame.y), frame.z) < 0; }

}  // namespace

ObjWriter::ObjWriter(const Frame& source, const Frame& frame)
    : frame_(frame), mirrors_(IsMirrored(source) != IsMirrored(frame)) {}

void ObjWriter::Add(const v1::GetTrianglesResponse& part, const std::string& layer_name) {
  const auto out = std::back_inserter(text_);
  if (std::exchange(layer_name_, layer_name) != layer_name)
    fmt::format_to(out, "o {}\n", layer_name);
  const Vec3 origin = Decode(part.origin());
  for (int i = 0; i + 2 < part.vertices_size(); i += 3) {
    const Vec3 vertex = frame_.FromWire(
        origin + Vec3{part.vertices(i), part.vertices(i + 1), part.vertices(i + 2)});
    fmt::format_to(out, "v {:.6f} {:.6f} {:.6f}\n", vertex.x, vertex.y, vertex.z);
  }
  const auto corner = [&](int i) { return vertex_count_ + part.corners(i) + 1; };
  for (int i = 0; i + 2 < part.corners_size(); i += 3) {
    fmt::format_to(out, "f {} {} {}\n", corner(i), corner(i + (mirrors_ ? 2 : 1)),
                   corner(i + (mirrors_ ? 1 : 2)));
  }
  vertex_count_ += part.vertices_size() / 3;
  triangle_count_ += part.corners_size() / 3;
}

}  // namespace trackd
