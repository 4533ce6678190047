// Commands that ask about a point.
#include "client/trackctl/local_files.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/errors/errors.h"
#include "core/formats/number_table.h"
#include "core/text/text.h"
#include "proto/model_codec.h"

namespace trackd {
namespace {

absl::Status ReadPoints(const std::string& path, v1::SnapRequest& request) {
  constexpr size_t kMaxRows = 10'000'000;
  ASSIGN_OR_RETURN(const std::string bytes, ReadLocalFile(path));
  const std::string text = DecodeTextFile(bytes);
  ASSIGN_OR_RETURN(const NumberTable table, NumberTable::Parse(text, kMaxRows));
  std::map<std::string, size_t> columns = {{"x", 0}, {"y", 1}, {"z", 2}};
  size_t width = 3;
  for (const std::vector<std::string>& headings : table.headings()) {
    std::map<std::string, size_t> named;
    for (size_t i = 0; i < headings.size(); ++i) {
      if (const std::string name = MeaningOfHeading(headings[i]); columns.contains(name))
        named[name] = i;
    }
    if (named.empty()) continue;
    if (named.size() < 3)
      return Invalid("the header {} must name x, y and z", Quote(Join(headings, ",")));
    columns = named;
    width = headings.size();
    break;
  }
  for (size_t row = 0; row < table.rows(); ++row) {
    if (table.Columns(row) > width) {
      return Invalid("line {}: it has {} columns; a point is x, y, z", table.LineNumber(row),
                     table.Columns(row));
    }
    ASSIGN_OR_RETURN(const double x, table.Number(row, columns["x"], "x"));
    ASSIGN_OR_RETURN(const double y, table.Number(row, columns["y"], "y"));
    ASSIGN_OR_RETURN(const double z, table.Number(row, columns["z"], "z"));
    Encode(Vec3{x, y, z}, request.add_points());
  }
  return absl::OkStatus();
}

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
  for (const std::string& point : call.All("--at")) ReadVec3(point, request.add_points());
  if (call.Has("--points"))
    RETURN_IF_ERROR(Within("--points", ReadPoints(call.Text("--points"), request)));
  if (request.points().empty())
    return Invalid("give a point with --at=X,Y,Z, or several with --points FILE");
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

absl::Status Speed(const Invocation& call) {
  if (!call.Has("--at")) return Invalid("give the car's position with --at=X,Y,Z");
  if (call.Has("--hint-path") && !call.Has("--hint-station"))
    return Invalid("--hint-path needs --hint-station");
  auto request = ForSession<v1::GetSpeedRequest>(call);
  ReadVec3(call.Text("--at"), request.mutable_position());
  request.set_vehicle(call.Text("--vehicle"));
  request.set_line(call.Whole("--line"));
  request.set_look_ahead_m(call.Number("--look-ahead"));
  request.mutable_route()->set_reversed(call.Has("--reversed"));
  for (const std::string& branch : call.List("--route")) {
    const std::optional<std::uint64_t> id = ParseWhole(branch);
    if (!id) return Invalid("--route has {}; it must be a list of path ids", Quote(branch));
    request.mutable_route()->add_branch_ids(*id);
  }
  if (call.Has("--hint-station")) {
    request.mutable_hint_station()->set_station_m(call.Number("--hint-station"));
    request.mutable_hint_station()->set_path_id(call.Whole("--hint-path"));
  }
  if (call.Has("--hint")) request.set_hint(call.Whole("--hint"));
  ASSIGN_OR_RETURN(const v1::GetSpeedResponse r, call.client.Call(request));
  return Print(
      call, r,
      Table(
          {{"target speed", Rounded(r.target_speed_mps()) + " m/s"},
           {"place",
            fmt::format("path {}, station {} m, {} m {} of the middle, {} the track", r.path_id(),
                        Rounded(r.station_m()), Rounded(std::abs(r.lateral_m())),
                        r.lateral_m() < 0 ? "left" : "right", r.on_track() ? "on" : "off")},
           {"nearest interface",
            fmt::format("{}, {} m away, {} its radius", r.nearest_interface_id(),
                        Rounded(r.distance_m()), r.inside_radius() ? "inside" : "outside")},
           {"its node's max speed",
            r.has_node_max_speed_mps() ? Rounded(r.node_max_speed_mps()) + " m/s" : "none"},
           {"road direction", Describe(r.direction())},
           {"aim point", Describe(r.aim_point()) + (r.aim_at_end() ? ", where the road ends" : "")},
           {"hint", std::to_string(r.hint())}}));
}

}  // namespace

std::vector<Command> QueryCommands() {
  return {
      {"snap", "Find the surface above or below points",
       InSession(
           {{"--at", Takes::kTriple, "X,Y,Z", "A point", true},
            {"--points", Takes::kText, "FILE", "A CSV file of points, or - for standard input"}},
           SnapParameters()),
       Snap},
      {"speed", "Say where a car is, where to steer and how fast it may go",
       InSession({{"--at", Takes::kTriple, "X,Y,Z", "The car's position (required)"},
                  {"--vehicle", Takes::kText, "V", "gt (the default), kart or f1tenth"},
                  {"--line", Takes::kLine, "K", "The race line; 0 by default"},
                  {"--look-ahead", Takes::kNumber, "M", "How far ahead the aim point is"},
                  {"--route", Takes::kText, "ID,ID", "The branches to take", true},
                  {"--reversed", Takes::kNothing, "", "Drive against the order of the interfaces"},
                  {"--hint-station", Takes::kNumber, "S",
                   "Roughly where the car is, to keep it on its own road"},
                  {"--hint-path", Takes::kWhole, "ID",
                   "The path of --hint-station; the main one by default"},
                  {"--hint", Takes::kWhole, "HINT",
                   "The hint of an earlier answer, in place of --hint-station"}}),
       Speed}};
}

}  // namespace trackd
