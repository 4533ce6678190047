// trackctl: turns the commands' declarations into a command line, and runs the one that is asked
// for.
#include <CLI/CLI.hpp>

#include <set>

#include "client/cpp/connection_flags.h"
#include "client/cpp/outcome.h"
#include "client/trackctl/command.h"
#include "client/trackctl/interrupts.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

void AddParameter(CLI::App& app, const Parameter& parameter) {
  if (parameter.takes == Takes::kNothing) {
    app.add_flag(parameter.name)->description(parameter.help)->disable_flag_override();
    return;
  }
  const bool positional = !parameter.name.starts_with('-');
  app.add_option(parameter.name)
      ->description(parameter.help + (parameter.repeats ? " (repeatable)" : ""))
      ->type_name(positional ? "" : parameter.placeholder)
      ->required(positional && !parameter.optional)
      ->multi_option_policy(parameter.repeats ? CLI::MultiOptionPolicy::TakeAll
                                              : CLI::MultiOptionPolicy::Throw)
      ->check([parameter](const std::string& text) { return FaultOf(parameter, text); });
}

CLI::App* AddCommand(CLI::App& app, const Command& command) {
  static const std::map<std::string, std::string> kGroups = {
      {"mesh", "Add, list and remove the models that a track snaps to"},
      {"interface", "Create, change, snap and delete the road's cross-sections"},
      {"node", "Add, change and delete race-line nodes"},
      {"path", "Create, change and delete paths and branches"},
      {"zone",
       "Add, change, list and delete wet patches, jumps, holes, sectors, pit boxes and flags"},
      {"vehicle", "Store, list and delete vehicles"},
      {"body", "List, place and remove live objects"},
      {"train", "Run, stop and start trains"},
      {"track", "Reshape the whole track, or a range of it"},
      {"presence", "See who is in a session, and show where you are"},
      {"checkpoint", "Name revisions, and keep them for good"},
      {"token", "Create, list and revoke access tokens"},
      {"session", "Create, list, configure, copy and delete sessions"}};
  CLI::App* parent = &app;
  const size_t space = command.words.find(' ');
  if (space != std::string::npos) {
    const std::string group = command.words.substr(0, space);
    const std::vector<CLI::App*> known =
        app.get_subcommands([&](const CLI::App* one) { return one->get_name() == group; });
    parent = !known.empty() ? known[0] : app.add_subcommand(group, kGroups.at(group));
  }
  CLI::App* added = parent->add_subcommand(command.words.substr(space + 1), command.help);
  for (const Parameter& parameter : command.parameters) AddParameter(*added, parameter);
  return added;
}

bool MakesCommit(const Command& command) {
  return std::ranges::count(command.parameters, "--request-id", &Parameter::name) > 0;
}

// These have no request id, so their calls cannot be cancelled.
bool MakesOtherChange(const Command& command) {
  static const std::set<std::string> kWords = {
      "session create",    "session copy", "session delete", "session trim", "checkpoint create",
      "checkpoint delete", "token create", "token revoke",   "token confirm"};
  return kWords.contains(command.words);
}

// Returns the exit status.
int Run(const Command& command, const CLI::App& parsed, const ClientOptions& server, bool json) {
  if (MakesCommit(command) || MakesOtherChange(command)) CatchInterrupts();
  if (MakesOtherChange(command))
    HoldInterrupts("the change may have been made, so look before you repeat it");
  const Client client(server);
  Invocation call{client, json};
  for (const Parameter& parameter : command.parameters) {
    const CLI::Option* option = parsed.get_option(parameter.name);
    if (option->count() > 0) call.values[parameter.name] = option->results();
  }
  const absl::Status status = command.run(call);
  if (status.ok()) {
    if (InterruptCanceller().cancelled())
      fmt::print(stderr, "trackctl: it was too late to cancel, and the change was made\n");
    return call.exit_status;
  }
  fmt::print(stderr, "trackctl: {}\n", MessageOf(status));
  const bool in_doubt = MakesOtherChange(command) && MayHaveCommitted(status);
  if (in_doubt || call.exit_status == kOutcomeUnknown) return kOutcomeUnknown;
  DieIfInterrupted();
  return 1;
}

int Main(int argc, char** argv) {
  CLI::App app("Edits and queries tracks on a trackd server. Lengths are in metres; +Y is up.",
               "trackctl");
  app.set_version_flag("--version", "trackctl " TRACKD_VERSION);
  app.fallthrough()->require_subcommand(0, 1);
  ClientOptions server;
  bool json = false;
  AddConnectionFlags(app, server);
  app.add_flag("--json", json, "Print one JSON object");

  std::vector<std::pair<CLI::App*, Command>> commands;
  for (const auto list :
       {FileCommands, PlanCommands, TrackCommands, SnapCommands, DriveCommands, RaceCommands,
        CastCommands, BodyCommands, RailCommands, VehicleCommands, MeshCommands, InterfaceCommands,
        BulkCommands, ZoneCommands, ValidateCommands, LiveCommands, HistoryCommands,
        SessionCommands, AdminCommands}) {
    for (const Command& command : list()) commands.emplace_back(AddCommand(app, command), command);
  }
  CLI11_PARSE(app, argc, argv);

  const auto chosen = std::find_if(commands.begin(), commands.end(),
                                   [](const auto& entry) { return entry.first->parsed(); });
  if (chosen == commands.end()) {
    std::cerr << app.help();
    return 2;
  }
  return Run(chosen->second, *chosen->first, server, json);
}

}  // namespace
}  // namespace trackd

int main(int argc, char** argv) { return trackd::Main(argc, argv); }
