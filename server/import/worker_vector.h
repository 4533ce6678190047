// Vectors as the server and the import worker send them to each other.
#pragma once

#include "core/geometry/vec3.h"
#include "server/import/mesh_data.pb.h"

namespace trackd {

inline void Encode(const Vec3& v, internal::WorkerVector* message) {
  message->set_x(v.x);
  message->set_y(v.y);
  message->set_z(v.z);
}

inline Vec3 Decode(const internal::WorkerVector& v) { return {v.x(), v.y(), v.z()}; }

}  // namespace trackd
