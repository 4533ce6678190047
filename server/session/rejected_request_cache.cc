#include "server/session/rejected_request_cache.h"

#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/base/string_views.h"
#include "core/base/text.h"
#include "proto/codec/refusal.h"

namespace trackd {

void RejectedRequestCache::Note(const Request& request, const absl::Status& status,
                                absl::Time now) {
  if (request.id.empty() || !IsRefusal(status)) return;
  for (const absl::string_view digest : absl::StrSplit(ToAbsl(request.digest), ' ')) {
    const auto [at, is_new] = statuses_.try_emplace(
        Statuses::key_type(request.author, request.id, ToStd(digest)), status);
    if (is_new) noted_.emplace_back(now, at);
  }
  Expire(now);
}

absl::Status RejectedRequestCache::Check(const Request& request, absl::Time now) {
  Expire(now);
  if (statuses_.empty()) return absl::OkStatus();
  for (const absl::string_view digest : absl::StrSplit(ToAbsl(request.digest), ' ')) {
    const auto found =
        statuses_.find(Statuses::key_type(request.author, request.id, ToStd(digest)));
    if (found != statuses_.end())
      return Within(fmt::format("request_id {} was refused", Quote(request.id)), found->second);
  }
  return absl::OkStatus();
}

void RejectedRequestCache::Expire(absl::Time now) {
  while (!noted_.empty() && (noted_.size() > kCapacity || now - noted_.front().first > kLifetime)) {
    statuses_.erase(noted_.front().second);
    noted_.pop_front();
  }
}

}  // namespace trackd
