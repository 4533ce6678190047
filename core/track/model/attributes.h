// Measuring and changing the attributes of interfaces and nodes. One edit can give the same
// attributes to a whole track, so its size is worked out before anything is copied.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/track/model/model.h"

namespace trackd {

// What an attribute takes in memory besides the text of its key and its value.
inline constexpr size_t kAttributeOverheadBytes = 128;

// The size that counts towards TrackLimits::max_attribute_bytes. Attributes that share their
// storage count each time, because each copy is stored and exported.
size_t AttributeBytes(const Attributes& attributes);
size_t AttributeBytes(const Interface& iface);  // With its nodes'.

// Lets `iface` use the storage of those attributes of `other` that equal its own.
void ShareAttributes(const Interface& other, Interface& iface);

// Applies one patch to any number of attribute sets. Sets in a row that share their storage are
// patched once, and their results share it too. Not thread-safe.
class AttributePatcher {
 public:
  // A key without a value is removed. The patch must outlive the patcher.
  using Patch = std::map<std::string, std::optional<std::string>>;

  explicit AttributePatcher(const Patch& patch);

  Attributes Apply(const Attributes& attributes);

  // AttributeBytes(Apply(attributes)), without copying any text.
  size_t BytesAfter(const Attributes& attributes) const;

 private:
  const Patch& patch_;
  Attributes written_;  // The patch's keys that have values.
  size_t written_bytes_;
  Attributes last_given_;
  Attributes last_result_;
};

}  // namespace trackd
