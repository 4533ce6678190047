#include "core/base/state_bytes.h"

#include <array>
#include <bit>
#include <cstdint>

namespace trackd {
namespace {

// Each step is one-to-one, so a change to any one word always changes the sum. Four sums run side
// by side, since a client may ask for every car's state on every tick.
std::uint64_t ChecksumOf(std::string_view bytes) {
  using Words = std::array<std::uint64_t, 4>;
  const auto mix = [](std::uint64_t sum, std::uint64_t word) {
    return std::rotl((sum ^ word) * 0x9E3779B97F4A7C15U, 29);
  };
  Words sums{1, 2, 3, bytes.size()};
  const auto add = [&](const char* data, size_t size) {
    Words words{};
    std::memcpy(words.data(), data, size);
    sums = {mix(sums[0], words[0]), mix(sums[1], words[1]), mix(sums[2], words[2]),
            mix(sums[3], words[3])};
  };
  for (; bytes.size() >= sizeof(Words); bytes.remove_prefix(sizeof(Words)))
    add(bytes.data(), sizeof(Words));
  add(bytes.data(), bytes.size());
  return mix(mix(mix(mix(0, sums[0]), sums[1]), sums[2]), sums[3]);
}

}  // namespace

void Seal(std::string& bytes) { AppendBytes(ChecksumOf(bytes), bytes); }

bool Unseal(std::string_view& bytes) {
  std::uint64_t checksum = 0;
  return TakeLast(bytes, checksum) && checksum == ChecksumOf(bytes);
}

}  // namespace trackd
