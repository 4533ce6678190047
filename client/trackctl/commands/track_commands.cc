// Commands on the track as a whole, and on its paths.
#include <google/protobuf/util/json_util.h>

#include "client/cpp/transfers.h"
#include "client/trackctl/grounding.h"
#include "client/trackctl/local_files.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/surface_text.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

bool HasEdges(const v1::Interface& iface) {
  return iface.has_left_edge() || iface.has_right_edge();
}

std::string DescribePath(const v1::Path& path) {
  std::string text = fmt::format("path {} {}: {}, {:.1f} m, {}", path.id(), Quote(path.name()),
                                 path.closed() ? "closed" : "open", path.length_m(),
                                 Count(path.interfaces().size(), "interface"));
  if (const auto count =
          std::count_if(path.interfaces().begin(), path.interfaces().end(), HasEdges))
    text += fmt::format(", {} with kerbs or run-off", count);
  if (path.from_interface_id() != 0) text += fmt::format(", from {}", path.from_interface_id());
  if (path.rejoin_interface_id() != 0)
    text += fmt::format(", rejoins at {}", path.rejoin_interface_id());
  if (path.from_switched() || path.rejoin_switched()) text += ", switched to";
  if (path.has_speed_limit_mps())
    text += fmt::format(", limit {} m/s", Rounded(path.speed_limit_mps()));
  return text + (path.ai_avoid() ? ", ai-avoid" : "") + (path.two_way() ? ", two-way" : "");
}

std::string ListInterfaces(const v1::Path& path) {
  std::vector<std::vector<std::string>> rows = {
      {"  ID", "STATION", "POSITION", "WIDTH", "NODES (LINE:T@SPEED)"}};
  const bool has_edges = std::any_of(path.interfaces().begin(), path.interfaces().end(), HasEdges);
  if (has_edges) rows[0].insert(rows[0].end() - 1, {"KERBS", "RUN-OFF"});
  for (const v1::Interface& iface : path.interfaces()) {
    std::string nodes;
    for (const v1::Node& node : iface.nodes()) {
      nodes += fmt::format("{}:{}{} ", node.line(), Rounded(node.t()),
                           node.has_max_speed_mps() ? "@" + Rounded(node.max_speed_mps()) : "");
    }
    rows.push_back({fmt::format("  {}", iface.id()), Rounded(iface.station_m()),
                    Describe(iface.position()), Rounded(iface.width_m()), nodes});
    if (!has_edges) continue;
    const v1::Edge& left = iface.left_edge();
    const v1::Edge& right = iface.right_edge();
    rows.back().insert(rows.back().end() - 1,
                       {Rounded(left.kerb_m()) + ", " + Rounded(right.kerb_m()),
                        Rounded(left.runoff_m()) + ", " + Rounded(right.runoff_m())});
  }
  return Table(rows);
}

absl::Status Show(const Invocation& call) {
  v1::Version at;
  ReadVersion(call.Text("--revision"), &at);
  ASSIGN_OR_RETURN(const v1::GetTrackResponse track, FetchTrack(call.client, call.Session(), at));
  std::string text = fmt::format("revision {}{}", track.revision(),
                                 track.paths().empty() ? ": the track is empty" : "");
  for (const v1::Path& path : track.paths()) {
    text += "\n" + DescribePath(path);
    if (call.Has("--interfaces")) text += "\n" + ListInterfaces(path);
  }
  constexpr int kMostZones = 20;
  for (int i = 0; i < std::min(track.zones_size(), kMostZones); ++i)
    text += fmt::format("\nzone {}: {}", track.zones(i).id(), DescribeZone(track.zones(i)));
  if (track.zones_size() > kMostZones)
    text += fmt::format("\nand {} more, which `zone list` shows", track.zones_size() - kMostZones);
  if (track.has_weather_grip() && track.weather_grip() != 1)
    text += "\nweather: grip " + Rounded(track.weather_grip());
  return Print(call, track, text);
}

absl::Status Batch(const Invocation& call) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadLocalFile(call.Text("FILE")));
  v1::EditTrackRequest request;
  if (const auto parsed =
          google::protobuf::util::JsonStringToMessage(DecodeTextFile(bytes), &request);
      !parsed.ok()) {
    return Invalid("{} is not a batch of the form {{\"edits\": [...]}}: {}", call.Text("FILE"),
                   std::string(parsed.message()));
  }
  request.set_session(call.Session());
  ASSIGN_OR_RETURN(const v1::EditTrackResponse response, SendWrite(call, request));
  return Print(call, response,
               fmt::format("revision {}: applied {}", response.revision(),
                           Count(response.results().size(), "edit")));
}

absl::Status SetPose(const Invocation& call) {
  v1::Edit edit;
  RETURN_IF_ERROR(ReadPose(call, edit.mutable_set_track_pose()->mutable_pose()));
  if (!call.Has("--at") && !call.Has("--rotation") && !call.Has("--look"))
    return Invalid("give --at, --rotation or --look; --at=0,0,0 alone resets the pose");
  return SendEdit(call, edit, [](const v1::EditResult& /*result*/) { return "moved the track"; });
}

void ReadPathFields(const Invocation& call, v1::PathFields* fields,
                    google::protobuf::FieldMask* listed) {
  MaskWriter mask(call, listed);
  mask.Writes("--name", "name");
  if (call.Has("--name")) fields->set_name(call.Text("--name"));  // A path may be called "none".
  if (mask.Writes("--closed", "closed")) fields->set_closed(call.Bool("--closed"));
  if (mask.Writes("--speed-limit", "speed_limit_mps"))
    fields->set_speed_limit_mps(call.Number("--speed-limit"));
  if (mask.Writes("--ai-avoid", "ai_avoid")) fields->set_ai_avoid(call.Bool("--ai-avoid"));
  if (mask.Writes("--two-way", "two_way")) fields->set_two_way(call.Bool("--two-way"));
  if (mask.Writes("--from", "from_interface"))
    fields->mutable_from_interface()->set_id(call.Whole("--from"));
  if (mask.Writes("--rejoin", "rejoin_interface"))
    fields->mutable_rejoin_interface()->set_id(call.Whole("--rejoin"));
}

absl::Status SendPathEdit(const Invocation& call, const v1::Edit& edit, const char* verb) {
  return SendEdit(call, edit, [&](const v1::EditResult& result) {
    return fmt::format("{} path {}", verb, result.path_id());
  });
}

absl::Status PathCreate(const Invocation& call) {
  v1::Edit edit;
  google::protobuf::FieldMask unused;
  ReadPathFields(call, edit.mutable_create_path()->mutable_fields(), &unused);
  return SendPathEdit(call, edit, "created");
}

absl::Status PathBranch(const Invocation& call) {
  if (!call.Has("--from")) return Invalid("give --from, the interface that the branch leaves from");
  v1::Edit edit;
  v1::CreateBranch* branch = edit.mutable_create_branch();
  google::protobuf::FieldMask unused;
  ReadPathFields(call, branch->mutable_fields(), &unused);
  branch->set_left(call.Has("--left"));
  RETURN_IF_ERROR(ReadGrounding(call, branch->mutable_snap()));
  return SendEdit(call, edit, [](const v1::EditResult& result) {
    return fmt::format(
        "created path {} with {}{}", result.path_id(), Count(result.interface_count(), "interface"),
        result.missed_count() > 0 ? fmt::format("; no ground for {}", result.missed_count()) : "");
  });
}

absl::Status PathRejoin(const Invocation& call) {
  v1::Edit edit;
  edit.mutable_rejoin_path()->mutable_path()->set_id(call.Whole("ID"));
  return SendEdit(call, edit, [](const v1::EditResult& result) {
    return fmt::format("path {} rejoins at interface {}", result.path_id(), result.interface_id());
  });
}

absl::Status PathSet(const Invocation& call) {
  v1::Edit edit;
  v1::UpdatePath* update = edit.mutable_update_path();
  update->mutable_path()->set_id(call.Whole("ID"));
  ReadPathFields(call, update->mutable_fields(), update->mutable_mask());
  RETURN_IF_ERROR(CheckAnyChange(update->mask()));
  return SendPathEdit(call, edit, "changed");
}

absl::Status PathDelete(const Invocation& call) {
  v1::Edit edit;
  edit.mutable_delete_path()->mutable_path()->set_id(call.Whole("ID"));
  return SendPathEdit(call, edit, "deleted");
}

}  // namespace

std::vector<Command> TrackCommands() {
  const Parameter id{"ID", Takes::kWhole, "", "The path's id"};
  const std::vector<Parameter> fields = {
      {"--name", Takes::kText, "NAME", "What to call it"},
      {"--closed", Takes::kBool, "true|false", "Whether its last interface leads to its first"},
      {"--speed-limit", Takes::kNumber, "V|none", "Its speed limit, in m/s", false, true},
      {"--from", Takes::kWhole, "ID|none", "The interface of another path that it leaves from",
       false, true},
      {"--rejoin", Takes::kWhole, "ID|none", "The interface of another path that it leads into",
       false, true},
      {"--ai-avoid", Takes::kBool, "true|false",
       "Whether drivers that choose a route should keep off it"},
      {"--two-way", Takes::kBool, "true|false", "Whether it is driven in both directions"}};
  return {
      {"show", "Show a session's track",
       InSession(
           {{"--interfaces", Takes::kNothing, "", "List every interface, as --json always does"},
            VersionParameter()}),
       Show},
      {"edit", "Apply a batch of edits as one revision",
       Writing({{"FILE", Takes::kText, "FILE",
                 "An EditTrackRequest as JSON, or - for standard input"}}),
       Batch},
      {"pose", "Place the whole track in the world; what is not given is reset",
       Writing({{"--at", Takes::kTriple, "X,Y,Z", "Where the track's origin goes"}},
               RotationParameters()),
       SetPose},
      {"path create", "Add a path without interfaces", Writing(fields), PathCreate},
      {"path branch", "Lay a bypass from --from to --rejoin, or without --rejoin start a branch",
       Writing(fields,
               Concat({{{"--left", Takes::kNothing, "", "On the left; by default, on the right"}},
                       GroundingParameters()})),
       PathBranch},
      {"path rejoin", "Join a branch's end to the nearest interface ahead of it", Writing({id}),
       PathRejoin},
      {"path set", "Change a path", Writing({id}, fields), PathSet},
      {"path delete", "Delete a path and its interfaces", Writing({id}), PathDelete}};
}

}  // namespace trackd
