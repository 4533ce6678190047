#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/interruption.h"
#include "core/optimize/optimizer.h"
#include "core/trace/tracer.h"
#include "proto/codec/edit_codec.h"
#include "proto/codec/model_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/job.h"
#include "server/rpc/handlers/writes.h"

namespace trackd {
namespace {

// What both jobs do. `work(view, on_progress)` computes from one revision. `plan(then, now)` gives
// the batch, unless an edit has come between. `describe` is as for Commit().
template <typename Request, typename Response, typename Work, typename Plan, typename Describe>
absl::Status Serve(const Call& call, const Request& request, v1::Commit::Kind kind,
                   Send<Response> send, const Work& work, const Plan& plan,
                   const Describe& describe) {
  Response response;
  ASSIGN_OR_RETURN(const Write write, BeginWrite(call, kind, request, request.write()));
  const auto attempt = [&]() -> absl::Status {
    ASSIGN_OR_RETURN(const auto then, call.backend.sessions.ReadLatest(request.session()));
    // The job has a thread of its own, where only the progress callback knows of the caller.
    const auto interruptible_work = [&](const ProgressCallback& on_progress) {
      return RunInterruptibly([&] { return on_progress(0); },
                              [&] { return work(*then, on_progress); });
    };
    RETURN_IF_ERROR(RunJob(call, interruptible_work, [&](const v1::JobProgress& progress) {
      *response.mutable_progress() = progress;
      return send(response);
    }));
    Write planned = write;
    planned.plan = [&](const View& now) -> absl::StatusOr<EditBatch> {
      if (now.head.epoch == then->head.epoch) return plan(then->workspace, now.workspace);
      return Error(reason::kConflict, "the session was replaced while the job ran; run it again");
    };
    return Commit(call, request.session(), false, std::move(planned), response, describe);
  };
  RETURN_IF_ERROR(AttemptOnce(call, request.session(), write, response, attempt));
  response.mutable_progress()->set_stage(v1::JobProgress::STAGE_DONE);
  response.mutable_progress()->set_done(1);
  return send(response);
}

void DescribeTrace(const Traced& traced, const Road& road, v1::TraceRoadResponse& response) {
  constexpr size_t kMaxRemarks = 100;
  response.set_interface_count(road.sections().size());
  response.set_closed(road.paths()[0].path->closed);
  response.set_length_m(road.paths()[0].length_m);
  response.set_median_width_m(traced.median_width_m);
  for (const TraceWarning& warning :
       std::span(traced.warnings).first(std::min(kMaxRemarks, traced.warnings.size()))) {
    v1::TraceRoadResponse::Remark* added = response.add_remarks();
    added->set_kind(static_cast<v1::TraceRoadResponse::Remark::Kind>(warning.kind));
    Encode(warning.position, added->mutable_position());
    added->set_interface_id(
        Number(road.sections()[road.NearestInterface(warning.position)].interface->id));
    added->set_message(warning.message);
  }
  for (const std::string& note : traced.notes) response.add_notes(note);
}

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

absl::Status Handle(const Call& call, const v1::TraceRoadRequest& request,
                    Send<v1::TraceRoadResponse> send) {
  Traced traced;
  const auto work = [&](const View& view, const ProgressCallback& on_progress) -> absl::Status {
    const Settings& settings = view.workspace.settings;
    const SnapRequest asked{.layers = {request.layers().begin(), request.layers().end()}};
    ASSIGN_OR_RETURN(const SnapOptions ground,
                     asked.Resolve(settings.layer_names, settings.cast_layers));
    absl::StatusOr<Traced> result =
        Trace(view.world,
              {ground.layers, If(request.has_start(), Decode(request.start())),
               If(request.has_direction(), Decode(request.direction())),
               If(request.has_spacing_m(), request.spacing_m()),
               If(request.has_max_gap_m(), request.max_gap_m()),
               call.backend.sessions.context().limits.max_interfaces},
              on_progress);
    if (ReasonOf(result.status()) == reason::kNoRoad.name)
      return Within(
          asked.layers.empty() ? "the cast layers" : "layer " + absl::StrJoin(asked.layers, ", "),
          result.status());
    ASSIGN_OR_RETURN(traced, std::move(result));
    if (view.workspace.track.interfaces().size() > 0)
      traced.notes.emplace_back("it replaces the track that was there; undo brings that back");
    return absl::OkStatus();
  };
  const auto plan = [&](const Workspace& then, const Workspace& now) -> absl::StatusOr<EditBatch> {
    RETURN_IF_ERROR(CheckTraceStillFits(then, now));
    return EditBatch{ReplaceTrack{traced.track}};
  };
  return Serve(call, request, v1::Commit::KIND_TRACE, send, work, plan,
               [&](const Outcome& outcome, v1::TraceRoadResponse& made) {
                 DescribeTrace(traced, outcome.view.guide->road(), made);
               });
}

absl::Status Handle(const Call& call, const v1::OptimizeLineRequest& request,
                    Send<v1::OptimizeLineResponse> send) {
  OptimizeOptions options{.line = DecodeSmall(request.line()),
                          .margin_m = If(request.has_margin_m(), request.margin_m()),
                          .range = Decode(request.range()),
                          .overtaking = request.overtaking(),
                          .bake_speeds = request.bake_speeds()};
  ASSIGN_OR_RETURN(options.objective, ObjectiveOf(request));
  Optimized optimized;
  const auto work = [&](const View& view, const ProgressCallback& on_progress) -> absl::Status {
    ASSIGN_OR_RETURN(options.vehicle, FindVehicle(request.vehicle(), view.workspace.vehicles));
    ASSIGN_OR_RETURN(optimized, Optimize(view.guide->road(), options, on_progress));
    return absl::OkStatus();
  };
  const auto plan = [&](const Workspace& then, const Workspace& now) -> absl::StatusOr<EditBatch> {
    if (FindVehicle(request.vehicle(), now.vehicles).value_or(Vehicle()) != options.vehicle)
      return Error(reason::kConflict,
                   "the vehicle was changed while the line was optimised; run it again");
    RETURN_IF_ERROR(CheckStillFits(optimized, then.track, now.track));
    return optimized.edits;
  };
  return Serve(call, request, v1::Commit::KIND_OPTIMIZE, send, work, plan,
               [&](const Outcome& /*outcome*/, v1::OptimizeLineResponse& made) {
                 DescribeLines(optimized, made);
               });
}

}  // namespace trackd
