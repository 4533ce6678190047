#include "server/rpc/handlers/import_job.h"

#include "core/base/errors.h"

namespace trackd {

ImportJob::~ImportJob() {
  if (has_turn_) call_.backend.import_turns.release();
}

absl::StatusOr<std::vector<NamedFile>> ImportJob::Begin() {
  constexpr int kMaxFiles = 256;
  if (files_.empty() || files_.size() > kMaxFiles) {
    return Invalid("files has {} entries; it must have 1 to {}", files_.size(), kMaxFiles);
  }
  while (!has_turn_) {
    RETURN_IF_ERROR(call_.GoOn());
    has_turn_ = call_.backend.import_turns.try_acquire_for(std::chrono::milliseconds(50));
  }
  std::vector<NamedFile> read;
  std::uint64_t bytes = 0;
  for (const v1::InputFile& file : files_) {
    read.push_back({file.name(), file.content()});
    if (file.source_case() == v1::InputFile::kUploadId) {
      ASSIGN_OR_RETURN(read.back().content, call_.backend.uploads.Read(session_, file.upload_id()));
    }
    bytes += read.back().content.size();
    if (bytes > call_.backend.limits.max_upload_bytes) {
      return Error(reason::kLimitExceeded,
                   "the files have over {} bytes together, which is this server's --max-upload-mb",
                   call_.backend.limits.max_upload_bytes);
    }
  }
  return read;
}

void ImportJob::Succeed() {
  for (const v1::InputFile& file : files_) {
    if (file.source_case() == v1::InputFile::kUploadId)
      call_.backend.uploads.Delete(session_, file.upload_id()).IgnoreError();
  }
}

}  // namespace trackd
