// Crests, steering lock and slippery slopes, as a user of trackctl meets them.
#include <numbers>

#include "tests/e2e/support/command_line.h"

namespace trackd {
namespace {

class Hills : public CommandLine {
 protected:
  // A straight along x, with an interface at every metre.
  void ImportHeights(const std::function<double(double x)>& height_m) {
    std::string table = "x_m,y_m,z_m,width_m\n";
    for (int x = 0; x <= 400; ++x) table += fmt::format("{},0,{:.5f},10\n", x, height_m(x));
    folder.Put("road.csv", table);
    Ctl("import s @road.csv");
  }
};

TEST_F(Hills, AHumpSlowsTheCarAndIsReportedUntilItIsMarkedAsAJump) {
  ImportHeights([](double x) {
    return 1 + std::cos(std::numbers::pi * std::clamp((x - 200) / 20, -1.0, 1.0));
  });
  const auto at_top = [&] { return Ctl("speed s --at=200,2,0")["target_speed_mps"].get<double>(); };
  EXPECT_NEAR(at_top(), 19.5, 0.4);
  EXPECT_TRUE(Has(Run("trackctl validate s --line 1"), "warning: interface 201 is on a crest"));
  Ctl("zone add s --kind jump --from 181 --to 221");
  EXPECT_GT(at_top(), 65);
  EXPECT_EQ(Ctl("validate s --strict")["warnings"], 0);
}

TEST_F(Hills, ALapNamesTheSlopeThatNoSpeedCanHold) {
  ImportHeights([](double x) { return 0.2 * std::clamp(x - 100, 0.0, 250.0); });
  Ctl("weather s 0.05");
  Ctl("vehicle set s slow --top-speed 10");
  EXPECT_TRUE(Has(Run("trackctl laps s --vehicle slow"), "the vehicle crawls at interface 13"));
}

}  // namespace
}  // namespace trackd
