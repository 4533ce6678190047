#include "server/session/feed.h"

#include "core/base/errors.h"
#include "server/session/journal.h"

namespace trackd {
namespace {

size_t SizeOf(const LoggedCommit& commit) { return commit.info.size() + BytesOf(commit.change); }

}  // namespace

void Feed::Push(std::uint64_t revision, LoggedCommit commit) {
  commit.inverse = {};
  auto shared = std::make_shared<const LoggedCommit>(std::move(commit));
  const absl::MutexLock lock(&mutex_);
  if (revision != newest_ + 1) {
    commits_.clear();
    bytes_ = 0;
  }
  bytes_ += SizeOf(*shared);
  commits_.push_back(std::move(shared));
  newest_ = revision;
  while (commits_.size() > kMaxCommits || bytes_ > kMaxBytes) {
    bytes_ -= SizeOf(*commits_.front());
    commits_.pop_front();
  }
}

std::shared_ptr<const LoggedCommit> Feed::Find(std::uint64_t revision) const {
  const absl::ReaderMutexLock lock(&mutex_);
  if (revision > newest_ || newest_ - revision >= commits_.size()) return nullptr;
  return commits_[commits_.size() - 1 - (newest_ - revision)];
}

absl::StatusOr<std::shared_ptr<const LoggedCommit>> Feed::ReadShared(
    std::uint64_t revision, absl::FunctionRef<absl::StatusOr<LoggedCommit>()> read) {
  const absl::MutexLock lock(&reading_mutex_);
  std::erase_if(being_sent_, [](const auto& entry) { return entry.second.expired(); });
  if (std::shared_ptr<const LoggedCommit> shared = being_sent_[revision].lock()) return shared;
  ASSIGN_OR_RETURN(LoggedCommit commit, read());
  commit.inverse = {};
  auto shared = std::make_shared<const LoggedCommit>(std::move(commit));
  being_sent_[revision] = shared;
  return shared;
}

}  // namespace trackd
