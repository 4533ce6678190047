#include "client/trackctl/local_files.h"

#include <cstdio>

#include "client/cpp/transfers.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

namespace fs = std::filesystem;

absl::Status FileError(std::string_view verb, const fs::path& path) {
  return Invalid("cannot {} {}: {}", verb, path.string(), std::generic_category().message(errno));
}

}  // namespace

absl::StatusOr<std::string> ReadLocalFile(const fs::path& path) {
  std::FILE* file = path == "-" ? stdin : std::fopen(path.c_str(), "rb");
  if (file == nullptr) return FileError("read", path);
  std::string content;
  std::string block(1 << 20, '\0');
  while (std::feof(file) == 0 && std::ferror(file) == 0)
    content.append(block, 0, std::fread(block.data(), 1, block.size(), file));
  absl::Status status = std::ferror(file) != 0 ? FileError("read", path) : absl::OkStatus();
  if (file != stdin) std::fclose(file);
  if (!status.ok()) return status;
  return content;
}

absl::Status WriteLocalFile(const fs::path& path, std::string_view content) {
  std::FILE* file = path == "-" ? stdout : std::fopen(path.c_str(), "wb");
  if (file == nullptr) return FileError("write", path);
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  const bool closed = (file == stdout ? std::fflush(file) : std::fclose(file)) == 0;
  return written && closed ? absl::OkStatus() : FileError("write", path);
}

Uploader::~Uploader() {
  status_.Clear();
  for (const std::string& id : upload_ids_) DiscardUpload(call_.client, call_.Session(), id);
}

absl::Status Uploader::Send(const std::string& name, std::string_view content,
                            v1::InputFile* file) {
  ASSIGN_OR_RETURN(const std::string id,
                   Upload(call_.client, call_.Session(), content, [&](std::uint64_t sent) {
                     status_.Show("uploading " + ToUtf8(name),
                                  static_cast<double>(sent) / static_cast<double>(content.size()),
                                  fmt::format(" of {} KB", (content.size() + 1023) / 1024));
                   }));
  upload_ids_.push_back(id);
  file->set_name(ToUtf8(name));
  file->set_upload_id(id);
  return absl::OkStatus();
}

void Uploader::Done() {
  status_.Clear();
  upload_ids_.clear();
}

}  // namespace trackd
