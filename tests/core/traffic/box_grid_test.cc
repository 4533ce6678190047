#include "core/traffic/bodies/box_grid.h"

#include "core/traffic/bodies/outline.h"
#include "tests/support/checks.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST(BoxGrid, FindsWhatAScanFindsAsBoxesOfAllSizesMoveComeAndGo) {
  Random random(1);
  const auto any_box = [&] {
    const Vec3 middle = Horizontal(random.Within(2000));
    const double size_m = std::exp(random.Between(-1, 7));
    const Vec3 half{size_m * random.Between(0.1, 1), 1, size_m * random.Between(0.1, 1)};
    return Box{middle - half, middle + half};
  };
  BoxGrid grid;
  std::map<std::uint32_t, Box> boxes;
  size_t found_in_all = 0;
  for (std::uint32_t round = 0; round < 3000; ++round) {
    const auto item = static_cast<std::uint32_t>(random.Below(1 + round / 8));
    grid.Grow(item + 1);
    if (random.Chance(0.2)) {
      grid.Unlink(item);
      boxes.erase(item);
    } else {
      boxes[item] = any_box();
      if (grid.Set(item, boxes[item], 16)) grid.Link(item);
    }
    const Box sought = any_box();
    std::vector<std::uint32_t> found;
    grid.ForEachIn(sought, [&](std::uint32_t other) {
      found.push_back(other);
      return true;
    });
    std::ranges::sort(found);
    std::vector<std::uint32_t> scanned;
    for (const auto& [other, box] : boxes) {
      if (Overlap(box, sought)) scanned.push_back(other);
    }
    ASSERT_EQ(found, scanned) << round;
    found_in_all += found.size();
  }
  EXPECT_GT(found_in_all, 3000U);
}

}  // namespace
}  // namespace trackd
