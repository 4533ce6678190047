#include "core/geometry/simd.h"

#include <gtest/gtest.h>

#include <array>

#include "core/geometry/simd_portable.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

using LaneWords = std::array<std::uint32_t, 4>;

// All that simd.h offers, on either kind of vector.
template <typename Vector>
std::vector<LaneWords> ResultsOfLanes(const std::array<float, 8>& n) {
  const Vector a{n[0], n[1], n[2], n[3]};
  const Vector b{n[4], n[5], n[6], n[7]};
  Vector sum = a;
  sum += b;
  sum[1] = n[7];
  std::vector<LaneWords> results;
  const auto add = [&](const auto&... values) {
    (results.push_back(std::bit_cast<LaneWords>(values)), ...);
  };
  // Which NaN comes out of arithmetic is the compiler's choice, so it has none.
  if (std::ranges::all_of(n, [](float x) { return std::isnormal(x); }))
    add(a + b, a - b, a * b, a / b, a * 3.0F, 2.0F - a, -a, sum);
  add(a<b, a <= b, a> b, a >= b, a == b, a < 0.5F, (a < b) & (a > 0.0F), (a < b) | (a == b));
  add(((a < b) & ~15) + 3, Min(a, b), Max(a, b), Least(a), Select(a == b, b, a));
  results.push_back({All(a <= b) ? 1U : 0U});
  return results;
}

TEST(Simd, ThePortableFormGivesTheSameBits) {
  constexpr float kEndless = std::numeric_limits<float>::infinity();
  const std::array special = {0.0F, -0.0F, 1.0F, kEndless, -kEndless, std::nanf(""), 1e-40F};
  Random random(1);
  for (int round = 0; round < 3000; ++round) {
    std::array<float, 8> numbers{};
    for (float& number : numbers) {
      number = round % 2 == 0 && random.Chance(0.5) ? special.at(random.Below(special.size()))
                                                    : static_cast<float>(random.Between(-2, 2));
    }
    ASSERT_EQ(ResultsOfLanes<portable_simd::Float4>(numbers), ResultsOfLanes<Float4>(numbers));
    ASSERT_EQ(std::bit_cast<std::uint64_t>(portable_simd::Clamp01(numbers[0])),
              std::bit_cast<std::uint64_t>(Clamp01(numbers[0])));
  }
  const Pair native = Pair{1, 2} / Pair{3, 7};
  const portable_simd::Pair portable = portable_simd::Pair{1, 2} / portable_simd::Pair{3, 7};
  EXPECT_EQ(std::pair(portable[0], portable[1]), std::pair(+native[0], +native[1]));
}

}  // namespace
}  // namespace trackd
