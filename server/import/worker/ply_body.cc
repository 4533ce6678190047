#include "server/import/worker/ply_body.h"

#include <algorithm>

#include "server/import/worker/scanning.h"

namespace trackd {
namespace {

bool IsUsedPlyElement(const PlyElement& element) {
  const std::string& name = element.name;
  return name == "vertex" || name == "face" || name == "tristrips" || name == "material";
}

// Takes one property's values off the front of `body`. False if they are not all there.
bool TakeTextProperty(const PlyProperty& property, std::string_view& body) {
  std::uint64_t values = 1;
  if (property.count) {
    const std::string_view word = TakeWord(body);
    if (word.empty()) return false;
    values = CountOf(word);
  }
  while (values > 0 && !TakeWord(body).empty()) --values;
  return values == 0;
}

bool TakeBinaryProperty(const PlyProperty& property, bool big_endian, std::string_view& body) {
  std::uint64_t values = 1;
  if (property.count) {
    if (body.size() < property.count->bytes) return false;
    values = IntegerAt(body, 0, property.count->bytes, big_endian);
    body.remove_prefix(property.count->bytes);
  }
  if (values > body.size() / property.value.bytes) return false;
  body.remove_prefix(values * property.value.bytes);
  return true;
}

// Takes all of one element's data off `body`, which is the end of `content`. As WalkPly().
bool TakePlyElement(const PlyElement& element, const PlyHeader& header, std::string_view content,
                    std::string_view& body,
                    absl::FunctionRef<void(const PlyProperty&, size_t)> visit) {
  const bool binary = header.is_binary();
  const bool big_endian = header.is_big_endian();
  for (std::uint64_t i = 0; i < element.count && !element.properties.empty(); ++i) {
    for (const PlyProperty& property : element.properties) {
      const size_t offset = content.size() - body.size();
      if (!(binary ? TakeBinaryProperty(property, big_endian, body)
                   : TakeTextProperty(property, body)))
        return false;
      visit(property, offset);
    }
  }
  return true;
}

// Assimp takes a comment or an empty line for the end of an element's properties, and does not step
// over the data of an element that it does not know. So those are left out.
std::string PlainPlyHeader(const PlyHeader& header) {
  std::string plain = fmt::format("ply\nformat {} 1.0\n", header.format);
  // It takes a first byte of 0x0A for part of the header, so a harmless byte comes first.
  if (header.is_binary()) plain += "element edge 1\nproperty uchar unused\n";
  for (const PlyElement& element : header.elements) {
    if (!IsUsedPlyElement(element)) continue;
    plain += fmt::format("element {} {}\n", element.name, element.count);
    for (const PlyProperty& property : element.properties) {
      const std::string list = property.count ? "list " + property.count->name + " " : "";
      plain += fmt::format("property {}{} {}\n", list, property.value.name, property.name);
    }
  }
  return plain + (header.is_binary() ? "end_header\nx" : "end_header\n");
}

}  // namespace

bool WalkPly(const PlyHeader& header, std::string_view content,
             absl::FunctionRef<void(const PlyProperty&, size_t)> visit) {
  std::string_view body = content.substr(header.bytes);
  return std::ranges::all_of(header.elements, [&](const PlyElement& element) {
    return TakePlyElement(element, header, content, body, visit);
  });
}

std::string PlainPly(const PlyHeader& header, std::string_view content) {
  const bool binary = header.is_binary();
  std::string plain = PlainPlyHeader(header);
  std::string_view body = content.substr(header.bytes);
  plain.reserve(plain.size() + body.size() + 1);
  const auto append = [&](std::string_view data) {
    if (binary) plain += data;
    while (!binary && !data.empty()) {
      if (const std::string_view line = TakeLine(data); !line.empty()) plain.append(line) += '\n';
    }
  };
  if (std::ranges::all_of(header.elements, IsUsedPlyElement)) {
    append(body);
    return plain;
  }
  for (const PlyElement& element : header.elements) {
    const std::string_view start = body;
    TakePlyElement(element, header, content, body, [](const PlyProperty&, size_t) {});
    if (IsUsedPlyElement(element)) append(start.substr(0, start.size() - body.size()));
  }
  return plain;
}

}  // namespace trackd
