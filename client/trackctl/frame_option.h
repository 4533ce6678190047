// --frame, for the commands that ask what a game would. The server converts the coordinates, and
// these are the few things that a command works out or prints itself.
#pragma once

#include "client/trackctl/requests.h"
#include "core/geometry/query_frame.h"
#include "proto/codec/model_codec.h"

namespace trackd {

inline Parameter FrameParameter() {
  return {"--frame", Takes::kText, "F",
          "The coordinates of what you give and get: unity, godot, unreal, ros, blender, gltf or "
          "stk. By default the session's own"};
}

// Names the frame in `request`, and gives it for a session that has no files. That has the right
// unit, signs and forward axis for any session.
template <typename Request>
absl::StatusOr<QueryFrame> ReadFrame(const Invocation& call, Request& request) {
  request.set_frame(call.Text("--frame"));
  return QueryFrame::Find(request.frame(), {});
}

// ReadPose(), in which --look turns the frame's own forward axis.
inline absl::Status ReadPose(const Invocation& call, const QueryFrame& frame, v1::Pose* pose) {
  RETURN_IF_ERROR(ReadPose(call, pose));
  if (!call.Has("--look") || frame.is_wire()) return absl::OkStatus();
  v1::Vec3 look;
  ReadVec3(call.Text("--look"), &look);
  const Quat rotation = LookAlong(frame.DirectionIn(Decode(look) / Length(Decode(look))));
  Encode(frame.PoseOut({.rotation = rotation}).rotation, pose->mutable_rotation());
  return absl::OkStatus();
}

// Where something with this pose faces.
inline Vec3 FacingOf(const QueryFrame& frame, const v1::Pose& pose) {
  return frame.DirectionOut(Rotate(frame.PoseIn(Decode(pose)).rotation, kLook));
}

}  // namespace trackd
