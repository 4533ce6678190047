// A parsed XML file, for the readers of SuperTuxKart tracks and Tiled maps. Its errors name the
// line that is at fault.
#pragma once

#include <pugixml.hpp>

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"

namespace trackd {

// Names of elements and attributes are compared in any letter case. No entity is expanded but XML's
// own five, and no other file is read.
class XmlFile {
 public:
  // `bytes` are the file as it was saved: pugixml finds its encoding. A file of over
  // `max_elements` is refused before it is built.
  static absl::StatusOr<XmlFile> Parse(std::string_view bytes, size_t max_elements);

  // In lower case, from as much of a file as holds that name. Empty if it is not XML.
  static std::string RootNameOf(std::string_view bytes);

  pugi::xml_node root() const { return document_->document_element(); }

  static bool Is(const pugi::xml_node& element, std::string_view name);

  // The first of that name, or else an empty node.
  static pugi::xml_node Child(const pugi::xml_node& element, std::string_view name);

  // Without the spaces round it.
  static std::optional<std::string_view> Attribute(const pugi::xml_node& element,
                                                   std::string_view name);

  // An attribute that must be a whole number under `end`.
  absl::StatusOr<std::uint32_t> Index(const pugi::xml_node& element, std::string_view name,
                                      size_t end) const;

  absl::Status ErrorAt(const pugi::xml_node& element, std::string_view cause) const;

 private:
  // For error messages. pugixml's offsets count in the file once it is converted to UTF-8.
  std::string TextBefore(size_t offset) const;
  size_t LineAt(std::ptrdiff_t offset) const;

  std::string bytes_;
  pugi::xml_encoding encoding_ = pugi::encoding_utf8;
  std::unique_ptr<pugi::xml_document> document_ = std::make_unique<pugi::xml_document>();
};

}  // namespace trackd
