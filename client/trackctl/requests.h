// Parts of requests that several commands build from the same options.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/cpp/messages.h"
#include "client/cpp/retry.h"
#include "client/trackctl/command.h"
#include "client/trackctl/interrupts.h"
#include "core/base/errors.h"
#include "core/geometry/vec3.h"

namespace trackd {

template <typename Request>
Request ForSession(const Invocation& call) {
  Request request;
  request.set_session(call.Session());
  return request;
}

// Long enough for a dropped connection, and short enough for a server that is not running.
inline constexpr absl::Duration kPatience = absl::Seconds(2);

// The two halves of SendWrite(). The first reads the options of Writing(), and from then on Ctrl-C
// cancels the write. The second gives `status`, with what the user should do if that leaves doubt.
WriteId BeginWrite(const Invocation& call, v1::WriteOptions* options);
absl::Status EndWrite(const Invocation& call, const WriteId& write, const absl::Status& status);

// Sends a request that makes a commit. It is applied once, however often it has to be sent.
template <typename Request>
auto SendWrite(const Invocation& call, Request request) -> decltype(call.client.Call(request)) {
  const WriteId write = BeginWrite(call, request.mutable_write());
  auto response = CallPatiently(call.client, std::move(request), kPatience, &InterruptCanceller());
  RETURN_IF_ERROR(EndWrite(call, write, response.status()));
  return response;
}

// The same for a job. `show` gets each message of its progress, and the last one is returned.
template <typename Response, typename Request>
absl::StatusOr<Response> SendJob(const Invocation& call, Request request,
                                 Client::Reader<Response> show) {
  const WriteId write = BeginWrite(call, request.mutable_write());
  auto last = RunPatiently(call.client, std::move(request), show, kPatience, &InterruptCanceller());
  RETURN_IF_ERROR(EndWrite(call, write, last.status()));
  return last;
}

// A revision's number or a checkpoint's name. Empty leaves `version` as it is.
void ReadVersion(const std::string& text, v1::Version* version);
Parameter VersionParameter();

// `text` has passed as Takes::kQuadruple.
void ReadColour(const std::string& text, v1::Colour* colour);

// `text` has passed as Takes::kTriple.
void ReadVec3(const std::string& text, v1::Vec3* point);

// --at, repeated, and --points. Fails if there are none.
std::vector<Parameter> PointParameters();
absl::StatusOr<std::vector<Vec3>> ReadPoints(const Invocation& call);

// A driver has a vehicle, a line and a route, which may be reversed. A command may leave some out.
Parameter VehicleParameter();
Parameter LineParameter();
Parameter ReversedParameter();
std::vector<Parameter> RouteParameters();
std::vector<Parameter> DriverParameters();
absl::StatusOr<v1::Driver> ReadDriver(const Invocation& call);

// --rotation or --look. Returns whether either was given.
std::vector<Parameter> RotationParameters();
absl::StatusOr<bool> ReadRotation(const Invocation& call, v1::Quat* rotation);

// --at and those two.
absl::Status ReadPose(const Invocation& call, v1::Pose* pose);

// A layer's number, or its name in the session.
absl::StatusOr<int> ReadLayer(const Invocation& call, const std::string& text);

// --layers, --tolerance and --ignore-meshes.
std::vector<Parameter> GroundParameters();
void ReadGround(const Invocation& call, v1::Ground* ground);

// --path, --from and --to.
std::vector<Parameter> RangeParameters();
void ReadRange(const Invocation& call, v1::Range* range);

// --layers, --mode and --max-distance.
std::vector<Parameter> SnapParameters();
absl::Status ReadSnapOptions(const Invocation& call, v1::SnapOptions* options);

// Lists in a mask each field whose option was given.
class MaskWriter {
 public:
  MaskWriter(const Invocation& call, google::protobuf::FieldMask* mask)
      : call_(call), mask_(mask) {}

  // Whether the option has a value to write. If it is "none", the field is listed all the same.
  bool Writes(const std::string& option, const std::string& field);

  // --attr and --remove-attr.
  static std::vector<Parameter> AttributeParameters();
  void WriteAttributes(google::protobuf::Map<std::string, std::string>* attributes);

 private:
  const Invocation& call_;
  google::protobuf::FieldMask* mask_;
};

// An interface's fields but for its pose, and a node's. Each lists in `mask` those that are given.
std::vector<Parameter> ShapeParameters();
std::vector<Parameter> NodeParameters();
void ReadShape(const Invocation& call, v1::InterfaceFields* fields,
               google::protobuf::FieldMask* mask);
void ReadNode(const Invocation& call, v1::NodeFields* fields, google::protobuf::FieldMask* mask);

// Fails if the mask lists no field.
absl::Status CheckAnyChange(const google::protobuf::FieldMask& mask);

// Sends a batch of one edit, and prints what `describe` makes of its result. With --json, the
// result's fields stand beside the revision.
absl::Status SendEdit(const Invocation& call, const v1::Edit& edit,
                      absl::FunctionRef<std::string(const v1::EditResult&)> describe);

}  // namespace trackd
