// Commands on what is happening in a session now.
#include <csignal>
#include <set>

#include "client/cpp/replica.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

volatile std::sig_atomic_t finished = 0;

// Prints a line for each event, or with --json an object.
class WatchPrinter {
 public:
  explicit WatchPrinter(const Invocation& call) : call_(call) {}

  void Changed(const Replica::State& state, const v1::Commit* commit) {
    v1::WatchResponse message;
    message.set_revision(state.revision);
    message.set_epoch(state.epoch);
    if (commit != nullptr) *message.mutable_commit() = *commit;
    const Track& track = state.workspace.track;
    Show(message,
         fmt::format("revision {}: {}", state.revision,
                     commit != nullptr ? commit->author() + " " + Describe(*commit)
                                       : Count(track.interfaces().size(), "interface") + " on " +
                                             Count(track.paths().size(), "path")));
    if (call_.Has("--until") && state.revision >= call_.Whole("--until")) finished = 1;
    revision_ = state.revision;
  }

  void Present(const v1::Presences& presences) {
    std::set<std::string> names;
    for (const v1::Presence& presence : presences.present()) names.insert(presence.name());
    if (!call_.json && names == names_) return;
    names_ = names;
    v1::WatchResponse message;
    message.set_revision(revision_);
    *message.mutable_presences() = presences;
    std::string text = names.empty() ? "here: nobody" : "here:";
    for (const std::string& name : names) text += " " + name;
    Show(message, text);
  }

 private:
  void Show(const v1::WatchResponse& message, const std::string& text) const {
    if (finished == 0 && !Print(call_, message, text).ok()) finished = 1;
  }

  const Invocation& call_;
  std::uint64_t revision_ = 0;
  std::set<std::string> names_;
};

absl::Status Watch(const Invocation& call) {
  // A wrong address or name should fail now, not be tried for ever.
  RETURN_IF_ERROR(call.client.Call(ForSession<v1::GetSessionRequest>(call)).status());
  for (const int signal : {SIGINT, SIGTERM})
    std::signal(signal, [](int /*signal*/) { finished = 1; });
  WatchPrinter printer(call);
  Replica replica(call.client, call.Session(),
                  {.changed = [&](const Replica::State& state,
                                  const v1::Commit* commit) { printer.Changed(state, commit); },
                   .presences = [&](const v1::Presences& presences) { printer.Present(presences); },
                   .connection =
                       [](const absl::Status& status) {
                         fmt::print(
                             stderr, "{}\n",
                             status.ok() ? "connected" : "disconnected: " + MessageOf(status));
                       }});
  if (call.Has("--present")) replica.SetPresence({});
  while (finished == 0) {
    absl::Status status =
        replica.Await(std::numeric_limits<std::uint64_t>::max(), absl::Milliseconds(50)).status();
    if (!absl::IsDeadlineExceeded(status)) return status;
  }
  return absl::OkStatus();
}

absl::Status PresenceList(const Invocation& call) {
  ASSIGN_OR_RETURN(const auto response,
                   call.client.Call(ForSession<v1::ListPresenceRequest>(call)));
  std::vector<std::vector<std::string>> rows = {{"NAME", "INTERFACE", "SELECTION", "CURSOR"}};
  for (const v1::Presence& one : response.present()) {
    rows.push_back(
        {one.name(),
         one.current_interface_id() != 0 ? std::to_string(one.current_interface_id()) : "-",
         one.selection_first_id() != 0 || one.selection_last_id() != 0
             ? fmt::format("{} to {}", one.selection_first_id(), one.selection_last_id())
             : "-",
         one.has_cursor() ? Describe(one.cursor()) : "-"});
  }
  return Print(call, response, Table(rows));
}

absl::Status PresenceSet(const Invocation& call) {
  auto request = ForSession<v1::UpdatePresenceRequest>(call);
  request.set_leave(call.Has("--leave"));
  v1::Presence* presence = request.mutable_presence();
  presence->set_id("trackctl");
  presence->set_current_interface_id(call.Whole("--interface"));
  presence->set_selection_first_id(call.Whole("--from"));
  presence->set_selection_last_id(call.Whole("--to"));
  if (call.Has("--cursor")) ReadVec3(call.Text("--cursor"), presence->mutable_cursor());
  if (call.Has("--colour")) ReadColour(call.Text("--colour"), presence->mutable_colour());
  ASSIGN_OR_RETURN(const auto response, call.client.Call(request));
  return Print(call, response, request.leave() ? "left" : "present for 15 s");
}

}  // namespace

std::vector<Command> LiveCommands() {
  return {{"watch", "Print each commit as it is made, until Ctrl-C; it rides out a server restart",
           InSession({{"--until", Takes::kWhole, "REVISION", "Stop at this revision"},
                      {"--present", Takes::kNothing, "", "Show the others that you are here"}}),
           Watch},
          {"presence list", "List who is in a session", InSession(), PresenceList},
          {"presence set", "Show the others where you are, for 15 seconds",
           InSession({{"--interface", Takes::kWhole, "ID", "Your current interface"},
                      {"--from", Takes::kWhole, "ID", "The first interface that you have selected"},
                      {"--to", Takes::kWhole, "ID", "The last one"},
                      {"--cursor", Takes::kTriple, "X,Y,Z", "Your cursor"},
                      {"--colour", Takes::kQuadruple, "R,G,B,A", "Each from 0 to 1"},
                      {"--leave", Takes::kNothing, "", "Go at once"}}),
           PresenceSet}};
}

}  // namespace trackd
