// Commands on a railway's switches and trains.
#include <fmt/ranges.h>

#include <fmt/format.h>

#include <deque>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cpp/replica.h"
#include "client/cpp/switch_edit.h"
#include "client/cpp/train_events.h"
#include "client/trackctl/frame_option.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "core/geometry/checks.h"
#include "core/track/model/rail_marks.h"
#include "proto/codec/model_codec.h"

namespace trackd {
namespace {

absl::StatusOr<std::shared_ptr<const Replica::State>> Fetch(const Invocation& call) {
  // A wrong address or name should fail now, not be tried for ever.
  RETURN_IF_ERROR(call.client.Call(ForSession<v1::GetSessionRequest>(call)).status());
  return Replica(call.client, call.Session()).Await(0, absl::Minutes(5));
}

const Interface& InterfaceAt(const Track& track, InterfaceId id) {
  return track.interfaces().Find(id)->iface;
}

bool IsCalled(const Interface& iface, const std::string& name) {
  return !name.empty() && (RailNameOf(iface) == name || ParseWhole(name) == Number(iface.id));
}

std::string DescribeSetting(PathId setting) {
  return setting == kNoPath ? "straight" : fmt::format("path {}", Number(setting));
}

absl::Status ListSwitches(const Invocation& call, const Replica::State& state) {
  const Track& track = state.workspace.track;
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "INTERFACE", "POSITION", "BRANCHES", "SET TO"}};
  std::vector<JsonObject> objects;
  std::deque<v1::Vec3> positions;  // That those point to.
  for (const Switch& one : SwitchesOf(track)) {
    const Interface& fork = InterfaceAt(track, one.at);
    v1::Vec3& position = positions.emplace_back();
    Encode(track.pose().ToWorld(fork.position), &position);
    std::vector<std::uint64_t> ids(one.branches.size());
    std::ranges::transform(one.branches, ids.begin(), [](PathId id) { return Number(id); });
    rows.push_back({RailNameOf(fork).empty() ? "-" : RailNameOf(fork),
                    std::to_string(Number(one.at)), Describe(position),
                    fmt::format("{}", fmt::join(ids, ",")), DescribeSetting(one.set_to),
                    one.reversed ? "for reversed trains" : ""});
    objects.push_back({{"name", RailNameOf(fork)},
                       {"interface_id", Number(one.at)},
                       {"position", &position},
                       {"reversed", one.reversed},
                       {"branch_ids", ids},
                       {"set_to_path_id", Number(one.set_to)}});
  }
  if (call.json) return PrintLine(ListToJson(state.revision, "switches", objects));
  return PrintLine(objects.empty() ? "the track has no switches" : Table(rows));
}

absl::StatusOr<PathId> ReadSetting(const Invocation& call, const Switch& which) {
  const std::string to = call.Text("--to");
  if (!call.Has("--to")) return which.NextSetting();
  if (to == "straight") return kNoPath;
  if (to == "branch" && which.branches.size() == 1) return which.branches[0];
  std::vector<std::string> settings = {"straight"};
  if (which.branches.size() == 1) settings.emplace_back("branch");
  for (const PathId id : which.branches) {
    if (ParseWhole(to) == Number(id)) return id;
    settings.push_back(std::to_string(Number(id)));
  }
  return Invalid("--to is {}; it must be one of {}", Quote(to), absl::StrJoin(settings, ", "));
}

absl::Status SetSwitch(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto state, Fetch(call));
  if (!call.Has("SWITCH"))
    return call.Has("--to") ? Invalid("say which switch to set") : ListSwitches(call, *state);
  const Track& track = state->workspace.track;
  const std::string name = call.Text("SWITCH");
  std::vector<Switch> named = SwitchesOf(track);
  std::erase_if(named,
                [&](const Switch& one) { return !IsCalled(InterfaceAt(track, one.at), name); });
  if (named.size() > 1)
    std::erase_if(named, [&](const Switch& one) { return one.reversed != call.Has("--reversed"); });
  if (named.size() != 1) {
    return Invalid("{} is called {}; `trackctl switch {}` lists them, with their interfaces' ids",
                   named.empty() ? "no switch" : "more than one switch", Quote(name),
                   call.Session());
  }
  ASSIGN_OR_RETURN(const PathId to, ReadSetting(call, named[0]));
  return SendEdit(call, SwitchEdit(named[0], to), [&](const v1::EditResult& /*result*/) {
    return fmt::format("set switch {} to {}", name, DescribeSetting(to));
  });
}

absl::Status ReadSpawns(const Invocation& call, v1::RunTrainsRequest& request) {
  if (!call.Has("--spawn")) return absl::OkStatus();
  ASSIGN_OR_RETURN(const auto state, Fetch(call));
  for (const std::string& text : call.All("--spawn")) {
    const std::vector<std::string> parts = absl::StrSplit(text, '=');
    const std::string& name = parts[0];
    const std::optional<std::uint64_t> cars = parts.size() == 2 ? ParseWhole(parts[1]) : 0;
    // A terminus may have two interfaces of one name, of which only one is a spawn.
    const Interface* found = nullptr;
    for (const Section& section : state->guide->road().sections()) {
      if (IsCalled(*section.iface, name) &&
          (found == nullptr || section.iface->attributes.map().contains(kRailSpawn)))
        found = section.iface;
    }
    if (found == nullptr || !cars || parts.size() > 2)
      return Invalid("--spawn is {}; it must be a place's name or interface, and maybe =CARS",
                     Quote(text));
    v1::RunTrainsRequest::Spawn& spawn = *request.add_spawns();
    spawn.set_interface_id(Number(found->id));
    spawn.set_cars(std::min<std::uint64_t>(*cars, ~0U));
  }
  return absl::OkStatus();
}

absl::Status RunTrains(const Invocation& call) {
  const double seconds = call.Number("--for", 120);
  RETURN_IF_ERROR(CheckRange("--for", seconds, 0, 86'400));
  auto request = ForSession<v1::RunTrainsRequest>(call);
  RETURN_IF_ERROR(ReadFrame(call, request).status());
  v1::RailwayOptions& options = *request.mutable_options();
  options.set_seed(call.Whole("--seed"));
  options.set_vehicle(call.Text("--vehicle"));
  if (call.Has("--max-trains")) options.set_max_trains(call.Whole32("--max-trains"));
  RETURN_IF_ERROR(ReadSpawns(call, request));
  const std::unique_ptr<TrainStream> stream = call.client.OpenTrains();
  v1::RunTrainsResponse all;
  for (v1::RunTrainsResponse response;;
       request.set_time_s(std::min(request.time_s() + 10, seconds))) {
    RETURN_IF_ERROR(stream->Ask(request, response));
    request.clear_spawns();
    all.clear_trains();
    all.MergeFrom(response);
    if (request.time_s() == seconds) break;
  }
  std::string text;
  for (const v1::TrainEvent& event : all.events()) text += Describe(event) + "\n";
  if (all.events().empty())
    text += fmt::format(
        "no train appeared; they come from interfaces that have {}, or by --spawn\n", kRailSpawn);
  for (const v1::Train& train : all.trains()) {
    if (train.hindrance() == v1::HINDRANCE_STANDSTILL)
      text += fmt::format("train {} is stuck for good, waiting for {}\n", train.id(),
                          train.yields_to_id());
    if (train.hindrance() == v1::HINDRANCE_DEAD_END)
      text += fmt::format("train {} stands at the end of a line that has no sink\n", train.id());
  }
  return Print(call, all, text + Count(all.trains_size(), "train") + " on the line at the end");
}

}  // namespace

std::vector<Command> RailCommands() {
  return {{"switch", "List the switches, or throw one",
           Writing({{.name = "SWITCH",
                     .takes = Takes::kText,
                     .help = "Its name, or its interface's id",
                     .optional = true},
                    {"--to", Takes::kText, "WHERE",
                     "straight, branch or a path's id; by default its next setting"},
                    {"--reversed", Takes::kNothing, "",
                     "Of two at one place, the one for reversed trains"}}),
           SetSwitch},
          {"train run", "Run trains in simulated time, and list what they do",
           InSession(
               {{"--for", Takes::kNumber, "SECONDS", "How long; 120 by default"},
                {"--spawn", Takes::kText, "PLACE[=CARS]", "Send one more train from here", true},
                {"--max-trains", Takes::kWhole, "N", "That the spawns keep running; 8 by default"},
                {"--seed", Takes::kWhole, "N", "Of the numbers of cars"},
                {"--vehicle", Takes::kText, "V", "Each car's; train by default"},
                FrameParameter()}),
           RunTrains}};
}

}  // namespace trackd
