#include "absl/strings/str_join.h"
#include "client/trackctl/output.h"
#include "client/trackctl/requests.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

// Apart from 1, which is for a check that could not be made.
constexpr int kFaultsFound = 3;

// KIND_OFF_MESH is "off-mesh".
std::string NameOf(v1::Finding::Kind kind) {
  const std::string full = LowerCase(v1::Finding::Kind_Name(kind));
  std::string name = full.substr(full.find('_') + 1);
  std::ranges::replace(name, '_', '-');
  return name;
}

std::vector<std::string> KindNames() {
  std::vector<std::string> names;
  for (int kind = 1; kind <= v1::Finding::Kind_MAX; ++kind)
    names.push_back(NameOf(static_cast<v1::Finding::Kind>(kind)));
  return names;
}

absl::Status Validate(const Invocation& call) {
  const std::vector<std::string> ignored = call.List("--ignore");
  for (const std::string& name : ignored) {
    if (std::ranges::count(KindNames(), name) == 0)
      return Invalid("--ignore has {}; the kinds are {}", Quote(name),
                     absl::StrJoin(KindNames(), ", "));
  }
  auto request = ForSession<v1::ValidateTrackRequest>(call);
  request.set_vehicle(call.Text("--vehicle"));
  request.set_line(call.Whole32("--line"));
  ReadGround(call, request.mutable_ground());
  v1::ValidateTrackResponse report;
  RETURN_IF_ERROR(call.client.Call(request, [&](v1::ValidateTrackResponse part) {
    auto& findings = *part.mutable_findings();
    findings.erase(std::remove_if(findings.begin(), findings.end(),
                                  [&](const v1::Finding& one) {
                                    return std::ranges::count(ignored, NameOf(one.kind())) > 0;
                                  }),
                   findings.end());
    report.MergeFrom(part);
  }));
  const std::uint64_t warnings =
      std::count_if(report.findings().begin(), report.findings().end(),
                    [](const v1::Finding& one) { return one.warning(); });
  const std::uint64_t errors = report.findings_size() - warnings;
  if (errors > 0 || (warnings > 0 && call.Has("--strict"))) call.exit_status = kFaultsFound;
  if (call.json) return PrintLine(ToJson({&report}, {{"errors", errors}, {"warnings", warnings}}));
  std::string text;
  for (const v1::Finding& finding : report.findings())
    text += fmt::format("{}: {} [{}]\n", finding.warning() ? "warning" : "error", finding.message(),
                        NameOf(finding.kind()));
  return PrintLine(fmt::format("{}revision {}: {}, {}{}", text, report.revision(),
                               Count(errors, "error"), Count(warnings, "warning"),
                               Notes(report.notes())));
}

}  // namespace

std::vector<Command> ValidateCommands() {
  return {{"validate", "List what is wrong with a track; the exit status is 3 if there are errors",
           InSession({VehicleParameter(),
                      LineParameter(),
                      {"--strict", Takes::kNothing, "", "Count warnings as errors"},
                      {"--ignore", Takes::kText, "KIND,KIND",
                       "Any of " + absl::StrJoin(KindNames(), ", "), true}},
                     GroundParameters()),
           Validate}};
}

}  // namespace trackd
