// How a trackctl command is declared. Only main.cc sees the parser, which is slow to compile.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace trackd {

class Client;

// What a parameter takes. Its text is checked before the command runs.
enum class Takes : std::uint8_t {
  kNothing,
  kText,
  kNumber,
  kWhole,
  kLine,  // A race line's number.
  kBool,
  kTriple,      // X,Y,Z
  kQuadruple,   // X,Y,Z,W
  kAssignment,  // KEY=VALUE
};

struct Parameter {
  std::string name;  // "--width" for an option, and "SESSION" for a positional.
  Takes takes;
  std::string placeholder;
  std::string help;
  bool repeats = false;
  bool clears = false;    // It also takes "none".
  bool optional = false;  // It is a positional that may be left out.
};

// Empty if `text` suits `parameter`, and else what it should have been.
std::string FaultOf(const Parameter& parameter, const std::string& text);

// The exit status of a command whose change may or may not have been made.
inline constexpr int kOutcomeUnknown = 4;

// One run of a command, with the values that it was given.
struct Invocation {
  const Client& client;
  bool json = false;
  std::map<std::string, std::vector<std::string>> values;
  // For a command that did its work, and found something that a script should stop at.
  mutable int exit_status = 0;

  bool Has(const std::string& name) const { return values.contains(name); }
  bool Clears(const std::string& name) const { return Text(name) == "none"; }

  // Each gives an empty or zero value if the parameter is absent.
  std::string Text(const std::string& name) const;
  std::vector<std::string> All(const std::string& name) const;
  std::vector<std::string> List(const std::string& name) const;  // Split at commas too.
  double Number(const std::string& name) const;
  double Number(const std::string& name, double absent) const {
    return Has(name) ? Number(name) : absent;
  }
  std::uint64_t Whole(const std::string& name) const;
  // One that is too large stays so.
  std::uint32_t Whole32(const std::string& name) const {
    return std::min<std::uint64_t>(Whole(name), ~0U);
  }
  bool Bool(const std::string& name) const { return Text(name) == "true"; }
  std::vector<std::pair<std::string, std::string>> Assignments(const std::string& name) const;

  std::string Session() const { return Text("SESSION"); }
};

// The numbers of a comma-separated list, or none if any is not a number.
std::vector<double> ParseNumbers(std::string_view text);

std::optional<std::uint64_t> ParseWhole(std::string_view text);

struct Command {
  std::string words;  // "show", or "mesh add".
  std::string help;
  std::vector<Parameter> parameters;
  absl::Status (*run)(const Invocation&);
};

std::vector<Parameter> Concat(std::initializer_list<std::vector<Parameter>> lists);

// `parameters` with SESSION before them and `more` after them.
std::vector<Parameter> InSession(const std::vector<Parameter>& parameters = {},
                                 const std::vector<Parameter>& more = {});

// The same for a command that makes a commit, with the options that all of those have.
std::vector<Parameter> Writing(const std::vector<Parameter>& parameters = {},
                               const std::vector<Parameter>& more = {});

std::vector<Command> FileCommands();
std::vector<Command> SnapCommands();
std::vector<Command> DriveCommands();
std::vector<Command> RaceCommands();
std::vector<Command> CastCommands();
std::vector<Command> BodyCommands();
std::vector<Command> RailCommands();
std::vector<Command> VehicleCommands();
std::vector<Command> BulkCommands();
std::vector<Command> ZoneCommands();
std::vector<Command> ValidateCommands();
std::vector<Command> MeshCommands();
std::vector<Command> PlanCommands();
std::vector<Command> InterfaceCommands();
std::vector<Command> TrackCommands();
std::vector<Command> LiveCommands();
std::vector<Command> HistoryCommands();
std::vector<Command> SessionCommands();
std::vector<Command> AdminCommands();

}  // namespace trackd
