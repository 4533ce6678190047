// Commands on a session's past.
#include "client/cpp/transfers.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "client/trackctl/surface_text.h"
#include "core/base/text.h"
#include "core/track/history/change_summary.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

using Rows = std::vector<std::vector<std::string>>;

absl::Status Log(const Invocation& call) {
  auto request = ForSession<v1::ListCommitsRequest>(call);
  request.set_author(call.Text("--by"));
  v1::ListCommitsResponse all;
  for (std::uint64_t left = call.Has("--limit") ? call.Whole("--limit") : 50; left > 0;) {
    request.set_page_size(std::min<std::uint64_t>(left, 1000));
    ASSIGN_OR_RETURN(const v1::ListCommitsResponse page, call.client.Call(request));
    all.clear_next_page_token();
    all.MergeFrom(page);
    request.set_page_token(page.next_page_token());
    left = page.next_page_token().empty() ? 0 : left - page.commits_size();
  }
  Rows rows = {{"REVISION", "TIME", "AUTHOR", "WHAT"}};
  for (const v1::Commit& commit : all.commits())
    rows.push_back({std::to_string(commit.revision()), Describe(commit.time()), commit.author(),
                    Describe(commit)});
  return Print(call, all, Table(rows));
}

std::string ValueOf(const Interface& iface, const std::string& field) {
  const auto speed = [](const Node& node) {
    return node.max_speed_mps ? Rounded(*node.max_speed_mps) + " m/s" : "no limit";
  };
  const auto point = [](const Vec3& v) {
    return fmt::format("({}, {}, {})", Rounded(v.x), Rounded(v.y), Rounded(v.z));
  };
  if (field == "position") return point(iface.position);
  if (field == "rotation") return "look " + point(iface.look()) + ", up " + point(iface.up());
  if (field == "width_m") return Rounded(iface.width_m);
  if (field == "radius_m") return iface.radius_m ? Rounded(*iface.radius_m) : "none";
  if (field.ends_with("_edge")) return DescribeEdge(iface.edges()[field == "left_edge" ? 0 : 1]);
  const bool of_node = field.starts_with("nodes.");
  const Node* node = of_node ? iface.FindNode(field.at(6) - '0') : nullptr;
  if (of_node && node == nullptr) return "none";
  if (field.ends_with("hidden")) return (of_node ? node->hidden : iface.hidden) ? "true" : "false";
  if (field.ends_with("attributes"))
    return TextsToJson((of_node ? node->attributes : iface.attributes).map());
  if (field.ends_with(".t")) return Rounded(node->t);
  return field.ends_with("mps") ? speed(*node) : "t " + Rounded(node->t) + ", " + speed(*node);
}

// A row for each zone that differs, and one for the weather.
void AddZoneDifferences(const v1::DiffResponse& diff, Rows& rows) {
  std::map<std::uint64_t, std::pair<std::string, std::string>> sides;
  for (const v1::Zone& zone : diff.inverse().zones()) sides[zone.id()].first = DescribeZone(zone);
  for (const v1::Zone& zone : diff.change().zones()) sides[zone.id()].second = DescribeZone(zone);
  for (const auto& [id, side] : sides) {
    const auto& [before, after] = side;
    const bool changed = !before.empty() && !after.empty();
    const char* made_or_gone = before.empty() ? "+" : "-";
    rows.push_back({changed ? "~" : made_or_gone, fmt::format("zone {}", id),
                    fmt::format("{}{}{}", before, changed ? " -> " : "", after)});
  }
  if (!diff.change().has_weather_grip()) return;
  rows.push_back({"~", "weather",
                  fmt::format("grip: {} -> {}", Rounded(diff.inverse().weather_grip()),
                              Rounded(diff.change().weather_grip()))});
}

// A row for each created or deleted interface, and for each field of a changed one.
Rows DifferencesOf(const v1::DiffResponse& diff) {
  std::map<std::uint64_t, std::pair<const v1::Interface*, const v1::Interface*>> sides;
  for (const v1::Change::Link& link : diff.inverse().links())
    sides[link.interface().id()].first = &link.interface();
  for (const v1::Change::Link& link : diff.change().links())
    sides[link.interface().id()].second = &link.interface();
  Rows rows;
  for (const auto& [id, side] : sides) {
    const std::string name = fmt::format("interface {}", id);
    if (side.first == nullptr)
      rows.push_back({"+", name, "at " + Describe(side.second->position())});
    if (side.second == nullptr)
      rows.push_back({"-", name, "at " + Describe(side.first->position())});
    if (side.first == nullptr || side.second == nullptr) continue;
    const Interface before = Decode(*side.first);
    const Interface after = Decode(*side.second);
    for (const std::string& field : DifferingFields(before, after)) {
      rows.push_back(
          {"~", name,
           fmt::format("{}: {} -> {}", field, ValueOf(before, field), ValueOf(after, field))});
    }
  }
  AddZoneDifferences(diff, rows);
  return rows;
}

absl::Status Diff(const Invocation& call) {
  auto request = ForSession<v1::DiffRequest>(call);
  ReadVersion(call.Text("FROM"), request.mutable_from());
  ReadVersion(call.Text("--to"), request.mutable_to());
  v1::DiffResponse diff;
  RETURN_IF_ERROR(
      call.client.Call(request, [&](const v1::DiffResponse& part) { diff.MergeFrom(part); }));
  const Rows rows = call.json ? Rows() : DifferencesOf(diff);
  return Print(
      call, diff,
      fmt::format("from revision {} to {}: {}{}{}", diff.from_revision(), diff.to_revision(),
                  diff.summary(), rows.empty() ? "" : "\n", Table(rows)));
}

template <typename Request>
absl::Status TakeBack(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto response, SendWrite(call, ForSession<Request>(call)));
  Rows rows;
  for (const v1::Skipped& skipped : response.skipped()) {
    const std::string owner = skipped.interface_id() != 0
                                  ? fmt::format("interface {} ", skipped.interface_id())
                              : skipped.path_id() != 0 ? fmt::format("path {} ", skipped.path_id())
                                                       : "";
    rows.push_back({"  changed since, and left alone: " + owner + skipped.field()});
  }
  if (response.skipped_count() > rows.size())
    rows.push_back({fmt::format("  and {} more", response.skipped_count() - rows.size())});
  return Print(call, response,
               fmt::format("revision {}: {}{}{}", response.revision(), response.summary(),
                           rows.empty() ? "" : "\n", Table(rows)));
}

absl::Status RestoreVersion(const Invocation& call) {
  auto request = ForSession<v1::RestoreRequest>(call);
  ReadVersion(call.Text("VERSION"), request.mutable_to());
  ASSIGN_OR_RETURN(const v1::RestoreResponse response, SendWrite(call, request));
  return Print(call, response,
               fmt::format("revision {}: {}", response.revision(), response.summary()));
}

absl::Status CancelWrite(const Invocation& call) {
  auto request = ForSession<v1::CancelWriteRequest>(call);
  request.set_request_id(call.Text("REQUEST_ID"));
  ASSIGN_OR_RETURN(auto response, CallPatiently(call.client, request, kPatience));
  response.clear_response();  // It is binary.
  const std::string scope =
      response.committed() ||
              !absl::IsNotFound(call.client.Call(ForSession<v1::GetSessionRequest>(call)).status())
          ? "this covers only your own writes"
          : "there is no session " + request.session();
  return Print(call, response,
               response.committed()
                   ? fmt::format("it was committed, as revision {}", response.revision())
                   : "it was not committed, and never will be; " + scope);
}

absl::Status SessionTrim(const Invocation& call) {
  auto request = ForSession<v1::TrimHistoryRequest>(call);
  request.set_keep_commits(call.Whole("KEEP"));
  ASSIGN_OR_RETURN(const auto response, call.client.Call(request));
  return Print(call, response, "kept no more than " + Count(request.keep_commits(), "commit"));
}

absl::Status CheckpointCreate(const Invocation& call) {
  auto request = ForSession<v1::CreateCheckpointRequest>(call);
  request.set_name(call.Text("NAME"));
  ReadVersion(call.Text("--revision"), request.mutable_at());
  ASSIGN_OR_RETURN(const auto response, call.client.Call(request));
  return Print(call, response,
               fmt::format("checkpoint {} is revision {}", request.name(),
                           response.checkpoint().revision()));
}

absl::Status CheckpointList(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto response,
                   FetchAllPages(call.client, ForSession<v1::ListCheckpointsRequest>(call)));
  Rows rows = {{"NAME", "REVISION", "CREATED", "AUTHOR"}};
  for (const v1::Checkpoint& one : response.checkpoints())
    rows.push_back(
        {one.name(), std::to_string(one.revision()), Describe(one.create_time()), one.author()});
  return Print(call, response, Table(rows));
}

absl::Status CheckpointDelete(const Invocation& call) {
  auto request = ForSession<v1::DeleteCheckpointRequest>(call);
  request.set_name(call.Text("NAME"));
  ASSIGN_OR_RETURN(const auto response, call.client.Call(request));
  return Print(call, response, "deleted checkpoint " + request.name());
}

}  // namespace

std::vector<Command> HistoryCommands() {
  const Parameter name{"NAME", Takes::kText, "", "The checkpoint's name"};
  return {{"log", "List who changed what and when, newest first",
           InSession({{"--limit", Takes::kWhole, "N", "How many commits; 50 by default"},
                      {"--by", Takes::kText, "AUTHOR", "Only this author's"}}),
           Log},
          {"diff", "Show what differs between two revisions",
           InSession({{"FROM", Takes::kText, "", "A revision or a checkpoint"},
                      {"--to", Takes::kText, "VERSION", "Another; the latest by default"}}),
           Diff},
          {"undo", "Take back your latest step, sparing what others have done since", Writing(),
           TakeBack<v1::UndoRequest>},
          {"redo", "Take back your latest undo", Writing(), TakeBack<v1::RedoRequest>},
          {"restore", "Make a session as it was, in a new commit that can be undone",
           Writing({{"VERSION", Takes::kText, "", "A revision or a checkpoint"}}), RestoreVersion},
          {"cancel", "Say whether a write was committed, and if it was not, stop it for good",
           InSession({{"REQUEST_ID", Takes::kText, "", "The id of one of your own writes"}}),
           CancelWrite},
          {"checkpoint create", "Name a revision, and keep it for good",
           InSession({name, VersionParameter()}), CheckpointCreate},
          {"checkpoint list", "List a session's checkpoints", InSession(), CheckpointList},
          {"checkpoint delete", "Delete a checkpoint", InSession({name}), CheckpointDelete},
          {"session trim", "Drop a session's old commits for good",
           InSession({{"KEEP", Takes::kWhole, "", "How many of the latest stay"}}), SessionTrim}};
}

}  // namespace trackd
