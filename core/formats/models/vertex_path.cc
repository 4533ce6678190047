#include "core/formats/models/vertex_path.h"

#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/file_frame.h"
#include "core/formats/base/reading.h"
#include "core/formats/gltf/glb.h"
#include "core/formats/models/ply_header.h"
#include "core/geometry/checks.h"

namespace trackd {
namespace {

using Vertex = std::uint32_t;

// Also with something before the JSON, so that the error is about that.
bool IsGltf(std::string_view head, std::string_view bytes) {
  const auto has = [&](std::string_view text) { return head.find(text) != std::string_view::npos; };
  return gltf::UnpackGlb(bytes) || (has("{") && (has("\"asset\"") || has("\"accessors\"")));
}

struct Chain {
  std::vector<Vertex> vertices;
  std::optional<bool> closed;
  double length = 0;
};

// For each vertex, those that an edge joins it to. Loose ends that coincide are one vertex, as a
// list of lines may give each its own two.
absl::StatusOr<std::vector<std::vector<Vertex>>> Neighbours(VertexGraph& graph) {
  std::vector<int> degrees(graph.vertices.size());
  for (const auto& [a, b] : graph.edges) {
    ++degrees[a];
    ++degrees[b];
  }
  std::map<std::array<double, 3>, Vertex> loose_ends;
  std::vector<std::vector<Vertex>> neighbours(graph.vertices.size());
  for (auto& [a, b] : graph.edges) {
    for (Vertex* end : {&a, &b}) {
      if (degrees[*end] != 1) continue;
      const Vec3& at = graph.vertices[*end];
      const auto [found, is_new] = loose_ends.try_emplace({at.x, at.y, at.z}, *end);
      *end = found->second;
      if (!is_new) loose_ends.erase(found);
    }
    if (a == b || std::ranges::count(neighbours[a], b) > 0) continue;
    neighbours[a].push_back(b);
    neighbours[b].push_back(a);
    if (std::max(neighbours[a].size(), neighbours[b].size()) > 2) {
      return BadFile("vertex {} has three edges; a path is one chain, so delete the others",
                     1 + (neighbours[a].size() > 2 ? a : b));
    }
  }
  return neighbours;
}

// The longest chain, running the way that most of its edges do.
absl::StatusOr<Chain> LongestChain(VertexGraph& graph, std::vector<std::string>& notes) {
  ASSIGN_OR_RETURN(const std::vector<std::vector<Vertex>> neighbours, Neighbours(graph));
  std::ranges::sort(graph.edges);
  std::vector<bool> seen(neighbours.size());
  Chain longest;
  size_t chains = 0;
  for (const size_t degree : {1, 2}) {
    for (Vertex first = 0; first < neighbours.size(); ++first) {
      if (seen[first] || neighbours[first].size() != degree) continue;
      Chain chain{{first}, degree == 2};
      int along = 0;
      for (seen[first] = true;;) {
        const Vertex at = chain.vertices.back();
        const auto next =
            std::ranges::find_if(neighbours[at], [&](Vertex other) { return !seen[other]; });
        if (next == neighbours[at].end()) break;
        seen[*next] = true;
        chain.vertices.push_back(*next);
        chain.length += Distance(graph.vertices[at], graph.vertices[*next]);
        along += std::ranges::binary_search(graph.edges, std::pair(at, *next)) ? 1 : -1;
      }
      if (along < 0)
        std::reverse(chain.vertices.begin() + (degree == 2 ? 1 : 0), chain.vertices.end());
      if (++chains == 1 || chain.length > longest.length) longest = std::move(chain);
    }
  }
  if (chains > 1)
    notes.push_back(
        fmt::format("it has {} chains of edges; all but the longest were dropped", chains));
  return longest;
}

absl::StatusOr<Chain> PathOf(VertexGraph& graph, std::vector<std::string>& notes) {
  std::erase_if(graph.edges, [&](const auto& edge) {
    return graph.in_face[edge.first] && graph.in_face[edge.second];
  });
  const size_t in_faces = std::ranges::count(graph.in_face, true);
  if (in_faces > 0)
    notes.push_back(fmt::format("the {} vertices of its faces were ignored", in_faces));
  Chain chain;
  Chain loose;
  std::vector<bool> used = graph.in_face;
  for (const auto& [a, b] : graph.edges) used[a] = used[b] = true;
  const size_t alone = std::ranges::count(used, false);
  for (Vertex vertex = 0; vertex < graph.vertices.size(); ++vertex) {
    if (!graph.in_face[vertex]) loose.vertices.push_back(vertex);
  }
  if (2 * alone < loose.vertices.size()) {
    ASSIGN_OR_RETURN(chain, LongestChain(graph, notes));
    notes.push_back(
        fmt::format("the path follows its edges, through {} vertices", chain.vertices.size()));
    if (alone > 0)
      notes.push_back(fmt::format("{} of its vertices are on no edge, and were dropped", alone));
  } else {
    chain = std::move(loose);
    notes.push_back(fmt::format("the path is its {} loose vertices, in the file's order",
                                chain.vertices.size()));
    if (!graph.edges.empty()) notes.emplace_back("its few edges were ignored");
  }
  if (chain.vertices.size() >= 2) return chain;
  return BadFile(
      "it has no path: no two vertices that are outside its faces; a model of the ground is added "
      "as a mesh");
}

// A placeholder's faces may lie anywhere, so only the other vertices count.
absl::Status ConvertToWire(VertexGraph& graph, Frame& frame, const ImportOptions& options,
                           ImportedTrack& imported) {
  Box bounds;
  for (size_t i = 0; i < graph.vertices.size(); ++i) {
    if (!graph.in_face[i]) bounds.Add(graph.vertices[i]);
  }
  RETURN_IF_ERROR(PlaceFile(bounds, FileRole::kReplacesTrack, options, frame, imported));
  for (size_t i = 0; i < graph.vertices.size(); ++i) {
    Vec3& vertex = graph.vertices[i];
    vertex = frame.ToWire(vertex);
    if (!InBounds(vertex) && !(graph.in_face[i] && std::isfinite(Length(vertex))))
      return BadFile("{}", MessageOf(CheckPoint(fmt::format("vertex {}", i + 1), vertex)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status VertexGraph::CheckSize(const ImportOptions& options, std::uint64_t more) const {
  const std::uint64_t most = 16 * options.max_interfaces + 100'000;
  if (more <= most && vertices.size() + edges.size() + more <= most) return absl::OkStatus();
  return Error(reason::kLimitExceeded, "it has over {} vertices and edges; export the path alone",
               most);
}

bool LooksLikeModel(std::string_view head, std::string_view bytes) {
  if (IsGltf(head, bytes) || LooksLikePly(head)) return true;
  if (FirstCharacter(head) == '{') return false;
  const std::vector<absl::string_view> lines = absl::StrSplit(ToAbsl(head), '\n');
  return std::ranges::any_of(lines, [](absl::string_view line) {
    const std::vector<std::string_view> words = WordsOf(ToStd(line).substr(0, 256));
    return words.size() >= 4 && LowerCase(words[0]) == "v" &&
           ParsePoint(std::span(words).subspan(1));
  });
}

absl::StatusOr<ImportedTrack> ReadVertexPath(std::string_view bytes, const ImportOptions& options) {
  ASSIGN_OR_RETURN(Frame frame, FrameOf(options, "gltf"));
  const std::string head = DecodeTextFile(bytes.substr(0, 4096));
  const bool is_gltf = IsGltf(head, bytes) || FirstCharacter(head) == '{';
  ASSIGN_OR_RETURN(VertexGraph graph, is_gltf ? ReadGltfVertices(bytes, options)
                                      : LooksLikePly(head)
                                          ? ReadPlyVertices(bytes, options)
                                          : ReadObjVertices(DecodeTextFile(bytes), options));
  ImportedTrack imported;
  RETURN_IF_ERROR(ConvertToWire(graph, frame, options, imported));
  ASSIGN_OR_RETURN(const Chain chain, PathOf(graph, imported.notes));
  RETURN_IF_ERROR(CheckCount(chain.vertices.size(), "vertices in its path", options));
  const double half_m = AssumeWidthM(options, imported.notes) / 2;
  std::vector<CenterlineRow> rows;
  rows.reserve(chain.vertices.size());
  for (const Vertex vertex : chain.vertices)
    rows.push_back({graph.vertices[vertex], half_m, half_m});
  Box bounds;
  for (const CenterlineRow& row : rows) bounds.Add(row.point);
  if (const Vec3 size = bounds.high - bounds.low;
      size.y > 2 * std::min(size.x, size.z) && size.y > std::max(size.x, size.z) / 5) {
    imported.notes.push_back(fmt::format(
        "warning: the path stands {:.0f} m tall; if the file has {} up, give --frame {}", size.y,
        frame.z_is_up() ? 'Y' : 'Z', frame.z_is_up() ? "gltf" : "blender"));
  }
  const bool closed = DecideClosed(rows, options.closed, imported.notes, chain.closed);
  AddNewPath(imported.edit.track, {.name = "main", .closed = closed},
             InterfacesOfRows(rows, closed));
  NoteFolds(
      imported.edit.track,
      [&](size_t index) { return fmt::format("vertex {}", chain.vertices[index] + 1); },
      imported.notes);
  return imported;
}

}  // namespace trackd
