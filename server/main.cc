// trackd's command line.
#include <CLI/CLI.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/errors/errors.h"
#include "server/import/worker/worker.h"
#include "server/serve.h"
#include "server/telemetry/log.h"

namespace trackd {
namespace {

// Every flag can be set in the environment too: --max-batch is TRACKD_MAX_BATCH.
template <typename T>
CLI::Option* AddFlag(CLI::App& app, const std::string& name, T& value, const std::string& help) {
  const std::string variable =
      "TRACKD_" + absl::AsciiStrToUpper(absl::StrReplaceAll(name, {{"-", "_"}}));
  return app.add_option("--" + name, value, help)->envname(variable)->capture_default_str();
}

int Main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == kWorkerArgument)
    RunImportWorker(std::stoull(argv[2]));

  ServerConfig config;
  RequestLimits& limits = config.request_limits;
  std::string log_level = "info";
  std::uint64_t upload_mb = limits.max_upload_bytes >> 20;
  std::uint64_t import_memory_mb = limits.import.memory_bytes >> 20;
  double import_s = absl::ToDoubleSeconds(limits.import.time);
  double idle_s = absl::ToDoubleSeconds(config.idle_unload);
  const std::map<std::string, LogLevel> levels = {{"debug", LogLevel::kDebug},
                                                  {"info", LogLevel::kInfo},
                                                  {"warning", LogLevel::kWarning},
                                                  {"error", LogLevel::kError}};

  CLI::App app("The track service for racing games and simulators.", "trackd");
  app.set_version_flag("--version", "trackd " TRACKD_VERSION);
  AddFlag(app, "listen", config.listen, "Where to serve gRPC. Port 0 takes any free one")
      ->type_name("HOST:PORT");
  AddFlag(app, "http", config.http, "Where to serve /metrics")->type_name("HOST:PORT");
  AddFlag(app, "data", config.data, "The folder that holds the store")->type_name("DIR");
  AddFlag(app, "log-level", log_level, "The least level that is logged; debug logs every RPC")
      ->check(CLI::IsMember(levels));
  AddFlag(app, "idle-unload-s", idle_s, "How long an unused session stays in memory")
      ->check(CLI::Range(0, 1'000'000'000));
  AddFlag(app, "max-interfaces", config.track_limits.max_interfaces, "Interfaces in a session")
      ->check(CLI::Range(1, 4'000'000));
  AddFlag(app, "max-batch", limits.max_batch, "Edits or points in a request")
      ->check(CLI::Range(1, 1'000'000));
  AddFlag(app, "max-upload-mb", upload_mb, "Size of an import's files together")
      ->check(CLI::Range(1, 2000));
  AddFlag(app, "max-triangles", limits.import.max_triangles, "Triangles in a mesh")
      ->check(CLI::Range(1, 100'000'000));
  AddFlag(app, "import-memory-mb", import_memory_mb, "Memory that reading a model may take")
      ->check(CLI::Range(256, 1'000'000));
  AddFlag(app, "import-timeout-s", import_s, "Time that reading a model may take")
      ->check(CLI::Range(0, 86'400));
  CLI11_PARSE(app, argc, argv);

  SetLogLevel(levels.at(log_level));
  limits.max_upload_bytes = upload_mb << 20;
  limits.import.memory_bytes = import_memory_mb << 20;
  limits.import.time = absl::Seconds(import_s);
  config.idle_unload = absl::Seconds(idle_s);
  if (const absl::Status status = Serve(config); !status.ok()) {
    Log(LogLevel::kError, "cannot_start", {{"error", MessageOf(status)}});
    return 1;
  }
  Log(LogLevel::kInfo, "stopped");
  return 0;
}

}  // namespace
}  // namespace trackd

int main(int argc, char** argv) { return trackd::Main(argc, argv); }
