// Numbers in binary files, which like every machine that trackd runs on are little-endian.
#pragma once

#include <bit>
#include <cstring>
#include <string>
#include <string_view>

namespace trackd {

static_assert(std::endian::native == std::endian::little);

// Zero if `bytes` ends too soon.
template <typename Number>
Number NumberAt(std::string_view bytes, size_t offset) {
  Number number{};
  if (offset <= bytes.size() && sizeof number <= bytes.size() - offset)
    std::memcpy(&number, &bytes[offset], sizeof number);
  return number;
}

template <typename Number, typename... Values>
void AppendAs(std::string& bytes, Values... values) {
  for (const Number number : {static_cast<Number>(values)...}) {
    bytes.resize(bytes.size() + sizeof number);
    std::memcpy(&bytes[bytes.size() - sizeof number], &number, sizeof number);
  }
}

}  // namespace trackd
