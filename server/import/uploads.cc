#include "server/import/uploads.h"

#include <fcntl.h>

#include "core/base/errors.h"
#include "core/base/text.h"
#include "proto/codec/checksum.h"
#include "proto/codec/reasons.h"
#include "server/posix/descriptor.h"

namespace trackd {
namespace {

constexpr size_t kMaxUploads = 512;
constexpr std::uint64_t kLargestFilesWaiting = 8;

absl::Status DiskError() {
  return Error(errno == ENOSPC || errno == EDQUOT ? reason::kStoreFull : reason::kStoreUnavailable,
               "the server cannot keep the upload: {}", LastError());
}

absl::Status ReadAt(const Descriptor& file, std::uint64_t offset, std::string& into) {
  for (size_t done = 0; done < into.size();) {
    const ssize_t got =
        pread(file.get(), &into[done], into.size() - done, static_cast<off_t>(offset + done));
    if (got <= 0) return DiskError();
    done += got;
  }
  return absl::OkStatus();
}

}  // namespace

struct Uploads::Upload {
  std::string session;
  std::uint64_t size = 0;
  Descriptor file;
  absl::Mutex mutex;
  std::uint64_t received ABSL_GUARDED_BY(mutex) = 0;
  std::string checksum ABSL_GUARDED_BY(mutex);  // Empty until it is finished.
};

absl::StatusOr<std::string> Uploads::Start(const std::string& session, std::uint64_t size_bytes) {
  if (size_bytes > max_file_bytes_) {
    return Error(reason::kLimitExceeded,
                 "size_bytes is {}; this server's --max-upload-mb allows {}", size_bytes,
                 max_file_bytes_);
  }
  auto upload = std::make_shared<Upload>();
  upload->session = session;
  upload->size = size_bytes;
  std::string path = folder_ / "upload-XXXXXX";
  upload->file = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!upload->file.valid()) return DiskError();
  unlink(path.c_str());

  const absl::MutexLock lock(&mutex_);
  std::uint64_t waiting_bytes = size_bytes;
  for (const auto& [id, listing] : uploads_) waiting_bytes += listing.upload->size;
  if (uploads_.size() >= kMaxUploads || waiting_bytes > kLargestFilesWaiting * max_file_bytes_) {
    return Error(reason::kLimitExceeded,
                 "{} uploads are waiting already; use or delete some, or try again later",
                 uploads_.size());
  }
  return uploads_.emplace(RandomToken(), Listing{std::move(upload), clock_()}).first->first;
}

absl::StatusOr<std::shared_ptr<Uploads::Upload>> Uploads::Find(const std::string& session,
                                                               const std::string& id) {
  const absl::MutexLock lock(&mutex_);
  const auto found = uploads_.find(id);
  if (found == uploads_.end() || found->second.upload->session != session) {
    return Error(reason::kUnknownUpload,
                 "upload {} does not exist in session {}; it may have expired, so start it again",
                 Quote(id), Quote(session));
  }
  found->second.used = clock_();
  return found->second.upload;
}

absl::StatusOr<std::uint64_t> Uploads::Write(const std::string& session, const std::string& id,
                                             std::uint64_t offset, std::string_view data) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Upload> found, Find(session, id));
  Upload& upload = *found;
  const absl::MutexLock lock(&upload.mutex);
  if (!upload.checksum.empty() && !data.empty()) {
    return Error(reason::kUploadOutOfStep,
                 "the upload is finished; start another to send other content");
  }
  if (offset > upload.received) {
    return Error(reason::kUploadOutOfStep, "offset_bytes is {}; go on from {}", offset,
                 upload.received);
  }
  if (offset + data.size() > upload.size) {
    return Invalid("the chunk ends at byte {}, but size_bytes was {}", offset + data.size(),
                   upload.size);
  }
  while (!data.empty()) {
    const ssize_t written =
        pwrite(upload.file.get(), data.data(), data.size(), static_cast<off_t>(offset));
    if (written <= 0) return DiskError();
    data.remove_prefix(written);
    offset += written;
  }
  return upload.received = std::max(upload.received, offset);
}

absl::Status Uploads::Finish(const std::string& session, const std::string& id,
                             std::string_view sha256) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Upload> found, Find(session, id));
  Upload& upload = *found;
  const absl::MutexLock lock(&upload.mutex);
  if (upload.received < upload.size) {
    return Error(reason::kUploadOutOfStep, "only {} of {} bytes have arrived; send the rest",
                 upload.received, upload.size);
  }
  Sha256 sum;
  std::string block;
  for (std::uint64_t offset = 0; offset < upload.size; offset += block.size()) {
    block.resize(std::min<std::uint64_t>(upload.size - offset, 1 << 20));
    RETURN_IF_ERROR(ReadAt(upload.file, offset, block));
    sum.Add(block);
  }
  if (const std::string actual = sum.Finish(); actual != LowerCase(sha256)) {
    return Error(reason::kChecksumMismatch,
                 "sha256 is {}, but what arrived has {}; send the file again", Quote(sha256),
                 actual);
  }
  upload.checksum = LowerCase(sha256);
  return absl::OkStatus();
}

std::string Uploads::Checksum(const std::string& session, const std::string& id) {
  const absl::StatusOr<std::shared_ptr<Upload>> found = Find(session, id);
  if (!found.ok()) return "";
  Upload& upload = **found;
  const absl::MutexLock lock(&upload.mutex);
  return upload.checksum;
}

absl::StatusOr<std::string> Uploads::Read(const std::string& session, const std::string& id) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Upload> found, Find(session, id));
  Upload& upload = *found;
  const absl::MutexLock lock(&upload.mutex);
  if (upload.checksum.empty())
    return Error(reason::kUploadOutOfStep, "upload {} is not finished; finish it first", Quote(id));
  std::string content(upload.size, '\0');
  RETURN_IF_ERROR(ReadAt(upload.file, 0, content));
  return content;
}

absl::Status Uploads::Delete(const std::string& session, const std::string& id) {
  // Held to the end, so that the file is freed outside the lock.
  ASSIGN_OR_RETURN(const std::shared_ptr<Upload> found, Find(session, id));
  const absl::MutexLock lock(&mutex_);
  uploads_.erase(id);
  return absl::OkStatus();
}

void Uploads::DeleteIdle() {
  const absl::Time oldest = clock_() - kIdleLimit;
  const absl::MutexLock lock(&mutex_);
  std::erase_if(uploads_, [&](const auto& entry) { return entry.second.used < oldest; });
}

}  // namespace trackd
