#include "server/import/gltf/meshopt.h"

#include <meshoptimizer.h>

#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd::gltf {
namespace {

// The library asserts these rules of the extension, rather than checking them.
bool IsAllowed(const MeshoptPacking& packing) {
  const std::uint64_t stride = packing.stride;
  const bool unfiltered = packing.filter.empty() || packing.filter == "NONE";
  if (packing.mode == "ATTRIBUTES") {
    return stride > 0 && stride <= 256 && stride % 4 == 0 &&
           (unfiltered || packing.filter == "EXPONENTIAL" ||
            (packing.filter == "OCTAHEDRAL" && stride <= 8) ||
            (packing.filter == "QUATERNION" && stride == 8));
  }
  return unfiltered && (stride == 2 || stride == 4) &&
         (packing.mode == "INDICES" || (packing.mode == "TRIANGLES" && packing.count % 3 == 0));
}

}  // namespace

absl::StatusOr<std::string> UnpackMeshopt(const MeshoptPacking& packing, std::string_view packed) {
  if (!IsAllowed(packing)) {
    return Error(reason::kBadFile,
                 "meshopt's mode {} and filter {} cannot hold {} elements of {} bytes",
                 Quote(packing.mode), Quote(packing.filter), packing.count, packing.stride);
  }
  using Decoder = int (*)(void*, size_t, size_t, const unsigned char*, size_t);
  const Decoder decode = packing.mode == "ATTRIBUTES"  ? meshopt_decodeVertexBuffer
                         : packing.mode == "TRIANGLES" ? Decoder{meshopt_decodeIndexBuffer}
                                                       : Decoder{meshopt_decodeIndexSequence};
  std::string plain(packing.count * packing.stride, '\0');
  const int error = decode(plain.data(), packing.count, packing.stride,
                           reinterpret_cast<const unsigned char*>(packed.data()), packed.size());
  constexpr int kUnknownHeader = -1;
  if (error == kUnknownHeader) {
    return Error(
        reason::kBadFile,
        "its meshopt data is damaged, or too new for this server's meshoptimizer; compress "
        "it again with EXT_meshopt_compression");
  }
  if (error != 0) return Error(reason::kBadFile, "its meshopt data is truncated or damaged");
  const auto filter = packing.filter == "OCTAHEDRAL"    ? meshopt_decodeFilterOct
                      : packing.filter == "QUATERNION"  ? meshopt_decodeFilterQuat
                      : packing.filter == "EXPONENTIAL" ? meshopt_decodeFilterExp
                                                        : nullptr;
  if (filter != nullptr) filter(plain.data(), packing.count, packing.stride);
  return plain;
}

}  // namespace trackd::gltf
