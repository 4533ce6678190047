// The one place that knows how Embree 3 and Embree 4 differ.
#pragma once

#if TRACKD_EMBREE_MAJOR >= 4
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

namespace trackd {

// Embree aborts the process if the ray is not finite.
inline void Intersect(RTCScene scene, RTCRayHit& ray) {
#if TRACKD_EMBREE_MAJOR >= 4
  rtcIntersect1(scene, &ray);
#else
  RTCIntersectContext context;
  rtcInitIntersectContext(&context);
  rtcIntersect1(scene, &context, &ray);
#endif
}

}  // namespace trackd
