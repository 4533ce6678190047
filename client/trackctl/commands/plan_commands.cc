#include "client/trackctl/commands/run_job.h"
#include "client/trackctl/commands/trace_commands.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/vehicle/vehicle_model.h"

namespace trackd {
namespace {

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
  request.set_kerb_m(call.Number("--kerb"));
  for (const std::string& text : call.List("--around")) {
    const std::optional<std::uint64_t> id = ParseWhole(text);
    if (!id) return Invalid("--around has {}; it must list interfaces' ids", Quote(text));
    request.add_around_interface_ids(*id);
  }
  if (call.Has("--since")) ReadVersion(call.Text("--since"), request.mutable_since());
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
  std::string crawls;
  for (const v1::Lap& lap : all.laps()) {
    const auto [slowest, fastest] =
        std::minmax_element(lap.speed_mps().begin(), lap.speed_mps().end());
    rows.push_back({std::to_string(lap.path_id()),
                    lap.has_time_s() ? Rounded(lap.time_s()) : "stops",
                    Rounded(*lap.distance_m().rbegin()), Rounded(*slowest), Rounded(*fastest)});
    if (lap.has_time_s() && *slowest > 0 && *slowest < 2 * kCrawlMps && *fastest > 2 * kCrawlMps) {
      crawls += fmt::format(
          "\nnote: the vehicle crawls at interface {}, as the slope from there on is too steep for "
          "its engine or its grip",
          lap.interface_ids(static_cast<int>(slowest - lap.speed_mps().begin())));
    }
  }
  return Print(call, all, Table(rows) + crawls);
}

}  // namespace

std::vector<Command> PlanCommands() {
  return {
      TraceCommand(),
      TraceSurfacesCommand(),
      {"optimize", "Compute the best race line, and write it into the nodes",
       Writing(
           {VehicleParameter(),
            LineParameter(),
            {"--margin", Takes::kNumber, "M",
             "The least distance from the line to a wall; by default, half the vehicle's width"},
            {"--kerb", Takes::kNumber, "M",
             "How much of a kerb's width counts as road; none by default"},
            {"--around", Takes::kText, "ID,ID", "Redo only the stretches near these interfaces",
             true},
            {"--since", Takes::kText, "VERSION",
             "Redo only the stretches that have changed since this revision or checkpoint"},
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
