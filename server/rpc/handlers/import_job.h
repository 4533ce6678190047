// What importing a track file and adding a mesh share: waiting for one of the server's few import
// slots, and reading the request's inline files and uploads.
#pragma once

#include <string>
#include <vector>

#include "server/rpc/backend.h"
#include "trackd/v1/upload_service.pb.h"

namespace trackd {

// One import's turn, and its files. Not thread-safe.
class ImportJob {
 public:
  using Files = google::protobuf::RepeatedPtrField<v1::InputFile>;

  // The arguments must outlive the job.
  ImportJob(const Call& call, const std::string& session, const Files& files)
      : call_(call), session_(session), files_(files) {}
  ImportJob(const ImportJob&) = delete;
  ImportJob& operator=(const ImportJob&) = delete;
  ~ImportJob();

  // Waits for a turn, which lasts as long as the job, and reads the files. There is at least one.
  absl::StatusOr<std::vector<NamedFile>> Begin();

  // Discards the uploads. After a failure they stay, so that a second try needs no second upload.
  void Succeed();

 private:
  const Call& call_;
  const std::string& session_;
  const Files& files_;
  bool has_turn_ = false;
};

}  // namespace trackd
