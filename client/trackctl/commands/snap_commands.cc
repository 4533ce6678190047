#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

absl::StatusOr<v1::SnapResponse> SnapInBatches(const Client& client, v1::SnapRequest request) {
  constexpr int kBatch = 4096;
  const google::protobuf::RepeatedPtrField<v1::Vec3> points = std::move(*request.mutable_points());
  v1::SnapResponse all;
  for (int first = 0; first < points.size(); first += kBatch) {
    request.mutable_points()->Assign(points.begin() + first,
                                     points.begin() + std::min(points.size(), first + kBatch));
    ASSIGN_OR_RETURN(const v1::SnapResponse part, client.Call(request));
    all.MergeFrom(part);
  }
  return all;
}

absl::Status Snap(const Invocation& call) {
  auto request = ForSession<v1::SnapRequest>(call);
  ASSIGN_OR_RETURN(const std::vector<Vec3> points, ReadPoints(call));
  for (const Vec3& point : points) Encode(point, request.add_points());
  RETURN_IF_ERROR(ReadSnapOptions(call, request.mutable_options()));
  ASSIGN_OR_RETURN(const v1::SnapResponse response, SnapInBatches(call.client, std::move(request)));
  if (call.json) return PrintLine(ToJson({&response.results(0), &response}));
  std::vector<std::vector<std::string>> rows;
  for (const v1::SnapResult& result : response.results()) {
    rows.push_back({result.hit() ? "hit" : "miss", Describe(result.position())});
    if (!result.hit()) continue;
    rows.back().insert(rows.back().end(),
                       {"normal " + Describe(result.normal()), "layer " + result.layer(),
                        fmt::format("object {} of {}", result.object(), result.mesh())});
  }
  return PrintLine(Table(rows));
}

}  // namespace

std::vector<Command> SnapCommands() {
  return {{"snap", "Find the surface above or below points",
           InSession(PointParameters(), SnapParameters()), Snap}};
}

}  // namespace trackd
