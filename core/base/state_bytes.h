// Plain values as bytes, for live state that a client carries from one tick to a later one. They
// are in the processor's own byte order, and are sealed with a checksum.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

namespace trackd {

inline constexpr size_t kSealBytes = 8;

template <typename Value>
void AppendBytes(const Value& value, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(Value));
}

// Takes a value off the end of `bytes`. False if they are too few.
template <typename Value>
bool TakeLast(std::string_view& bytes, Value& value) {
  if (bytes.size() < sizeof(Value)) return false;
  std::memcpy(&value, bytes.data() + bytes.size() - sizeof(Value), sizeof(Value));
  bytes.remove_suffix(sizeof(Value));
  return true;
}

// Appends the checksum of `bytes`.
void Seal(std::string& bytes);

// Takes it off again. False if it is missing or wrong.
bool Unseal(std::string_view& bytes);

}  // namespace trackd
