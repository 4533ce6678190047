// Makes the copy of a model that far_coordinates.h describes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trackd {

enum class Remainders : std::uint8_t {
  kReplaced,
  kNothingLost,  // The file has no number that is finer than single precision.
  kFailed,
};

// Replaces each number from `modulus` up that may be a coordinate with a small one, which differs
// from it by a multiple of `modulus`. `content` has been through PrepareModel().
Remainders ReplaceWithRemainders(std::string_view extension, double modulus, std::string& content);

}  // namespace trackd
