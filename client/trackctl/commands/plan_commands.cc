#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/status_line.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

// Shows the job's progress, and returns its last response.
template <typename Response, typename Request>
absl::StatusOr<Response> RunJob(const Invocation& call, Request request, const std::string& step) {
  StatusLine status(call);
  return SendJob<Response>(call, std::move(request), [&](const Response& response) {
    if (response.progress().stage() == v1::JobProgress::STAGE_WORKING)
      status.Show(step, response.progress().done());
  });
}

absl::Status Trace(const Invocation& call) {
  auto request = ForSession<v1::TraceRoadRequest>(call);
  for (const std::string& layer : call.List("--layers")) request.add_layers(layer);
  if (call.Has("--start")) ReadVec3(call.Text("--start"), request.mutable_start());
  if (call.Has("--direction")) ReadVec3(call.Text("--direction"), request.mutable_direction());
  if (call.Has("--spacing")) request.set_spacing_m(call.Number("--spacing"));
  if (call.Has("--max-gap")) request.set_max_gap_m(call.Number("--max-gap"));
  ASSIGN_OR_RETURN(const auto traced, RunJob<v1::TraceRoadResponse>(call, request, "tracing"));
  std::string text =
      fmt::format("revision {}: traced {} road, {:.1f} m long and {:.2f} m wide, as {}",
                  traced.revision(), traced.closed() ? "a closed" : "an open", traced.length_m(),
                  traced.median_width_m(), Count(traced.interface_count(), "interface"));
  for (const v1::TraceRoadResponse::Remark& remark : traced.remarks())
    text += fmt::format("\n  near interface {}, {}", remark.interface_id(), remark.message());
  return Print(call, traced, text + Notes(traced.notes()));
}

absl::StatusOr<v1::OptimizeLineRequest::Objective> ReadObjective(const Invocation& call) {
  const std::string name = call.Text("--objective");
  if (name == "time" || !call.Has("--objective")) return v1::OptimizeLineRequest::OBJECTIVE_TIME;
  if (name == "curvature") return v1::OptimizeLineRequest::OBJECTIVE_CURVATURE;
  if (name == "length") return v1::OptimizeLineRequest::OBJECTIVE_LENGTH;
  return Invalid("--objective is {}; it must be time, curvature or length", Quote(name));
}

absl::Status Optimize(const Invocation& call) {
  auto request = ForSession<v1::OptimizeLineRequest>(call);
  request.set_vehicle(call.Text("--vehicle"));
  request.set_line(call.Whole32("--line"));
  if (call.Has("--margin")) request.set_margin_m(call.Number("--margin"));
  ASSIGN_OR_RETURN(const auto objective, ReadObjective(call));
  request.set_objective(objective);
  ReadRange(call, request.mutable_range());
  request.set_overtaking(call.Has("--overtaking"));
  request.set_bake_speeds(call.Has("--bake"));
  ASSIGN_OR_RETURN(const auto optimized,
                   RunJob<v1::OptimizeLineResponse>(call, request, "optimising"));
  std::vector<std::vector<std::string>> rows = {
      {"PATH", "LINE", "BEFORE_S", "AFTER_S", "LENGTH_M", "CLEARANCE_M", ""}};
  for (const v1::OptimizeLineResponse::Result& result : optimized.results()) {
    rows.push_back({std::to_string(result.path_id()), std::to_string(result.line()),
                    Rounded(result.lap_time_before_s()), Rounded(result.lap_time_s()),
                    Rounded(result.length_m()), Rounded(result.clearance_m()),
                    result.kept() ? "kept as it was" : ""});
  }
  return Print(call, optimized,
               fmt::format("revision {}: the lap took {:.2f} s, and now takes {:.2f} s{}\n{}",
                           optimized.revision(), optimized.lap_time_before_s(),
                           optimized.lap_time_s(), Notes(optimized.notes()), Table(rows)));
}

absl::Status Laps(const Invocation& call) {
  auto request = ForSession<v1::GetLapsRequest>(call);
  request.set_vehicle(call.Text("--vehicle"));
  request.set_line(call.Whole32("--line"));
  v1::GetLapsResponse all;
  RETURN_IF_ERROR(call.client.Call(request, [&](const v1::GetLapsResponse& part) {
    all.set_revision(part.revision());
    all.set_epoch(part.epoch());
    for (const v1::Lap& lap : part.laps()) {
      const bool goes_on = !all.laps().empty() && all.laps().rbegin()->path_id() == lap.path_id();
      (goes_on ? *all.mutable_laps()->rbegin() : *all.add_laps()).MergeFrom(lap);
    }
  }));
  std::vector<std::vector<std::string>> rows = {
      {"PATH", "TIME_S", "LENGTH_M", "SLOWEST_MPS", "FASTEST_MPS"}};
  for (const v1::Lap& lap : all.laps()) {
    const auto [slowest, fastest] =
        std::minmax_element(lap.speed_mps().begin(), lap.speed_mps().end());
    rows.push_back({std::to_string(lap.path_id()),
                    lap.has_time_s() ? Rounded(lap.time_s()) : "stops",
                    Rounded(*lap.distance_m().rbegin()), Rounded(*slowest), Rounded(*fastest)});
  }
  return Print(call, all, Table(rows));
}

}  // namespace

std::vector<Command> PlanCommands() {
  return {
      {"trace",
       "Find the road on a session's meshes, and lay a track along it in place of the one it has",
       Writing(
           {{"--layers", Takes::kText, "A,B",
             "Those of the road's surface; by default, the session's cast layers", true},
            {"--start", Takes::kTriple, "X,Y,Z",
             "A point on the road; by default, the middle of the longest straight"},
            {"--direction", Takes::kTriple, "X,Y,Z",
             "The way to drive there; by default, clockwise"},
            {"--spacing", Takes::kNumber, "M",
             "The longest step between interfaces; by default, the road's width"},
            {"--max-gap", Takes::kNumber, "M",
             "The longest break in the road to carry on over; by default, a tenth of its width"}}),
       Trace},
      {"optimize", "Compute the best race line, and write it into the nodes",
       Writing(
           {VehicleParameter(),
            LineParameter(),
            {"--margin", Takes::kNumber, "M",
             "The least distance from the line to a wall; by default, half the vehicle's width"},
            {"--objective", Takes::kText, "time|curvature|length",
             "What to have least of; lap time by default"},
            {"--overtaking", Takes::kNothing, "",
             "Also write the next two lines, to the left and the right of this one"},
            {"--bake", Takes::kNothing, "", "Write the speed profile into the nodes' max speeds"}},
           RangeParameters()),
       Optimize},
      {"laps", "Time a flying lap of each path; with --json, give its line and speeds too",
       InSession({VehicleParameter(), LineParameter()}), Laps}};
}

}  // namespace trackd
