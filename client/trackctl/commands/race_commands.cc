// Commands for running a race.
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "client/trackctl/columns_file.h"
#include "client/trackctl/frame_option.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "core/race/timing/replay.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

using Rows = std::vector<std::vector<std::string>>;

std::string DescribeSpot(const v1::Spot& spot, const QueryFrame& frame) {
  v1::Vec3 look;
  Encode(FacingOf(frame, spot.pose()), &look);
  return fmt::format("{} facing {}, at station {} m of path {}{}", Describe(spot.pose().position()),
                     Describe(look), Rounded(spot.station_m()), spot.path_id(),
                     spot.on_mesh() ? ", on the mesh" : "");
}

absl::Status Grid(const Invocation& call) {
  auto request = ForSession<v1::GetGridRequest>(call);
  ASSIGN_OR_RETURN(const QueryFrame frame, ReadFrame(call, request));
  request.set_count(call.Has("--cars") ? call.Whole32("--cars") : 8);
  request.set_vehicle(call.Text("--vehicle"));
  request.set_reversed(call.Has("--reversed"));
  request.set_columns(call.Whole32("--columns"));
  if (call.Has("--gap")) request.set_gap_m(call.Number("--gap"));
  ReadGround(call, request.mutable_ground());
  ASSIGN_OR_RETURN(const v1::GetGridResponse response, call.client.Call(request));
  Rows rows;
  for (const v1::Spot& spot : response.spots())
    rows.push_back({std::to_string(rows.size() + 1), DescribeSpot(spot, frame)});
  return Print(call, response, Table(rows));
}

absl::Status Respawn(const Invocation& call) {
  if (!call.Has("--at")) return Invalid("give the car's position with --at=X,Y,Z");
  auto request = ForSession<v1::GetRespawnRequest>(call);
  ReadVec3(call.Text("--at"), request.mutable_position());
  ASSIGN_OR_RETURN(const QueryFrame frame, ReadFrame(call, request));
  request.set_hint(call.Whole("--hint"));
  request.set_run_up_m(call.Number("--run-up"));
  ASSIGN_OR_RETURN(*request.mutable_driver(), ReadDriver(call));
  ReadGround(call, request.mutable_ground());
  ASSIGN_OR_RETURN(const v1::GetRespawnResponse response, call.client.Call(request));
  return Print(call, response, DescribeSpot(response.spot(), frame));
}

absl::Status ShowSpot(const Invocation& call) {
  if (!call.Has("--station")) return Invalid("say where, with --station S");
  auto request = ForSession<v1::GetPosesRequest>(call);
  v1::GetPosesRequest::At& at = *request.add_places();
  at.mutable_station()->set_path_id(call.Whole("--path"));
  at.mutable_station()->set_station_m(call.Number("--station"));
  at.set_lateral_m(call.Number("--lateral"));
  request.set_reversed(call.Has("--reversed"));
  ReadGround(call, request.mutable_ground());
  ASSIGN_OR_RETURN(const QueryFrame frame, ReadFrame(call, request));
  ASSIGN_OR_RETURN(const v1::GetPosesResponse response, call.client.Call(request));
  return Print(call, response, DescribeSpot(response.spots(0), frame));
}

absl::Status ChooseRoute(const Invocation& call) {
  auto request = ForSession<v1::ChooseRouteRequest>(call);
  request.set_seed(call.Whole("--seed"));
  request.set_reversed(call.Has("--reversed"));
  if (call.Has("--branch-chance")) request.set_branch_chance(call.Number("--branch-chance"));
  ASSIGN_OR_RETURN(const v1::ChooseRouteResponse response, call.client.Call(request));
  const auto& ids = response.route().branch_ids();
  return Print(call, response, ids.empty() ? "no branches" : "branches " + absl::StrJoin(ids, ","));
}

absl::Status Standings(const Invocation& call) {
  const absl::StatusOr<RecordedRace> race = ReadRecordedRace(call.Text("FILE"));
  RETURN_IF_ERROR(Within(call.Text("FILE"), race.status()));
  auto request = ForSession<v1::DriveRequest>(call);
  v1::CarBatch& batch = *request.mutable_cars();
  batch.add_outputs(v1::OUTPUT_PROGRESS);
  ASSIGN_OR_RETURN(*batch.add_drivers(), ReadDriver(call));
  const std::unique_ptr<DriveStream> stream = call.client.OpenDrive();
  v1::DriveResponse response;
  const auto tick = [&](double time_s, std::span<const std::uint64_t> ids,
                        std::span<const double> positions) {
    batch.set_time_s(time_s);
    batch.mutable_ids()->Assign(ids.begin(), ids.end());
    batch.mutable_positions()->Assign(positions.begin(), positions.end());
    RETURN_IF_ERROR(stream->Ask(request, response));
    if (response.cars().errors().empty()) return absl::OkStatus();
    const v1::CarError& error = response.cars().errors(0);
    return Invalid("car {} at {} s: {}", race->names.at(ids[error.index()]), time_s,
                   error.message());
  };
  RETURN_IF_ERROR(ReplayRace(race->positions, tick));

  const v1::CarAnswers& a = response.cars();
  const auto seconds = [](double time_s) { return std::isnan(time_s) ? "-" : Rounded(time_s); };
  Rows rows(batch.ids_size() + 1, {"PLACE", "CAR", "PROGRESS", "LAPS", "BEST LAP", "LAST LAP"});
  std::vector<std::string> names;
  for (int i = 0; i < batch.ids_size(); ++i) {
    names.push_back(race->names.at(batch.ids(i)));
    rows[a.places(i)] = {std::to_string(a.places(i)),      names.back(),
                         Rounded(a.progress_m(i)),         std::to_string(a.laps(i)),
                         seconds(a.best_lap_s(i)),         seconds(a.last_lap_s(i)),
                         a.wrong_way(i) ? "wrong way" : ""};
  }
  return PrintLine(
      call.json ? ToJson({&response}, {{"ids", std::vector(batch.ids().begin(), batch.ids().end())},
                                       {"names", names}})
                : Table(rows));
}

std::string NotesOnEntry(const v1::GetStandingsResponse::Entry& entry) {
  std::vector<std::string> notes;
  if (entry.flag() == v1::RACE_FLAG_YELLOW) notes.emplace_back("yellow flag");
  if (entry.flag() == v1::RACE_FLAG_BLUE) notes.emplace_back("blue flag");
  if (entry.pit_state() == v1::PIT_STATE_CALLED) notes.emplace_back("called in");
  if (entry.pit_state() == v1::PIT_STATE_STOPPED) notes.emplace_back("in its box");
  if (entry.pit_state() == v1::PIT_STATE_LEAVING) notes.emplace_back("leaving the pits");
  if (entry.invalid_laps() > 0) notes.push_back(Count(entry.invalid_laps(), "cut lap"));
  return absl::StrJoin(notes, ", ");
}

std::string TimingTable(const v1::GetStandingsResponse& standings) {
  if (standings.entries().empty())
    return "no car is in the race; a Drive stream enters its cars by asking for OUTPUT_RACE";
  const auto seconds = [](bool has, double time_s) {
    return has && !std::isnan(time_s) ? fmt::format("{:.3f}", time_s) : "-";
  };
  Rows rows = {{"PLACE", "CAR", "STREAM", "LAPS", "GAP", "INTERVAL", "LAST LAP", "BEST LAP",
                "SECTORS", "STOPS"}};
  for (const v1::GetStandingsResponse::Entry& entry : standings.entries()) {
    std::vector<std::string> sectors;
    sectors.reserve(entry.last_sectors_s_size());
    for (const double time_s : entry.last_sectors_s()) sectors.push_back(seconds(true, time_s));
    rows.push_back(
        {std::to_string(entry.place()), std::to_string(entry.car_id()),
         std::to_string(entry.stream()), std::to_string(entry.laps()),
         seconds(entry.place() > 1, entry.gap_s()), seconds(entry.place() > 1, entry.interval_s()),
         seconds(entry.has_last_lap_s(), entry.last_lap_s()),
         seconds(entry.has_best_lap_s(), entry.best_lap_s()), absl::StrJoin(sectors, " "),
         std::to_string(entry.pit_stops()), NotesOnEntry(entry)});
  }
  return Table(rows);
}

absl::Status Timing(const Invocation& call) {
  const double every_s = call.Number("--every");
  if (call.Has("--every")) RETURN_IF_ERROR(CheckRange("--every", every_s, 0.1, 3600));
  for (;;) {
    auto request = ForSession<v1::GetStandingsRequest>(call);
    request.set_page_size(1000);
    v1::GetStandingsResponse all;
    do {
      ASSIGN_OR_RETURN(const v1::GetStandingsResponse page, call.client.Call(request));
      all.mutable_entries()->MergeFrom(page.entries());
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    RETURN_IF_ERROR(Print(call, all, TimingTable(all) + (call.Has("--every") ? "\n" : "")));
    if (!call.Has("--every")) return absl::OkStatus();
    absl::SleepFor(absl::Seconds(every_s));
  }
}

}  // namespace

std::vector<Command> RaceCommands() {
  return {{"grid", "Lay a starting grid",
           InSession({{"--cars", Takes::kWhole, "N", "How many; 8 by default"},
                      {"--columns", Takes::kWhole, "N", "How many files of cars; 2 by default"},
                      {"--gap", Takes::kNumber, "M",
                       "Between two cars of a file; their length by default"},
                      VehicleParameter(),
                      ReversedParameter(),
                      FrameParameter()},
                     GroundParameters()),
           Grid},
          {"respawn", "Find where to put back a car that is lost",
           InSession({{"--at", Takes::kTriple, "X,Y,Z", "The car's position (required)"},
                      FrameParameter(),
                      {"--hint", Takes::kWhole, "HINT", "Of its last answer on the road"},
                      {"--run-up", Takes::kNumber, "M", "How much ground it needs ahead of it"},
                      VehicleParameter()},
                     Concat({RouteParameters(), GroundParameters()})),
           Respawn},
          {"spot", "Give the pose at a station and offset",
           InSession({{"--station", Takes::kNumber, "S", "How far along the path (required)"},
                      {"--lateral", Takes::kNumber, "M",
                       "How far from the centreline, as `speed` gives it; 0 by default"},
                      {"--path", Takes::kWhole, "ID", "The path, if not the main one"},
                      ReversedParameter(),
                      FrameParameter()},
                     GroundParameters()),
           ShowSpot},
          {"timing", "Show the places, gaps and times of the race that is under way",
           InSession(
               {{"--every", Takes::kNumber, "S", "Show them again this often, until interrupted"}}),
           Timing},
          {"route", "Pick an arm at each fork, but none that is to be avoided",
           InSession({{"--seed", Takes::kWhole, "N", "Of the choice; 0 by default"},
                      {"--branch-chance", Takes::kNumber, "P",
                       "Of taking a branch; by default all arms are equally likely"},
                      ReversedParameter()}),
           ChooseRoute},
          {"standings", "Time a recorded race",
           InSession({{"FILE", Takes::kText, "FILE",
                       "A CSV file with time_s, car (a number or a name), x, y and z, such as "
                       "trackbot's telemetry"},
                      VehicleParameter()},
                     RouteParameters()),
           Standings}};
}

}  // namespace trackd
