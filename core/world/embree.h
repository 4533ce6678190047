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

inline constexpr int kPacketRays = 16;

// The same for rays that run close together. `valid` has -1 for each ray to cast and 0 for the
// others, and is aligned as `rays` is.
inline void Intersect(RTCScene scene, const int* valid, RTCRayHit16& rays) {
#if TRACKD_EMBREE_MAJOR >= 4
  RTCIntersectArguments arguments;
  rtcInitIntersectArguments(&arguments);
  arguments.flags = RTC_RAY_QUERY_FLAG_COHERENT;
  rtcIntersect16(valid, scene, &rays, &arguments);
#else
  RTCIntersectContext context;
  rtcInitIntersectContext(&context);
  context.flags = RTC_INTERSECT_CONTEXT_FLAG_COHERENT;
  rtcIntersect16(valid, scene, &context, &rays);
#endif
}

}  // namespace trackd
