// Reads back, from the front, what AppendBytes() has written. See state_bytes.h.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/base/state_bytes.h"

namespace trackd {

// Appends the size of `part` in four bytes, and then `part`.
inline void AppendSized(std::string_view part, std::string& bytes) {
  AppendBytes(static_cast<std::uint32_t>(part.size()), bytes);
  bytes.append(part);
}

// After one read has failed, all later ones do, and change nothing. So a caller may read many
// values, and ask ok() once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : left_(bytes) {}

  bool ok() const { return ok_; }
  bool at_end() const { return left_.empty(); }

  template <typename Value>
  void Read(Value& value) {
    static_assert(std::is_trivially_copyable_v<Value>);
    const std::string_view bytes = Take(sizeof(Value));
    if (ok_) std::memcpy(&value, bytes.data(), bytes.size());
  }

  void Read(bool& value) {
    std::uint8_t byte = 0;
    Read(byte);
    ok_ = ok_ && byte <= 1;
    if (ok_) value = byte == 1;
  }

  // A count in four bytes, of things that follow and have `least_bytes` each. It fails, and gives
  // 0, if there is no room for so many.
  size_t ReadCount(size_t least_bytes) {
    std::uint32_t count = 0;
    Read(count);
    ok_ = ok_ && count <= left_.size() / least_bytes;
    return ok_ ? count : 0;
  }

  // What AppendSized() wrote.
  std::string_view ReadSized() { return Take(ReadCount(1)); }

 private:
  std::string_view Take(size_t size) {
    ok_ = ok_ && size <= left_.size();
    if (!ok_) return {};
    const std::string_view taken = left_.substr(0, size);
    left_.remove_prefix(size);
    return taken;
  }

  std::string_view left_;
  bool ok_ = true;
};

}  // namespace trackd
