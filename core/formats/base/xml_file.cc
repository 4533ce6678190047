#include "core/formats/base/xml_file.h"

#include "absl/strings/ascii.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "core/base/unicode.h"
#include "core/formats/base/reading.h"

namespace trackd {

namespace {

// ICU's name for an encoding that pugixml converts from. Null for UTF-8, which it takes as it is.
const char* IcuNameOf(pugi::xml_encoding encoding) {
  if (encoding == pugi::encoding_utf16_le) return "UTF-16LE";
  if (encoding == pugi::encoding_utf16_be) return "UTF-16BE";
  if (encoding == pugi::encoding_utf32_le) return "UTF-32LE";
  if (encoding == pugi::encoding_utf32_be) return "UTF-32BE";
  return encoding == pugi::encoding_latin1 ? "ISO-8859-1" : nullptr;
}

}  // namespace

absl::StatusOr<XmlFile> XmlFile::Parse(std::string_view bytes, size_t max_elements) {
  constexpr size_t kAttributesEach = 8;
  if (std::cmp_greater(std::ranges::count(bytes, '<'), 2 * max_elements) ||
      std::cmp_greater(std::ranges::count(bytes, '='), kAttributesEach * max_elements))
    return Error(reason::kLimitExceeded, "it has over {} elements, more than a track may",
                 max_elements);
  XmlFile file;
  const pugi::xml_parse_result result = file.document_->load_buffer(bytes.data(), bytes.size());
  file.bytes_ = bytes;
  file.encoding_ = result.encoding;
  if (result) return file;
  const char first = FirstCharacter(file.TextBefore(std::string::npos));
  if (first == '\0') return BadFile("the file is empty");
  if (result.status == pugi::status_no_document_element && first == '<')
    return BadFile("the file is empty: it is XML with no element");
  return BadFile("line {}: it is not valid XML: {}", file.LineAt(result.offset),
                 LowerCase(result.description()));
}

std::string XmlFile::RootNameOf(std::string_view bytes) {
  const std::string_view head = bytes.substr(0, 1 << 16);
  // What was parsed before the cut stays in the document. As a fragment, it also keeps any text
  // before the root, which no XML file has.
  pugi::xml_document document;
  document.load_buffer(head.data(), head.size(), pugi::parse_minimal | pugi::parse_fragment);
  return LowerCase(document.first_child().name());  // Text has no name.
}

pugi::xml_node XmlFile::Child(const pugi::xml_node& element, std::string_view name) {
  return element.find_child([&](const pugi::xml_node& child) { return Is(child, name); });
}

bool XmlFile::Is(const pugi::xml_node& element, std::string_view name) {
  return LowerCase(element.name()) == name;
}

std::optional<std::string_view> XmlFile::Attribute(const pugi::xml_node& element,
                                                   std::string_view name) {
  for (const pugi::xml_attribute& attribute : element.attributes()) {
    if (LowerCase(attribute.name()) == name)
      return ToStd(absl::StripAsciiWhitespace(attribute.value()));
  }
  return std::nullopt;
}

absl::StatusOr<std::uint32_t> XmlFile::Index(const pugi::xml_node& element, std::string_view name,
                                             size_t end) const {
  const std::optional<std::string_view> text = Attribute(element, name);
  const double number = ParseNumber(text.value_or("")).value_or(-1);
  if (number >= 0 && number < static_cast<double>(end) && number == std::floor(number))
    return static_cast<std::uint32_t>(number);
  return ErrorAt(element, fmt::format("{} is {}; it must be a whole number under {}", name,
                                      text ? Quote(*text) : "missing", end));
}

absl::Status XmlFile::ErrorAt(const pugi::xml_node& element, std::string_view cause) const {
  return BadFile("line {}: {}", LineAt(element.offset_debug()), cause);
}

std::string XmlFile::TextBefore(size_t offset) const {
  const char* encoding = IcuNameOf(encoding_);
  const std::string utf8 = encoding != nullptr ? TranscodeToUtf8(bytes_, encoding) : bytes_;
  return DecodeTextFile(std::string_view(utf8).substr(0, offset));
}

size_t XmlFile::LineAt(std::ptrdiff_t offset) const {
  return 1 + std::ranges::count(TextBefore(std::max<std::ptrdiff_t>(offset, 0)), '\n');
}

}  // namespace trackd
