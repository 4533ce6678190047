#include <pugixml.hpp>

#include <sstream>

#include "core/formats/file_frame.h"
#include "core/formats/reading.h"
#include "core/formats/stk.h"
#include "core/formats/writing.h"
#include "core/text/text.h"

namespace trackd {
namespace {

std::string TextOf(const pugi::xml_document& document) {
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

// Each interface starts a quad, but for the last of an open path. A lone one is a quad of no
// length.
size_t QuadCount(const PathLayout& path) {
  const size_t count = path.end - path.first;
  return path.path->closed || count < 2 ? count : count - 1;
}

std::string QuadsOf(const Road& road, const Frame& frame) {
  pugi::xml_document document;
  pugi::xml_node quads = document.append_child("quads");
  size_t number = 0;
  for (const PathLayout& path : road.paths()) {
    for (Slot i = 0; i < QuadCount(path); ++i, ++number) {
      const Interface& entry = *road.sections()[path.first + i].interface;
      const Interface& exit =
          *road.sections()[path.first + (i + 1) % (path.end - path.first)].interface;
      pugi::xml_node quad = quads.append_child("quad");
      const auto set = [&](const char* name, const std::string& value) {
        quad.append_attribute(name) = value.c_str();
      };
      const auto corner = [&](const Vec3& wire) {
        const Vec3 p = frame.FromWire(wire);
        return fmt::format("{:.5f} {:.5f} {:.5f}", Tidy(p.x), Tidy(p.y), Tidy(p.z));
      };
      if (entry.hidden) set("invisible", "yes");
      if (i == 0 && path.path->ai_avoid) set("ai-ignore", "yes");
      if (const auto found = entry.attributes.map().find(kStkDirectionKey);
          found != entry.attributes.map().end())
        set("direction", Printable(found->second));
      set("p0", i > 0 ? fmt::format("{}:3", number - 1) : corner(entry.PointAt(0)));
      set("p1", i > 0 ? fmt::format("{}:2", number - 1) : corner(entry.PointAt(1)));
      set("p2", corner(exit.PointAt(1)));
      set("p3", corner(exit.PointAt(0)));
    }
  }
  return TextOf(document);
}

std::string GraphOf(const Road& road, std::vector<std::string>& notes) {
  std::vector<size_t> firsts = {0};  // The first quad of each path, and one more.
  for (const PathLayout& path : road.paths()) firsts.push_back(firsts.back() + QuadCount(path));
  const auto quad_at = [&](InterfaceId id) {
    const Slot slot = road.SlotOf(id);
    const std::uint32_t path = road.sections()[slot].path;
    const size_t quad = firsts[path] + slot - road.paths()[path].first;
    if (quad < firsts[path + 1]) return quad;
    notes.push_back(fmt::format("no quad starts at interface {}, so its junction moves back by one",
                                Number(id)));
    return quad - 1;
  };
  pugi::xml_document document;
  pugi::xml_node graph = document.append_child("graph");
  const auto add = [&](const char* kind, size_t from, size_t to) {
    pugi::xml_node element = graph.append_child(kind);
    const bool list = std::string_view(kind) == "node-list";
    element.append_attribute(list ? "from-quad" : "from") = from;
    element.append_attribute(list ? "to-quad" : "to") = to;
    return element;
  };
  add("node-list", 0, firsts.back() - 1);
  for (size_t i = 0; i < road.paths().size(); ++i) {
    const Path& path = *road.paths()[i].path;
    if (firsts[i] == firsts[i + 1]) continue;
    if (path.from != kNoInterface) add("edge", quad_at(path.from), firsts[i]);
    pugi::xml_node line =
        add(path.closed ? "edge-loop" : "edge-line", firsts[i], firsts[i + 1] - 1);
    if (!path.name.empty()) line.append_attribute("name") = Printable(path.name).c_str();
    if (path.rejoin != kNoInterface) add("edge", firsts[i + 1] - 1, quad_at(path.rejoin));
  }
  return TextOf(document);
}

}  // namespace

absl::StatusOr<ExportedTrack> WriteStk(const Workspace& workspace, const ExportOptions& options) {
  ASSIGN_OR_RETURN(const Frame frame, FrameOf(workspace, options, "stk"));
  const Road road(InWorld(workspace.track));
  ExportedTrack exported{QuadsOf(road, frame)};
  exported.side_files.push_back({kStkGraphFile, GraphOf(road, exported.notes)});
  NoteLosses(road, {.paths = road.paths().size(), .flags = true}, exported.notes);
  if (std::ranges::any_of(road.sections(),
                          [](const Section& one) { return one.interface->MatchingT(0) != 0.5; }))
    exported.notes.emplace_back("the format has no race line");
  return exported;
}

}  // namespace trackd
