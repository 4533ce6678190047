// Bodies, and what is kept about vehicles, from their messages and to them.
#pragma once

#include "core/geometry/query_frame.h"
#include "core/traffic/avoidance/traffic.h"
#include "trackd/v1/traffic_service.pb.h"

namespace trackd {

namespace internal {
class BodyState;
}

std::vector<BodyId> DecodeIds(const google::protobuf::RepeatedField<std::uint64_t>& ids);
absl::StatusOr<PlacedBody> Decode(const v1::Body& message);
absl::StatusOr<BodyKind> Decode(const v1::BodyKind& message);  // Normalized.
void Encode(const TrafficBody& traffic_body, const Pose& track_pose, const QueryFrame& frame,
            v1::ListBodiesResponse::Entry* message);

inline v1::Hindrance Encode(Hindrance hindrance) { return static_cast<v1::Hindrance>(hindrance); }
inline v1::Lane Encode(Lane lane) { return static_cast<v1::Lane>(lane); }

void Encode(const TrafficState& traffic_state, internal::BodyState* message);
std::optional<TrafficState> Decode(
    const internal::BodyState& message);  // Nullopt if it is damaged.

}  // namespace trackd
