#include "tests/e2e/support/command_line.h"
#include "tests/support/shapes.h"

namespace trackd {
namespace {

TEST_F(CommandLine, InsertsBypassesAndRejoinsAsTheEditorDoes) {
  Import(OpenTrack({{0, 0, 0}, {0, 0, 20}, {0, 0, 60}, {0, 0, 80}}));
  Must(AddMesh({{"ground.obj", PlaneObj(2)}}));
  const auto path = [&](int index) { return Ctl("show s").at("paths").at(index); };

  EXPECT_EQ(Ctl("interface create s --insert --at=0,0,40").at("interface_id"), 5);
  EXPECT_EQ(path(0).at("interfaces").at(2).at("id"), 5);

  EXPECT_TRUE(Has(Run("trackctl path branch s --from 1 --rejoin 4 --left --name pit"),
                  "created path 2 with 3 interfaces"));
  EXPECT_EQ(path(1).at("name"), "pit");
  const Json widest = path(1).at("interfaces").at(1).at("position");
  EXPECT_NEAR(widest.at("x").get<double>(), -15, 1e-4);  // 1.5 widths to the left.
  EXPECT_NEAR(widest.at("y").get<double>(), 2, 1e-4);

  // It starts at (5, 0, 30), and the insertion extends it.
  EXPECT_EQ(Ctl("path branch s --from 2 --no-snap").at("snapped_count"), 0);
  EXPECT_EQ(Ctl("interface create s --insert --path 3 --at=5,0,45").at("path_id"), 3);
  EXPECT_TRUE(Has(Run("trackctl path rejoin s 3"), "path 3 rejoins at interface 3"));

  ExpectFailure("trackctl interface create s --insert", "--at");
  ExpectFailure("trackctl path branch s --rejoin 4", "--from");
  ExpectFailure("trackctl path branch s --from 1 --rejoin 2", "nothing to bypass");
  ExpectFailure("trackctl path rejoin s 1", "main path");
}

}  // namespace
}  // namespace trackd
