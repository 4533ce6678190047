// How a command waits for one of the server's jobs.
#pragma once

#include <string>

#include "client/trackctl/requests.h"
#include "client/trackctl/status_line.h"
#include "trackd/v1/plan_service.pb.h"

namespace trackd {

// Shows the job's progress, and returns its last response.
template <typename Response, typename Request>
absl::StatusOr<Response> RunJob(const Invocation& call, Request request, const std::string& step) {
  StatusLine status(call);
  return SendJob<Response>(call, std::move(request), [&](const Response& response) {
    if (response.progress().stage() == v1::JobProgress::STAGE_WORKING)
      status.Show(step, response.progress().done());
  });
}

}  // namespace trackd
