// What takes more than one message: uploads, whole tracks and whole lists.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "client/cpp/client.h"
#include "core/base/errors.h"
#include "trackd/v1/track_service.pb.h"

namespace trackd {

// Sends `content` in chunks, resuming after a dropped connection, and returns the finished
// upload's id. `progress` may be empty; it is told how many bytes have arrived.
absl::StatusOr<std::string> Upload(const Client& client, const std::string& session,
                                   std::string_view content,
                                   const std::function<void(std::uint64_t)>& progress = {});

// Discards an upload that will not be used. If that fails it expires by itself.
void DiscardUpload(const Client& client, const std::string& session, const std::string& upload_id);

// GetTrack's parts, joined.
absl::StatusOr<v1::GetTrackResponse> FetchTrack(const Client& client, const std::string& session,
                                                const v1::Version& at = {});

// A paged list's pages, joined.
template <typename Request>
auto FetchAllPages(const Client& client, Request request) -> decltype(client.Call(request)) {
  request.set_page_size(1000);
  ASSIGN_OR_RETURN(auto all, client.Call(request));
  while (!all.next_page_token().empty()) {
    request.set_page_token(all.next_page_token());
    all.clear_next_page_token();
    ASSIGN_OR_RETURN(const auto page, client.Call(request));
    all.MergeFrom(page);
  }
  return all;
}

}  // namespace trackd
