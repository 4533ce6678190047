#include "core/base/text.h"
#include "core/formats/base/file_frame.h"
#include "core/formats/base/reading.h"
#include "core/formats/stk/stk.h"
#include "core/formats/stk/stk_graph.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

struct Quad {
  Vec3 Entry() const { return Lerp(corners[0], corners[1], 0.5); }
  Vec3 Exit() const { return Lerp(corners[2], corners[3], 0.5); }

  std::array<Vec3, 4> corners;  // Entry left and right, exit right and left.
  bool invisible = false;
  bool ai_ignore = false;
  std::string direction;
};

absl::StatusOr<Vec3> ReadCorner(std::string_view text, std::span<const Quad> earlier,
                                const Frame& frame) {
  if (const size_t colon = text.find(':'); colon != std::string_view::npos) {
    const double quad = ParseNumber(text.substr(0, colon)).value_or(-1);
    const double corner = ParseNumber(text.substr(colon + 1)).value_or(-1);
    if (quad >= 0 && quad < static_cast<double>(earlier.size()) && corner >= 0 && corner <= 3 &&
        quad == std::floor(quad) && corner == std::floor(corner))
      return earlier[static_cast<size_t>(quad)].corners.at(static_cast<size_t>(corner));
    return Invalid("it must name corner 0 to 3 of an earlier quad");
  }
  const std::vector<std::string_view> words = WordsOf(text);
  const std::optional<Vec3> point = words.size() == 3 ? ParsePoint(words) : std::nullopt;
  if (!point) return Invalid("it must be \"x y z\", or \"quad:corner\"");
  RETURN_IF_ERROR(CheckPoint("it", frame.ToWire(*point)));
  return frame.ToWire(*point);
}

absl::StatusOr<bool> ReadFlag(const XmlFile& file, const pugi::xml_node& element,
                              const char* name) {
  const std::string text = LowerCase(XmlFile::Attribute(element, name).value_or("no"));
  if (std::ranges::count(WordsOf("yes y true t 1 on"), text) > 0) return true;
  if (text.empty() || std::ranges::count(WordsOf("no n false f 0 off"), text) > 0) return false;
  return file.ErrorAt(element, fmt::format("{} is {}; it must be yes or no", name, Quote(text)));
}

absl::StatusOr<std::vector<Quad>> ReadQuads(const XmlFile& file, const Frame& frame,
                                            const ImportOptions& options) {
  std::vector<Quad> quads;
  for (const pugi::xml_node& element : file.root().children()) {
    if (!XmlFile::Is(element, "quad")) continue;
    RETURN_IF_ERROR(CheckCount(quads.size() + 1, "quads", options));
    Quad quad{.direction = LowerCase(
                  ToUtf8(XmlFile::Attribute(element, "direction").value_or(""), kMaxNameBytes))};
    for (size_t i = 0; i < quad.corners.size(); ++i) {
      const std::optional<std::string_view> text =
          XmlFile::Attribute(element, fmt::format("p{}", i));
      const absl::StatusOr<Vec3> corner = ReadCorner(text.value_or(""), quads, frame);
      if (!corner.ok()) {
        return file.ErrorAt(
            element, fmt::format("p{} of quad {} is {}; {}", i, quads.size(),
                                 text ? Quote(*text) : "missing", MessageOf(corner.status())));
      }
      quad.corners[i] = *corner;
    }
    if (quad.corners[0] == quad.corners[1])
      return file.ErrorAt(element, fmt::format("quad {} has no width, as p0 is p1", quads.size()));
    ASSIGN_OR_RETURN(quad.invisible, ReadFlag(file, element, "invisible"));
    ASSIGN_OR_RETURN(quad.ai_ignore, ReadFlag(file, element, "ai-ignore"));
    quads.push_back(std::move(quad));
  }
  if (quads.empty()) return file.ErrorAt(file.root(), "it has no quads");
  return quads;
}

// In a frame of the other hand, every quad would face down.
void PutUpright(std::vector<Quad>& quads, std::vector<std::string>& notes) {
  const auto faces_down = [](const Quad& quad) {
    return Cross(quad.Exit() - quad.Entry(), quad.corners[1] - quad.corners[0]).y < 0;
  };
  if (2 * static_cast<size_t>(std::ranges::count_if(quads, faces_down)) <= quads.size()) return;
  for (Quad& quad : quads)
    quad.corners = {quad.corners[1], quad.corners[0], quad.corners[3], quad.corners[2]};
  notes.emplace_back(
      "warning: p0 is on the right in this frame, so left and right were swapped; check --frame");
}

Interface InterfaceOn(const Quad& quad, bool entry, const Vec3& look) {
  Interface iface = entry ? InterfaceBetween(quad.corners[0], quad.corners[1], look)
                          : InterfaceBetween(quad.corners[3], quad.corners[2], look);
  iface.nodes.emplace_back();
  iface.hidden = quad.invisible;
  if (!quad.direction.empty()) iface.attributes = Attributes({{kStkDirectionKey, quad.direction}});
  return iface;
}

// `gaps` counts the quads that do not begin where the one before ends.
std::vector<Interface> InterfacesOf(const QuadRun& run, std::span<const Quad> quads, size_t& gaps) {
  const auto along = [](const Quad& quad) { return DirectionOr(quad.Exit() - quad.Entry(), {}); };
  std::vector<Interface> interfaces;
  const Quad* before = run.closed ? &quads[run.quads.back()] : nullptr;
  for (const std::uint32_t index : run.quads) {
    const Quad& quad = quads[index];
    interfaces.push_back(
        InterfaceOn(quad, true, along(quad) + (before != nullptr ? along(*before) : Vec3{})));
    if (before != nullptr && Distance(before->corners[3], quad.corners[0]) +
                                     Distance(before->corners[2], quad.corners[1]) >
                                 0.01)
      ++gaps;
    before = &quad;
  }
  const Quad& last = quads[run.quads.back()];
  const bool has_length = last.corners[3] != last.corners[0] || last.corners[2] != last.corners[1];
  if (!run.closed && has_length && last.corners[3] != last.corners[2])
    interfaces.push_back(InterfaceOn(last, false, along(last)));
  return interfaces;
}

Track Assemble(const std::vector<QuadRun>& runs, std::span<const Quad> quads,
               std::vector<std::string>& notes) {
  Track track;
  std::vector<std::uint64_t> first_ids;
  size_t gaps = 0;
  size_t used = 0;
  for (const QuadRun& run : runs) {
    first_ids.push_back(track.next_ids().iface);
    used += run.quads.size();
    const bool ignored =
        std::ranges::any_of(run.quads, [&](std::uint32_t quad) { return quads[quad].ai_ignore; });
    const bool for_reverse = std::ranges::any_of(
        run.quads, [&](std::uint32_t quad) { return quads[quad].direction == kStkReverse; });
    const bool main = first_ids.size() == 1;
    if (ignored && main) notes.emplace_back("ai-ignore on the main path was dropped");
    const Path path{.name = run.name.empty() && main ? "main" : run.name,
                    .closed = run.closed,
                    .ai_avoid = (ignored || for_reverse) && !main};
    if (!run.quads.empty()) {
      AddNewPath(track, path, InterfacesOf(run, quads, gaps));
    } else if (run.from) {
      const Quad& left = quads[runs[run.from->run].quads[run.from->index]];
      AddNewPath(
          track, path,
          {InterfaceOn(left, left.corners[2] == left.corners[3], left.Exit() - left.Entry())});
    }
  }
  auto run = runs.begin();
  for (const auto& [id, chain] : track.paths()) {
    Path path = chain.path;
    if (run->from) path.from = InterfaceId{first_ids[run->from->run] + run->from->index};
    if (run->rejoin) path.rejoin = InterfaceId{first_ids[run->rejoin->run] + run->rejoin->index};
    track.PutPath(path);
    ++run;
  }
  if (gaps > 0)
    notes.push_back(fmt::format(
        "the exit edge of {} of the quads is not where the next begins, and was dropped", gaps));
  if (used < quads.size())
    notes.push_back(
        fmt::format("warning: the graph does not reach {} of the quads, which were dropped",
                    quads.size() - used));
  return track;
}

}  // namespace

absl::StatusOr<ImportedTrack> ReadStk(std::string_view bytes, const ImportOptions& options) {
  if (options.side_files.size() > 1)
    return Invalid("it has {} side files; only {} goes with it", options.side_files.size(),
                   kStkGraphFile);
  const size_t max_elements = 2 * options.max_interfaces + 64;
  ASSIGN_OR_RETURN(XmlFile file, XmlFile::Parse(bytes, max_elements));
  absl::StatusOr<XmlFile> graph = XmlFile();
  if (!options.side_files.empty()) {
    graph = XmlFile::Parse(options.side_files[0].bytes, max_elements);
    RETURN_IF_ERROR(Within(Quote(options.side_files[0].name), graph.status()));
    if (XmlFile::Is(file.root(), "graph")) std::swap(file, *graph);
    if (!XmlFile::Is(graph->root(), "graph"))
      return BadFile("{} is no <graph>", Quote(options.side_files[0].name));
  }
  if (!XmlFile::Is(file.root(), "quads"))
    return file.ErrorAt(
        file.root(),
        fmt::format(
            "it is XML with {} at its top; a track is SuperTuxKart's quads.xml or a Tiled map",
            Quote(file.root().name())));

  ImportedTrack imported;
  ASSIGN_OR_RETURN(const Frame frame,
                   PlaceGameFile("stk", FileRole::kReplacesTrack, options, imported));
  ASSIGN_OR_RETURN(std::vector<Quad> quads, ReadQuads(file, frame, options));
  PutUpright(quads, imported.notes);
  absl::StatusOr<std::vector<QuadRun>> runs = std::vector<QuadRun>{{.closed = true}};
  if (options.side_files.empty()) {
    for (std::uint32_t quad = 0; quad < quads.size(); ++quad) (*runs)[0].quads.push_back(quad);
    imported.notes.push_back(
        fmt::format("there is no {}, so all quads form one path", kStkGraphFile));
  } else {
    runs = ReadQuadRuns(*graph, quads.size(), options.max_interfaces + 1, imported.notes);
    RETURN_IF_ERROR(Within("its graph", runs.status()));
  }
  (*runs)[0].closed = options.closed.value_or((*runs)[0].closed);
  imported.edit.track = Assemble(*runs, quads, imported.notes);
  imported.notes.emplace_back("the format has no race line, so line 0 is in the middle");
  NoteFolds(
      imported.edit.track,
      [&](size_t index) { return fmt::format("quad {}", (*runs)[0].quads[index]); },
      imported.notes);
  return imported;
}

}  // namespace trackd
