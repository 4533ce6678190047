#include "core/base/text.h"
#include "core/formats/base/reading.h"
#include "core/formats/models/ply_header.h"
#include "core/formats/models/vertex_path.h"

namespace trackd {
namespace {

class PlyReader {
 public:
  PlyReader(const PlyHeader& header, std::string_view body, const ImportOptions& options)
      : header_(header),
        text_(!header.is_binary()),
        rest_(body),
        options_(options),
        line_(header.lines) {}

  absl::StatusOr<VertexGraph> Read() {
    for (const PlyElement& element : header_.elements) {
      if (element.name != "vertex") continue;
      for (const char* axis : {"x", "y", "z"}) {
        if (std::ranges::count(element.properties, axis, &PlyProperty::name) == 0)
          return BadFile("its vertices have no {}", axis);
      }
      RETURN_IF_ERROR(graph_.CheckSize(options_, element.count));
      graph_.in_face.resize(graph_.in_face.size() + element.count);
      RETURN_IF_ERROR(graph_.CheckSize(options_, graph_.in_face.size()));
    }
    for (const PlyElement& element : header_.elements) {
      for (std::uint64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
        if (const absl::Status status = ReadRecord(element); !status.ok())
          return Within(text_ ? fmt::format("line {}", line_)
                              : fmt::format("{} {}", Quote(element.name), i + 1),
                        status);
        RETURN_IF_ERROR(graph_.CheckSize(options_));
      }
    }
    return std::move(graph_);
  }

 private:
  std::string_view NextLine() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(rest_.size(), line.size() + 1));
    ++line_;
    return line;
  }

  absl::StatusOr<double> Next(const PlyType& type) {
    if (!text_) {
      if (rest_.size() < type.bytes) return BadFile("the file ends here; it is truncated");
      std::string bytes(rest_.substr(0, type.bytes));
      rest_.remove_prefix(type.bytes);
      if (header_.is_big_endian()) std::ranges::reverse(bytes);
      return type.read(bytes);
    }
    if (word_ == words_.size()) return BadFile("it has too few values; the file may be truncated");
    const std::optional<double> number = ParseDecimal(words_[word_]);
    if (!number) return BadFile("{} is not a number", Quote(words_[word_]));
    ++word_;
    return *number;
  }

  absl::StatusOr<std::uint32_t> VertexOf(double index) const {
    if (index >= 0 && index < static_cast<double>(graph_.in_face.size()))
      return static_cast<std::uint32_t>(index);
    return BadFile("it names vertex {}, and there are {}", index, graph_.in_face.size());
  }

  absl::Status ReadRecord(const PlyElement& element) {
    words_.clear();
    word_ = 0;
    while (text_ && words_.empty() && !rest_.empty())
      words_ = WordsOf(NextLine().substr(0, 1 << 20));
    Vec3 point;
    std::vector<std::uint32_t> ends;
    for (const PlyProperty& property : element.properties) {
      const bool corners =
          property.name.starts_with("vertex") && (element.name == "face" || element.name == "edge");
      ASSIGN_OR_RETURN(const double count, property.count ? Next(*property.count) : 1.0);
      for (std::uint64_t i = 0; static_cast<double>(i) < count; ++i) {
        ASSIGN_OR_RETURN(const double value, Next(property.value));
        if (property.name == "x") point.x = value;
        if (property.name == "y") point.y = value;
        if (property.name == "z") point.z = value;
        if (!corners) continue;
        ASSIGN_OR_RETURN(const std::uint32_t vertex, VertexOf(value));
        if (element.name == "face") graph_.in_face[vertex] = true;
        if (element.name == "edge" && ends.size() < 2) ends.push_back(vertex);
      }
    }
    if (element.name == "vertex") graph_.vertices.push_back(point);
    if (ends.size() == 2) graph_.edges.emplace_back(ends[0], ends[1]);
    return absl::OkStatus();
  }

  const PlyHeader& header_;
  const bool text_;
  std::string_view rest_;
  const ImportOptions& options_;
  size_t line_;
  // The words of the line that is being read, and the next one's index.
  std::vector<std::string_view> words_;
  size_t word_ = 0;
  VertexGraph graph_;
};

}  // namespace

absl::StatusOr<VertexGraph> ReadPlyVertices(std::string_view bytes, const ImportOptions& options) {
  const bool binary = IsBinaryPly(bytes);
  const std::string text = binary ? "" : DecodeTextFile(bytes);
  const std::string_view content = binary ? bytes : text;
  ASSIGN_OR_RETURN(const PlyHeader header, ReadPlyHeader(content));
  return PlyReader(header, content.substr(header.bytes), options).Read();
}

}  // namespace trackd
