#include "client/trackctl/commands/trace_commands.h"

#include "absl/strings/str_join.h"
#include "client/trackctl/commands/run_job.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

std::vector<Parameter> SurfaceLayerParameters() {
  return {
      {"--layers", Takes::kText, "A,B",
       "Those of the road's surface; by default, the cast layers but for kerbs and run-off", true},
      {"--kerbs", Takes::kText, "LAYER[=GRIP]",
       "A layer that is a kerb where it borders a wall; its grip is 0.9 by default", true},
      {"--runoff", Takes::kText, "LAYER[=GRIP]",
       "One that is run-off beyond a wall or its kerb; its grip is 0.5 by default", true},
      {"--zone", Takes::kText, "LAYER=GRIP",
       "One that makes zones of that grip where it lies on the road, or in it", true}};
}

template <typename Request>
absl::Status ReadSurfaceLayers(const Invocation& call, Request& request) {
  for (const std::string& layer : call.List("--layers")) request.add_layers(layer);
  for (const auto& [flag, layers] : {std::pair("--kerbs", request.mutable_kerbs()),
                                     {"--runoff", request.mutable_runoff()},
                                     {"--zone", request.mutable_zones()}}) {
    for (const std::string& text : call.List(flag)) {
      const size_t equals = text.find('=');
      v1::TraceSurfacesRequest::Layer* layer = layers->Add();
      layer->set_name(text.substr(0, equals));
      if (equals == std::string::npos) continue;
      const std::optional<double> grip = ParseNumber(text.substr(equals + 1));
      if (!grip)
        return Invalid("{} has {}; a grip must be a number, such as 0.6", flag, Quote(text));
      layer->set_grip(*grip);
    }
  }
  return absl::OkStatus();
}

// Empty if there are none.
template <typename Response>
std::string SurfacesFound(const Response& traced) {
  std::vector<std::string> found;
  if (traced.kerb_length_m() > 0)
    found.push_back(fmt::format("{:.0f} m of kerb", traced.kerb_length_m()));
  if (traced.runoff_length_m() > 0)
    found.push_back(fmt::format("{:.0f} m of run-off", traced.runoff_length_m()));
  if (traced.zone_count() > 0) found.push_back(Count(traced.zone_count(), "surface zone"));
  if (traced.hole_count() > 0) found.push_back(Count(traced.hole_count(), "hole"));
  if (traced.jump_count() > 0) found.push_back(Count(traced.jump_count(), "jump"));
  return absl::StrJoin(found, ", ");
}

absl::Status Trace(const Invocation& call) {
  auto request = ForSession<v1::TraceRoadRequest>(call);
  RETURN_IF_ERROR(ReadSurfaceLayers(call, request));
  if (call.Has("--start")) ReadVec3(call.Text("--start"), request.mutable_start());
  if (call.Has("--direction")) ReadVec3(call.Text("--direction"), request.mutable_direction());
  if (call.Has("--spacing")) request.set_spacing_m(call.Number("--spacing"));
  if (call.Has("--max-gap")) request.set_max_gap_m(call.Number("--max-gap"));
  ASSIGN_OR_RETURN(const auto traced, RunJob<v1::TraceRoadResponse>(call, request, "tracing"));
  std::string text =
      fmt::format("revision {}: traced {} road, {:.1f} m long and {:.2f} m wide, as {}",
                  traced.revision(), traced.closed() ? "a closed" : "an open", traced.length_m(),
                  traced.median_width_m(), Count(traced.interface_count(), "interface"));
  if (const std::string found = SurfacesFound(traced); !found.empty())
    text += "\n  it has " + found;
  for (const v1::TraceRoadResponse::Remark& remark : traced.remarks())
    text += fmt::format("\n  near interface {}, {}", remark.interface_id(), remark.message());
  return Print(call, traced, text + Notes(traced.notes()));
}

absl::Status TraceSurfaces(const Invocation& call) {
  auto request = ForSession<v1::TraceSurfacesRequest>(call);
  RETURN_IF_ERROR(ReadSurfaceLayers(call, request));
  request.set_holes(call.Has("--holes") ||
                    !(call.Has("--kerbs") || call.Has("--runoff") || call.Has("--zone")));
  ASSIGN_OR_RETURN(const auto traced, RunJob<v1::TraceSurfacesResponse>(call, request, "tracing"));
  const std::string found = SurfacesFound(traced);
  return Print(call, traced,
               fmt::format("revision {}: found {}{}", traced.revision(),
                           found.empty() ? "nothing but road" : found, Notes(traced.notes())));
}

}  // namespace

Command TraceCommand() {
  return {
      "trace",
      "Find the road on a session's meshes, and lay a track along it in place of the one it has",
      Writing(
          SurfaceLayerParameters(),
          {{"--start", Takes::kTriple, "X,Y,Z",
            "A point on the road; by default, the middle of the longest straight"},
           {"--direction", Takes::kTriple, "X,Y,Z",
            "The way to drive there; by default, clockwise"},
           {"--spacing", Takes::kNumber, "M",
            "The longest step between interfaces; by default, the road's width"},
           {"--max-gap", Takes::kNumber, "M",
            "The longest break in the road to carry on over; by default, a tenth of its width"}}),
      Trace};
}

Command TraceSurfacesCommand() {
  return {
      "trace-surfaces",
      "Read kerbs, run-off, zones and holes off the meshes, along the track that a session has",
      Writing(
          SurfaceLayerParameters(),
          {{"--holes", Takes::kNothing, "",
            "Also mark holes and gaps in the road, as it does when nothing else is asked for"}}),
      TraceSurfaces};
}

}  // namespace trackd
