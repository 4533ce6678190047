#include <pugixml.hpp>

#include <sstream>

#include "core/base/text.h"
#include "core/formats/base/file_frame.h"
#include "core/formats/base/reading.h"
#include "core/formats/base/writing.h"
#include "core/formats/stk/stk.h"
#include "core/formats/stk/stk_layout.h"

namespace trackd {
namespace {

std::string TextOf(const pugi::xml_document& document) {
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string QuadsOf(const Road& road, const StkLayout& layout, const Frame& frame) {
  pugi::xml_document document;
  pugi::xml_node quads = document.append_child("quads");
  for (const PathQuads& run : layout.paths) {
    const PathLayout& path = *run.path;
    const auto iface = [&](size_t i) -> const Interface& {
      const size_t index = (run.first == 0 ? layout.start + i : i) % (path.end - path.first);
      return *road.sections()[path.first + index].iface;
    };
    for (size_t i = 0; i < run.count; ++i) {
      const size_t number = run.first + i;
      const Interface& entry = iface(i);
      const Interface& exit = iface(i + 1);
      pugi::xml_node quad = quads.append_child("quad");
      const auto set = [&](const char* name, const std::string& value) {
        quad.append_attribute(name) = value.c_str();
      };
      const auto corner = [&](const Vec3& wire) {
        const Vec3 p = frame.FromWire(wire);
        return fmt::format("{:.5f} {:.5f} {:.5f}", Tidy(p.x), Tidy(p.y), Tidy(p.z));
      };
      if (entry.hidden) set("invisible", "yes");
      const auto found = entry.attributes.map().find(kStkDirectionKey);
      const std::string direction = found != entry.attributes.map().end() ? found->second : "";
      // The game's drivers keep off a branch for races in reverse, except in those races.
      if (i == 0 && run.first > 0 && path.path->ai_avoid && direction != kStkReverse)
        set("ai-ignore", "yes");
      if (!direction.empty()) set("direction", Printable(direction));
      set("p0", i > 0 ? fmt::format("{}:3", number - 1) : corner(entry.PointAt(0)));
      set("p1", i > 0 ? fmt::format("{}:2", number - 1) : corner(entry.PointAt(1)));
      set("p2", corner(exit.PointAt(1)));
      set("p3", corner(exit.PointAt(0)));
    }
  }
  return TextOf(document);
}

// The main loop comes first, as the game takes a quad's first edges for the main road.
std::string GraphOf(const StkLayout& layout) {
  pugi::xml_document document;
  pugi::xml_node graph = document.append_child("graph");
  const auto add = [&](const char* kind, size_t from, size_t to) {
    pugi::xml_node element = graph.append_child(kind);
    const bool list = std::string_view(kind) == "node-list";
    element.append_attribute(list ? "from-quad" : "from") = from;
    element.append_attribute(list ? "to-quad" : "to") = to;
    return element;
  };
  add("node-list", 0, layout.paths.back().first + layout.paths.back().count - 1);
  for (const PathQuads& run : layout.paths) {
    const Path& path = *run.path->path;
    const bool main = run.first == 0;
    const size_t last = run.first + run.count - 1;
    if (!main) add("edge", run.from, run.first);
    pugi::xml_node line = add(main ? "edge-loop" : "edge-line", run.first, last);
    if (!path.name.empty()) line.append_attribute("name") = Printable(path.name).c_str();
    if (main && !path.closed) line.append_attribute(kStkOpenKey) = "yes";
    if (main && layout.start > 0) line.append_attribute(kStkStartKey) = run.count - layout.start;
    if (!main) add("edge", last, run.rejoin);
  }
  return TextOf(document);
}

}  // namespace

absl::StatusOr<ExportedTrack> WriteStk(const Workspace& workspace, const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(workspace, options, "stk"));
  const Road road(InWorld(workspace.track));
  ExportedTrack exported;
  const StkLayout layout = LayOutQuads(road, exported.notes);
  exported.bytes = QuadsOf(road, layout, FromOrigin(frame, exported.notes));
  exported.side_files.push_back({kStkGraphFile, GraphOf(layout)});
  NoteLosses(road, {.paths = road.paths().size(), .flags = true}, exported.notes);
  if (std::ranges::any_of(road.sections(),
                          [](const Section& one) { return one.iface->MatchingT(0) != 0.5; }))
    exported.notes.emplace_back("the format has no race line");
  return exported;
}

}  // namespace trackd
