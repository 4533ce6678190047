#include "core/base/text.h"
#include "core/formats/base/bytes.h"
#include "core/formats/base/reading.h"
#include "core/formats/models/vertex_path.h"

namespace trackd {
namespace {

struct Type {
  size_t bytes = 0;  // Zero for none.
  double (*read)(std::string_view) = nullptr;
};

template <typename Number>
constexpr Type kTypeOf{sizeof(Number), [](std::string_view bytes) {
                         return static_cast<double>(NumberAt<Number>(bytes, 0));
                       }};

Type TypeNamed(std::string_view name) {
  static const auto* const types = new std::map<std::string_view, Type>{
      {"char", kTypeOf<std::int8_t>},     {"int8", kTypeOf<std::int8_t>},
      {"uchar", kTypeOf<std::uint8_t>},   {"uint8", kTypeOf<std::uint8_t>},
      {"short", kTypeOf<std::int16_t>},   {"int16", kTypeOf<std::int16_t>},
      {"ushort", kTypeOf<std::uint16_t>}, {"uint16", kTypeOf<std::uint16_t>},
      {"int", kTypeOf<std::int32_t>},     {"int32", kTypeOf<std::int32_t>},
      {"uint", kTypeOf<std::uint32_t>},   {"uint32", kTypeOf<std::uint32_t>},
      {"float", kTypeOf<float>},          {"float32", kTypeOf<float>},
      {"double", kTypeOf<double>},        {"float64", kTypeOf<double>}};
  return types->contains(name) ? types->at(name) : Type{};
}

struct Property {
  std::string name;
  Type type;
  Type count;  // Of a list.
};

struct Element {
  std::string name;
  std::uint64_t count = 0;
  std::vector<Property> properties;
};

class PlyReader {
 public:
  PlyReader(std::string_view bytes, const ImportOptions& options)
      : rest_(bytes), options_(options) {}

  absl::StatusOr<VertexGraph> Read() {
    RETURN_IF_ERROR(ReadHeader());
    for (const Element& element : elements_) {
      if (element.name != "vertex") continue;
      for (const char* axis : {"x", "y", "z"}) {
        if (std::ranges::count(element.properties, axis, &Property::name) == 0)
          return BadFile("its vertices have no {}", axis);
      }
      RETURN_IF_ERROR(vertex_graph_.CheckSize(options_, element.count));
      vertex_graph_.in_face.resize(vertex_graph_.in_face.size() + element.count);
      RETURN_IF_ERROR(vertex_graph_.CheckSize(options_, vertex_graph_.in_face.size()));
    }
    for (const Element& element : elements_) {
      for (std::uint64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
        if (const absl::Status status = ReadRecord(element); !status.ok())
          return Within(text_ ? fmt::format("line {}", line_)
                              : fmt::format("{} {}", Quote(element.name), i + 1),
                        status);
        RETURN_IF_ERROR(vertex_graph_.CheckSize(options_));
      }
    }
    return std::move(vertex_graph_);
  }

 private:
  std::string_view NextLine() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(rest_.size(), line.size() + 1));
    ++line_;
    return line;
  }

  absl::Status ReadHeader() {
    constexpr size_t kMaxLines = 1024;
    while (!rest_.empty() && line_ < kMaxLines) {
      const std::string line = LowerCase(NextLine().substr(0, 256));
      const std::vector<std::string_view> words = WordsOf(line);
      if (words.empty()) continue;
      if (words[0] == "end_header") return absl::OkStatus();
      if (!ReadHeaderLine(words))
        return BadFile("line {}: {} is not a line of a PLY header", line_, Quote(line));
    }
    return BadFile("its header has no end_header");
  }

  bool ReadHeaderLine(std::span<const std::string_view> words) {
    if (words[0] == "format" && words.size() > 1) {
      text_ = words[1] == "ascii";
      big_endian_ = words[1] == "binary_big_endian";
      return text_ || big_endian_ || words[1] == "binary_little_endian";
    }
    if (words[0] == "element") {
      const double count = words.size() == 3 ? ParseNumber(words[2]).value_or(-1) : -1;
      if (!(count >= 0 && count < 1e12)) return false;
      elements_.push_back({std::string(words[1]), static_cast<std::uint64_t>(count)});
    }
    if (words[0] != "property") return true;
    const bool list = words.size() == 5 && words[1] == "list";
    if (elements_.empty() || (!list && words.size() != 3)) return false;
    const Property property{std::string(words.back()), TypeNamed(words[words.size() - 2]),
                            list ? TypeNamed(words[2]) : Type{}};
    elements_.back().properties.push_back(property);
    return property.type.bytes > 0 && (!list || property.count.bytes > 0);
  }

  absl::StatusOr<double> Next(const Type& type) {
    if (!text_) {
      if (rest_.size() < type.bytes) return BadFile("the file ends here; it is truncated");
      std::string bytes(rest_.substr(0, type.bytes));
      rest_.remove_prefix(type.bytes);
      if (big_endian_) std::ranges::reverse(bytes);
      return type.read(bytes);
    }
    if (word_ == words_.size()) return BadFile("it has too few values; the file may be truncated");
    const std::optional<double> number = ParseDecimal(words_[word_]);
    if (!number) return BadFile("{} is not a number", Quote(words_[word_]));
    ++word_;
    return *number;
  }

  absl::StatusOr<std::uint32_t> VertexOf(double index) const {
    if (index >= 0 && index < static_cast<double>(vertex_graph_.in_face.size()))
      return static_cast<std::uint32_t>(index);
    return BadFile("it names vertex {}, and there are {}", index, vertex_graph_.in_face.size());
  }

  absl::Status ReadRecord(const Element& element) {
    words_.clear();
    word_ = 0;
    while (text_ && words_.empty() && !rest_.empty())
      words_ = WordsOf(NextLine().substr(0, 1 << 20));
    Vec3 point;
    std::vector<std::uint32_t> ends;
    for (const Property& property : element.properties) {
      const bool corners =
          property.name.starts_with("vertex") && (element.name == "face" || element.name == "edge");
      ASSIGN_OR_RETURN(const double count, property.count.bytes > 0 ? Next(property.count) : 1.0);
      for (std::uint64_t i = 0; static_cast<double>(i) < count; ++i) {
        ASSIGN_OR_RETURN(const double value, Next(property.type));
        if (property.name == "x") point.x = value;
        if (property.name == "y") point.y = value;
        if (property.name == "z") point.z = value;
        if (!corners) continue;
        ASSIGN_OR_RETURN(const std::uint32_t vertex, VertexOf(value));
        if (element.name == "face") vertex_graph_.in_face[vertex] = true;
        if (element.name == "edge" && ends.size() < 2) ends.push_back(vertex);
      }
    }
    if (element.name == "vertex") vertex_graph_.vertices.push_back(point);
    if (ends.size() == 2) vertex_graph_.edges.emplace_back(ends[0], ends[1]);
    return absl::OkStatus();
  }

  std::string_view rest_;
  const ImportOptions& options_;
  size_t line_ = 0;
  bool text_ = true;
  bool big_endian_ = false;
  std::vector<Element> elements_;
  std::vector<std::string_view>
      words_;  // Of the line that is being read, and the next one's index.
  size_t word_ = 0;
  VertexGraph vertex_graph_;
};

}  // namespace

absl::StatusOr<VertexGraph> ReadPlyVertices(std::string_view bytes, const ImportOptions& options) {
  // Only a file that is all text can have been saved in another encoding.
  const bool binary = LowerCase(bytes.substr(0, 4096)).find("format binary") != std::string::npos;
  const std::string text = binary ? "" : DecodeTextFile(bytes);
  return PlyReader(binary ? bytes : std::string_view(text), options).Read();
}

}  // namespace trackd
