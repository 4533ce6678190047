// What the shipping library has in place of the live link.
#include "client/c/boundary.h"

trackd_code trackd_track_connect(const trackd_connect_options* /*options*/, trackd_track** track) {
  return trackd::AtBoundary([&] {
    if (track != nullptr) *track = nullptr;
    return trackd::Error({absl::StatusCode::kUnimplemented, "NO_LIVE_LINK"},
                         "this library has no live link; use libtrackd_live in its place");
  });
}
