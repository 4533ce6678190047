// Parts of requests that several commands build from the same options.
#pragma once

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/cpp/client.h"
#include "client/trackctl/command.h"

namespace trackd {

template <typename Request>
Request ForSession(const Invocation& call) {
  Request request;
  request.set_session(call.Session());
  return request;
}

// `text` has passed as Takes::kTriple.
void ReadVec3(const std::string& text, v1::Vec3* point);

// --rotation or --look. Returns whether either was given.
std::vector<Parameter> RotationParameters();
absl::StatusOr<bool> ReadRotation(const Invocation& call, v1::Quat* rotation);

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

// Fails if the mask lists no field.
absl::Status CheckAnyChange(const google::protobuf::FieldMask& mask);

// Sends a batch of one edit, and prints what `describe` makes of its result. With --json, the
// result's fields stand beside the revision.
absl::Status SendEdit(const Invocation& call, const v1::Edit& edit,
                      absl::FunctionRef<std::string(const v1::EditResult&)> describe);

}  // namespace trackd
