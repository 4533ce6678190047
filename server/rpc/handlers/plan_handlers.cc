#include "core/base/errors.h"
#include "core/optimize/optimizer.h"
#include "proto/codec/edit_codec.h"
#include "proto/codec/model_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/plan_job.h"
#include "server/session/history.h"

namespace trackd {
namespace {

absl::StatusOr<Objective> ObjectiveOf(const v1::OptimizeLineRequest& request) {
  switch (request.objective()) {
    case v1::OptimizeLineRequest::OBJECTIVE_UNSPECIFIED:
    case v1::OptimizeLineRequest::OBJECTIVE_TIME:
      return Objective::kTime;
    case v1::OptimizeLineRequest::OBJECTIVE_CURVATURE:
      return Objective::kCurvature;
    case v1::OptimizeLineRequest::OBJECTIVE_LENGTH:
      return Objective::kLength;
    default:
      return Invalid("objective is {}, which this server does not know",
                     static_cast<int>(request.objective()));
  }
}

// Unset if the request is for the whole line.
absl::StatusOr<std::optional<std::vector<InterfaceId>>> InterfacesToRedo(
    const Call& call, const v1::OptimizeLineRequest& request, const View& view) {
  if (request.around_interface_ids().empty() && !request.has_since()) return std::nullopt;
  std::vector<InterfaceId> ids;
  if (request.has_since()) {
    ASSIGN_OR_RETURN(const PastWorkspace past,
                     WorkspaceAt(call.backend.store, view, request.since()));
    ids = InterfacesAffected(request.vehicle(), past.workspace, view.workspace);
  }
  for (const std::uint64_t id : request.around_interface_ids()) ids.push_back(InterfaceId{id});
  return ids;
}

void DescribeLines(const Optimized& optimized, v1::OptimizeLineResponse& response) {
  response.set_lap_time_before_s(optimized.results[0].lap_time_before_s);
  response.set_lap_time_s(optimized.results[0].lap_time_s);
  for (const LineResult& result : optimized.results) {
    v1::OptimizeLineResponse::Result* added = response.add_results();
    added->set_path_id(Number(result.path));
    added->set_line(result.line);
    added->set_lap_time_before_s(result.lap_time_before_s);
    added->set_lap_time_s(result.lap_time_s);
    added->set_length_m(result.length_m);
    added->set_clearance_m(result.clearance_m);
    added->set_kept(result.kept);
  }
  for (const std::string& note : optimized.notes) response.add_notes(note);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::OptimizeLineRequest& request,
                    Send<v1::OptimizeLineResponse> send) {
  OptimizeOptions options{.line = DecodeSmall(request.line()),
                          .margin_m = If(request.has_margin_m(), request.margin_m()),
                          .range = Decode(request.range()),
                          .overtaking = request.overtaking(),
                          .bake_speeds = request.bake_speeds(),
                          .kerb_m = request.kerb_m()};
  ASSIGN_OR_RETURN(options.objective, ObjectiveOf(request));
  Optimized optimized;
  const auto work = [&](const View& view, const ProgressCallback& on_progress) -> absl::Status {
    ASSIGN_OR_RETURN(options.vehicle, FindVehicle(request.vehicle(), view.workspace.vehicles));
    ASSIGN_OR_RETURN(options.around, InterfacesToRedo(call, request, view));
    ASSIGN_OR_RETURN(optimized, Optimize(view.guide->road(), options, on_progress));
    return absl::OkStatus();
  };
  const auto plan = [&](const Workspace& then, const Workspace& now) -> absl::StatusOr<EditBatch> {
    RETURN_IF_ERROR(CheckStillFits(optimized, request.vehicle(), then, now));
    return optimized.edits;
  };
  return Serve(call, request, v1::Commit::KIND_OPTIMIZE, send, work, plan,
               [&](const Outcome& /*outcome*/, v1::OptimizeLineResponse& made) {
                 DescribeLines(optimized, made);
               });
}

}  // namespace trackd
