#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/trace/tracer.h"
#include "proto/codec/model_codec.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handlers/plan_job.h"

namespace trackd {
namespace {

template <typename Request>
absl::StatusOr<SurfaceLayers> SurfaceLayersOf(const Request& request, const Settings& settings) {
  const auto decode = [](const auto& messages) {
    std::vector<SurfaceLayerRequest::Layer> layers;
    layers.reserve(messages.size());
    for (const v1::TraceSurfacesRequest::Layer& layer : messages)
      layers.push_back({layer.name(), If(layer.has_grip(), layer.grip())});
    return layers;
  };
  return SurfaceLayerRequest{{request.layers().begin(), request.layers().end()},
                             decode(request.zones()),
                             decode(request.kerbs()),
                             decode(request.runoff())}
      .Resolve(settings.layer_names, settings.cast_layers);
}

template <typename Response>
void DescribeSurfaces(const SurfaceSummary& summary, const std::vector<std::string>& notes,
                      Response& response) {
  response.set_zone_count(summary.zone_count);
  response.set_hole_count(summary.holes.size());
  response.set_jump_count(summary.jump_count);
  response.set_kerb_length_m(summary.kerb_length_m);
  response.set_runoff_length_m(summary.runoff_length_m);
  for (const std::string& note : notes) response.add_notes(note);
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
        Number(road.sections()[road.NearestInterface(warning.position)].iface->id));
    added->set_message(warning.message);
  }
  DescribeSurfaces(traced.surfaces, traced.notes, response);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::TraceRoadRequest& request,
                    Send<v1::TraceRoadResponse> send) {
  Traced traced;
  const auto work = [&](const View& view, const ProgressCallback& on_progress) -> absl::Status {
    ASSIGN_OR_RETURN(const SurfaceLayers layers, SurfaceLayersOf(request, view.workspace.settings));
    absl::StatusOr<Traced> result =
        Trace(view.world,
              {layers.road, If(request.has_start(), Decode(request.start())),
               If(request.has_direction(), Decode(request.direction())),
               If(request.has_spacing_m(), request.spacing_m()),
               If(request.has_max_gap_m(), request.max_gap_m()),
               call.backend.sessions.context().limits.max_interfaces, layers},
              on_progress);
    if (ReasonOf(result.status()) == reason::kNoRoad.name)
      return Within(request.layers().empty() ? "the cast layers"
                                             : "layer " + absl::StrJoin(request.layers(), ", "),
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

absl::Status Handle(const Call& call, const v1::TraceSurfacesRequest& request,
                    Send<v1::TraceSurfacesResponse> send) {
  TracedSurfaces traced;
  const auto work = [&](const View& view, const ProgressCallback& on_progress) -> absl::Status {
    SurfaceOptions options{.holes = request.holes(),
                           .max_interfaces = call.backend.sessions.context().limits.max_interfaces};
    ASSIGN_OR_RETURN(options.layers, SurfaceLayersOf(request, view.workspace.settings));
    ASSIGN_OR_RETURN(traced, TraceSurfaces(view.world, view.guide->road(), options, on_progress));
    return absl::OkStatus();
  };
  const auto plan = [&](const Workspace& then, const Workspace& now) -> absl::StatusOr<EditBatch> {
    RETURN_IF_ERROR(CheckTraceStillFits(then, now));
    // What was there keeps its ids, and what is new gets ids that nothing has had.
    return EditBatch{ReplaceTrack{traced.track, then.track.next_ids()}};
  };
  return Serve(call, request, v1::Commit::KIND_TRACE, send, work, plan,
               [&](const Outcome& /*outcome*/, v1::TraceSurfacesResponse& made) {
                 DescribeSurfaces(traced.summary, traced.notes, made);
               });
}

}  // namespace trackd
