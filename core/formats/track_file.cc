#include "core/formats/track_file.h"

#include "core/errors/errors.h"
#include "core/formats/centerline_csv.h"
#include "core/formats/track_json.h"
#include "core/text/text.h"

namespace trackd {
namespace {

bool LooksLikeJson(std::string_view text) {
  return Trim(text).starts_with('{') ||
         text.substr(0, 4096).find(kTrackJsonMark) != std::string_view::npos;
}

absl::Status UnknownFormat(std::string_view format) {
  return Invalid("format is {}; it must be {} or {}", Quote(format), kJsonFormat,
                 kCenterlineCsvFormat);
}

}  // namespace

absl::StatusOr<ImportedTrack> ImportTrack(std::string_view bytes, const ImportOptions& options) {
  const std::string text = DecodeTextFile(bytes);
  if (Trim(text).empty()) return Error(reason::kBadFile, "the file is empty");
  if (text.find('\0') != std::string::npos) {
    return Error(reason::kBadFile,
                 "the file is not text; a track is JSON or centre-line CSV, and a "
                 "model is added as a mesh");
  }
  std::string format = options.format;
  if (format.empty()) format = LooksLikeJson(text) ? kJsonFormat : kCenterlineCsvFormat;
  if (format == kJsonFormat) return ReadTrackJson(text, options);
  if (format == kCenterlineCsvFormat) return ReadCenterlineCsv(text, options);
  return UnknownFormat(format);
}

absl::StatusOr<ExportedTrack> ExportTrack(const Workspace& workspace,
                                          const ExportOptions& options) {
  RETURN_IF_ERROR(CheckLine(options.line));
  if (options.format.empty() || options.format == kJsonFormat)
    return WriteTrackJson(workspace, options);
  if (options.format == kCenterlineCsvFormat) return WriteCenterlineCsv(workspace.track, options);
  return UnknownFormat(options.format);
}

}  // namespace trackd
