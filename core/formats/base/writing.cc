#include "core/formats/base/writing.h"

#include <fmt/core.h>

#include <set>

#include <fmt/ranges.h>
#include "core/formats/base/file_options.h"

namespace trackd {

std::vector<int> LinesOf(const Road& road) {
  std::set<int> lines;
  for (const Section& section : road.sections()) {
    for (const Node& node : section.iface->nodes) lines.insert(node.line);
  }
  return lines.empty() ? std::vector{0} : std::vector(lines.begin(), lines.end());
}

void NoteLosses(const Road& road, const Holds& holds, std::vector<std::string>& notes) {
  if (road.paths().size() > holds.paths)
    notes.push_back(fmt::format("{} of the {} paths were left out",
                                road.paths().size() - holds.paths, road.paths().size()));
  std::set<std::string> lost;
  const auto note = [&](bool has, const char* what) {
    if (has) lost.insert(what);
  };
  note(!holds.lines && LinesOf(road).size() > 1, "further lines");
  note(!road.track().zones().empty(), "zones");
  note(road.track().weather_grip() != 1, "weather");
  for (const PathLayout& path : road.paths()) {
    note(path.path->speed_limit_mps.has_value(), "speed limits");
    note(path.path->two_way || path.path->from_switched || path.path->rejoin_switched ||
             (path.path->ai_avoid && !holds.flags),
         "paths' flags");
  }
  for (const Section& section : road.sections()) {
    const Interface& iface = *section.iface;
    note(iface.stored_edges && !holds.edges, "kerbs or run-off");
    note(iface.radius_m.has_value(), "radii");
    const Attributes::Map& attributes = iface.attributes.map();
    note(attributes.size() > (holds.flags ? attributes.count(kStkDirectionKey) : 0), "attributes");
    note(iface.hidden && !holds.flags, "hiding");
    for (const Node& node : iface.nodes) {
      note(node.max_speed_mps && !node.speed_is_baked, "speed limits");
      note(!node.attributes.map().empty(), "attributes");
      note(node.pinned, "pins");
    }
  }
  if (!lost.empty()) notes.push_back(fmt::format("the format has no {}", fmt::join(lost, ", no ")));
}

void NoteStraying(const EdgeRows& rows, const char* lacks, std::vector<std::string>& notes) {
  if (rows.strays_m > 1e-3)
    notes.push_back(fmt::format("the format has no {}: in plan, walls move by up to {:.3f} m",
                                lacks, rows.strays_m));
  if (rows.left_kerbs)
    notes.emplace_back("where the line runs over a kerb, it was moved in to the wall");
}

void NoteUnlikelyClosing(std::span<const CenterlineRow> rows, bool closed,
                         std::vector<std::string>& notes) {
  if (LooksClosed(rows) == closed) return;
  notes.push_back(fmt::format(
      "the format cannot say that the track is {0}, and it does not look so; import it with --{0}",
      closed ? "closed" : "open"));
}

}  // namespace trackd
