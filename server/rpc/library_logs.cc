#include "server/rpc/library_logs.h"

#include <google/protobuf/stubs/common.h>
#include <grpcpp/version_info.h>

#include "server/observability/log.h"

// Older releases each have a hook of their own, and later ones log through Abseil.
#define TRACKD_GRPC_HOOK (GRPC_CPP_VERSION_MAJOR <= 1 && GRPC_CPP_VERSION_MINOR < 65)
#define TRACKD_PROTOBUF_HOOK (GOOGLE_PROTOBUF_VERSION < 4022000)

#if TRACKD_GRPC_HOOK
#include <grpc/support/log.h>
#endif
#if TRACKD_PROTOBUF_HOOK
#include <google/protobuf/stubs/logging.h>
#else
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink_registry.h"
#endif

namespace trackd {
namespace {

void Pass(bool grave, std::string_view message) {
  Log(grave ? LogLevel::kWarning : LogLevel::kDebug, "grpc", {{"message", std::string(message)}});
}

}  // namespace

void CaptureLibraryLogs() {
#if TRACKD_GRPC_HOOK
  gpr_set_log_function([](gpr_log_func_args* line) {
    Pass(line->severity == GPR_LOG_SEVERITY_ERROR, line->message);
  });
#endif
#if TRACKD_PROTOBUF_HOOK
  namespace protobuf = google::protobuf;
  protobuf::SetLogHandler(
      [](protobuf::LogLevel level, const char* /*file*/, int /*line*/, const std::string& message) {
        Pass(level >= protobuf::LOGLEVEL_ERROR, message);
      });
#else
  static struct Sink : absl::LogSink{Sink(){absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(this);
}
void Send(const absl::LogEntry& entry) override {
  Pass(entry.log_severity() >= absl::LogSeverity::kError, entry.text_message());
}
}
*const sink [[maybe_unused]] = new Sink();
#endif
}

}  // namespace trackd
