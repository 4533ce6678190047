// Starts to bring some memory into the processor's cache. It changes no result.
#pragma once

#include <cstddef>

#include "core/geometry/simd.h"

namespace trackd {

inline void PrefetchBytes(const void* first, size_t bytes) {
  constexpr size_t kLineBytes = 64;
  for (size_t at = 0; at < bytes; at += kLineBytes)
    PrefetchMemory(static_cast<const char*>(first) + at);
}

}  // namespace trackd
