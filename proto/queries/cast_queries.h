// Casts and scans, from request to response. Each leaves the revision and the epoch to its caller.
#pragma once

#include "core/geometry/query_frame.h"
#include "core/road/queries/guide.h"
#include "core/world/cast_scene.h"
#include "core/world/world.h"
#include "trackd/v1/cast_service.pb.h"

namespace trackd {

// One revision of a session, and its bodies.
struct Targets {
  const World& world;
  const Guide& guide;
  const Pose& track_pose;
  const BodySet& bodies;
  QueryFrame frame;  // The one that the request names.
};

absl::Status Answer(const Targets& targets, const v1::CastRequest& request,
                    v1::CastResponse& response);
absl::Status Answer(const Targets& targets, const v1::ScanRequest& request,
                    v1::ScanResponse& response);

}  // namespace trackd
