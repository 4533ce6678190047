#include "core/formats/samples/sample_railway.h"

namespace trackd {

SampleRailway MakeSampleRailway() {
  using std::string_literals::operator""s;
  // core/CMakeLists.txt writes each file as a string literal.
  return {.map =
              {
                  "railway.tmx",
#include "tiles/railway.tmx.inc"
              },
          .tileset =
              {
                  "rails.tsx",
#include "tiles/rails.tsx.inc"
              },
          .picture = {
              "rails.png",
#include "tiles/rails.png.inc"
          }};
}

}  // namespace trackd
