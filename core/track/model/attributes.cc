#include "core/track/model/attributes.h"

#include <algorithm>

namespace trackd {
namespace {

size_t BytesOfAttribute(const Attributes::Map::value_type& attribute) {
  return kAttributeOverheadBytes + attribute.first.size() + attribute.second.size();
}

Attributes WrittenBy(const AttributePatcher::Patch& patch) {
  Attributes::Map map;
  for (const auto& [key, value] : patch) {
    if (value) map.emplace_hint(map.end(), key, *value);
  }
  return Attributes(std::move(map));
}

}  // namespace

size_t AttributeBytes(const Attributes& attributes) {
  size_t bytes = 0;
  for (const auto& attribute : attributes.map()) bytes += BytesOfAttribute(attribute);
  return bytes;
}

size_t AttributeBytes(const Interface& iface) {
  size_t bytes = AttributeBytes(iface.attributes);
  for (const Node& node : iface.nodes) bytes += AttributeBytes(node.attributes);
  return bytes;
}

void ShareAttributes(const Interface& other, Interface& iface) {
  const auto share = [](const Attributes& from, Attributes& to) {
    if (to == from) to = from;
  };
  share(other.attributes, iface.attributes);
  for (size_t i = 0; i < std::min(other.nodes.size(), iface.nodes.size()); ++i)
    share(other.nodes[i].attributes, iface.nodes[i].attributes);
}

AttributePatcher::AttributePatcher(const Patch& patch)
    : patch_(patch),
      written_(WrittenBy(patch)),
      written_bytes_(AttributeBytes(written_)),
      last_result_(written_) {}

Attributes AttributePatcher::Apply(const Attributes& attributes) {
  if (patch_.empty()) return attributes;
  if (attributes == last_given_) return last_result_;
  Attributes::Map map = written_.map();
  for (const auto& attribute : attributes.map()) {
    if (!patch_.contains(attribute.first)) map.insert(attribute);
  }
  last_given_ = attributes;
  return last_result_ = Attributes(std::move(map));
}

size_t AttributePatcher::BytesAfter(const Attributes& attributes) const {
  size_t bytes = written_bytes_;
  for (const auto& attribute : attributes.map()) {
    if (!patch_.contains(attribute.first)) bytes += BytesOfAttribute(attribute);
  }
  return bytes;
}

}  // namespace trackd
