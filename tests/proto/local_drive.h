// A Drive stream with a session to itself, and no server.
#pragma once

#include "proto/queries/drive_queries.h"
#include "tests/support/checks.h"

namespace trackd {

struct LocalDrive {
  static constexpr size_t kMaxBatch = 4096;

  explicit LocalDrive(const Track& track)
      : workspace{track}, guide(std::make_unique<Guide>(track)) {}

  absl::Status Try(const v1::DriveRequest& request) {
    return Answer({workspace, *guide, kMaxBatch, race, workers}, request, traffic, memory,
                  response);
  }

  // The answers last until the next request.
  const v1::CarAnswers& Ask(const v1::DriveRequest& request) {
    Must(Try(request));
    return response.cars();
  }

  Workspace workspace;
  std::unique_ptr<Guide> guide;
  std::shared_ptr<Traffic> traffic = std::make_shared<Traffic>();
  std::shared_ptr<RaceControl> race = std::make_shared<RaceControl>();
  Workers* workers = nullptr;
  DriveMemory memory{kMaxBatch};
  v1::DriveResponse response;
};

// Whether they have the same bits. If not, it shows the first value that differs.
inline testing::AssertionResult SameAnswers(const v1::CarAnswers& a, const v1::CarAnswers& b) {
  if (a.SerializeAsString() == b.SerializeAsString()) return testing::AssertionSuccess();
  const std::array texts{a.DebugString(), b.DebugString()};
  const size_t at = std::ranges::mismatch(texts[0], texts[1]).in1 - texts[0].begin();
  const size_t line = texts[0].rfind('\n', at) + 1;
  return testing::AssertionFailure() << texts[0].substr(line, 60) << "\nagainst\n"
                                     << texts[1].substr(line, 60);
}

}  // namespace trackd
