#include "absl/strings/ascii.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/models/vertex_path.h"

namespace trackd {
namespace {

// Counts from 1, or backwards from the latest. A texture or a normal may follow a slash.
absl::StatusOr<std::uint32_t> VertexOf(std::string_view word, size_t count) {
  const double number = ParseNumber(word.substr(0, word.find('/'))).value_or(0);
  const double index = number < 0 ? static_cast<double>(count) + number : number - 1;
  if (index >= 0 && index < static_cast<double>(count) && index == std::floor(index))
    return static_cast<std::uint32_t>(index);
  return BadFile("{} is not one of the {} vertices above it", Quote(word), count);
}

absl::Status ReadStatement(std::span<const std::string_view> words, VertexGraph& graph) {
  const std::string keyword = LowerCase(words[0]);
  if (keyword == "curv")
    return BadFile("it is a spline, whose vertices are not on it; convert it to a mesh of edges");
  if (keyword == "v") {
    const std::optional<Vec3> point = ParsePoint(words.subspan(1));
    if (!point) return BadFile("a vertex must be three numbers");
    graph.vertices.push_back(*point);
    graph.in_face.push_back(false);
  }
  std::optional<std::uint32_t> previous;
  for (size_t i = 1; i < words.size() && (keyword == "l" || keyword == "f"); ++i) {
    ASSIGN_OR_RETURN(const std::uint32_t vertex, VertexOf(words[i], graph.vertices.size()));
    if (keyword == "f") graph.in_face[vertex] = true;
    if (keyword == "l" && previous) graph.edges.emplace_back(*previous, vertex);
    previous = vertex;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<VertexGraph> ReadObjVertices(std::string_view text, const ImportOptions& options) {
  VertexGraph graph;
  std::vector<std::string_view> words;
  for (size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    line = ToStd(absl::StripAsciiWhitespace(ToAbsl(line.substr(0, line.find('#')))));
    const bool goes_on = line.ends_with('\\') && !text.empty();
    RETURN_IF_ERROR(graph.CheckSize(options, words.size() + line.size() / 8));
    for (const std::string_view word : WordsOf(line.substr(0, line.size() - (goes_on ? 1 : 0))))
      words.push_back(word);
    if (goes_on || words.empty()) continue;
    if (const absl::Status status = ReadStatement(words, graph); !status.ok())
      return Within(fmt::format("line {}", number), status);
    words.clear();
  }
  return graph;
}

}  // namespace trackd
