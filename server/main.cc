// trackd's command line.
#include <CLI/CLI.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/base/errors.h"
#include "core/base/thread_pool.h"
#include "server/import/worker/worker.h"
#include "server/observability/log.h"
#include "server/serve.h"
#include "server/store/postgres/transfer.h"
#include "server/store/sqlite_folder.h"

namespace trackd {
namespace {

constexpr int kBillion = 1'000'000'000;

// Every setting can be made in the environment too: --max-batch is TRACKD_MAX_BATCH.
std::string VariableOf(const std::string& flag) {
  return "TRACKD_" + absl::AsciiStrToUpper(absl::StrReplaceAll(flag, {{"-", "_"}}));
}

template <typename T>
CLI::Option* AddFlag(CLI::App& app, const std::string& name, T& value, const std::string& help) {
  return app.add_option("--" + name, value, help)->envname(VariableOf(name))->capture_default_str();
}

template <typename T>
void AddCount(CLI::App& app, const std::string& name, T& value, int least, int most,
              const std::string& help) {
  AddFlag(app, name, value, help)->check(CLI::Range(least, most));
}

void AddMegabytes(CLI::App& app, const std::string& name, std::uint64_t& bytes, int least, int most,
                  const std::string& help) {
  app.add_option_function<std::uint64_t>(
         "--" + name, [&bytes](std::uint64_t megabytes) { bytes = megabytes << 20; }, help)
      ->envname(VariableOf(name))
      ->default_str(std::to_string(bytes >> 20))
      ->check(CLI::Range(least, most));
}

void AddSeconds(CLI::App& app, const std::string& name, absl::Duration& time,
                const std::string& help) {
  app.add_option_function<double>(
         "--" + name, [&time](double seconds) { time = absl::Seconds(seconds); }, help)
      ->envname(VariableOf(name))
      ->default_str(std::to_string(absl::ToInt64Seconds(time)))
      ->check(CLI::Range(0, kBillion));
}

void AddFlags(CLI::App& app, ServerConfig& config) {
  AddFlag(app, "listen", config.listen, "Where to serve gRPC. Port 0 takes any free one")
      ->type_name("HOST:PORT");
  AddFlag(app, "http", config.http, "Where to serve the editor, gRPC-Web and /metrics")
      ->type_name("HOST:PORT");
  app.add_option("--http-hosts", config.http_hosts,
                 "Further host names that the HTTP port answers to")
      ->envname(VariableOf("http-hosts"))
      ->delimiter(',')
      ->type_name("NAME,...");
  AddFlag(app, "data", config.data,
          "The folder for uploads, and for the store unless there is --store")
      ->type_name("DIR");
  AddFlag(app, "store", config.store,
          "A PostgreSQL database for the store, which servers can share")
      ->type_name("postgresql://...");
  AddFlag(app, "tls-cert", config.tls_certificate_file, "Both ports' certificate chain, in PEM")
      ->type_name("FILE");
  AddFlag(app, "tls-key", config.tls_key_file, "Its private key, in PEM")->type_name("FILE");
  AddFlag(app, "admin-token-file", config.admin_token_file,
          "Holds an admin's token, beside the stored ones")
      ->type_name("FILE");
  app.add_flag("--insecure", config.insecure, "Listen beyond loopback although there are no tokens")
      ->envname(VariableOf("insecure"));
  AddSeconds(app, "idle-unload-s", config.idle_unload,
             "How long an unused session stays in memory");
  AddCount(app, "keep-commits", config.retention.commits, 1, kBillion,
           "Commits kept in a session's history");
  AddMegabytes(app, "keep-mb", config.retention.bytes, 1, kBillion, "Size of a session's history");
  AddMegabytes(app, "max-session-mb", config.store_limits.session_bytes, 1, kBillion,
               "Stored size of a session");
  AddMegabytes(app, "max-store-mb", config.store_limits.total_bytes, 1, 4'000'000,
               "Size of the store");
  AddCount(app, "max-request-rate", config.quota_limits.requests_per_s, 1, kBillion,
           "Requests a second from one client");
  AddCount(app, "max-streams", config.quota_limits.streams, 1, 100'000, "Streams open at once");
  AddCount(app, "max-client-streams", config.quota_limits.streams_per_client, 1, 100'000,
           "Streams open at once for one client");
  AddCount(app, "tick-threads", config.tick_threads, 0, ThreadPool::kMaxThreads,
           "Threads that share a large batch of cars; 0 means one for each core");
  RequestLimits& limits = config.request_limits;
  AddCount(app, "max-interfaces", config.track_limits.max_interfaces, 1, 4'000'000,
           "Interfaces in a session");
  AddMegabytes(app, "max-attributes-mb", config.track_limits.max_attribute_bytes, 1, 1'000'000,
               "Size of all attributes in a session");
  AddCount(app, "max-batch", limits.max_batch, 1, 1'000'000, "Edits or points in a request");
  AddMegabytes(app, "max-upload-mb", limits.max_upload_bytes, 1, 2000,
               "Size of an import's files together");
  AddCount(app, "max-triangles", limits.import.max_triangles, 1, 100'000'000,
           "Triangles in a mesh");
  AddMegabytes(app, "import-memory-mb", limits.import.memory_bytes, 256, 1'000'000,
               "Memory that reading a model may take");
  AddSeconds(app, "import-timeout-s", limits.import.time, "Time that reading a model may take");
}

// It tells the operator on standard output what came back, and what to do next.
absl::Status RestoreBackup(const ServerConfig& config, const std::string& backup,
                           const RestoreOptions& options) {
  Restored found;
  if (config.store.empty()) {
    RETURN_IF_ERROR(AdoptCopy(config.data, [&](const std::string& copy) {
      return CopyBackup(backup, copy, options, &found);
    }));
  } else {
    ASSIGN_OR_RETURN(const PostgresUrl url, PostgresUrl::Parse(config.store));
    RETURN_IF_ERROR(RestoreToPostgres(backup, config.data, url, options, &found));
  }
  fmt::print("Restored {} session{} and {} token{}.\n", found.sessions,
             found.sessions == 1 ? "" : "s", found.tokens, found.tokens == 1 ? "" : "s");
  if (found.log_missing) {
    fmt::print(
        "No -wal file lay beside the database. If its server was killed or was running, the latest "
        "changes are in that file: put it there, and restore again.\n");
  }
  fmt::print("{}\n", options.no_tokens ? "The server will be open to all who can reach it."
                                       : kStepsAfterRestore);
  return absl::OkStatus();
}

absl::Status AllowNoTokens(const ServerConfig& config) {
  std::error_code ignored;
  if (config.store.empty() &&
      !std::filesystem::exists(std::filesystem::path(config.data) / kDatabaseName, ignored)) {
    return Invalid("{} holds no store; check --data", config.data);
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Store> store, OpenStore(config));
  return store->AllowNoTokens();
}

absl::Status MoveStore(const ServerConfig& config, const std::string& engine) {
  if (config.store.empty()) return Invalid("--move-to needs the database, in --store");
  ASSIGN_OR_RETURN(const PostgresUrl url, PostgresUrl::Parse(config.store));
  return engine == "sqlite" ? MoveToSqlite(url, config.data) : MoveToPostgres(config.data, url);
}

// Logs how the program's work ended, and returns its exit status.
int Conclude(std::string_view event, const absl::Status& status) {
  if (status.ok()) {
    Log(LogLevel::kInfo, event);
    return 0;
  }
  Log(LogLevel::kError, "cannot_start", {{"error", MessageOf(status)}});
  return 1;
}

int Main(int argc, char** argv) {
  if (argc == 3 && std::string_view(argv[1]) == kWorkerArgument)
    RunImportWorker(std::stoull(argv[2]));

  CLI::App app("The track service for racing games and simulators.", "trackd");
  app.set_version_flag("--version", "trackd " TRACKD_VERSION);
  ServerConfig config;
  AddFlags(app, config);
  const std::map<std::string, LogLevel> levels = {{"debug", LogLevel::kDebug},
                                                  {"info", LogLevel::kInfo},
                                                  {"warning", LogLevel::kWarning},
                                                  {"error", LogLevel::kError}};
  std::string log_level = "info";
  AddFlag(app, "log-level", log_level, "The least level that is logged; debug logs every RPC")
      ->check(CLI::IsMember(levels));
  std::string backup;
  app.add_option("--restore", backup,
                 "Restore this backup, or a stopped server's trackd.db, into an empty --store, or "
                 "else --data folder, and exit")
      ->type_name("FILE");
  std::string engine;
  app.add_option("--move-to", engine,
                 "Move the store from the --data folder to --store, or back, and exit")
      ->check(CLI::IsMember({"postgresql", "sqlite"}))
      ->excludes("--restore");
  RestoreOptions restore;
  app.add_flag("--no-tokens", restore.no_tokens,
               "Let a restored store that holds no tokens be open to all, and exit")
      ->excludes("--move-to");
  CLI11_PARSE(app, argc, argv);

  SetLogLevel(levels.at(log_level));
  if (app.count("--restore") > 0) {
    return Conclude("restored",
                    Within("cannot restore " + backup, RestoreBackup(config, backup, restore)));
  }
  if (restore.no_tokens) return Conclude("open_to_all", AllowNoTokens(config));
  if (!engine.empty())
    return Conclude("moved", Within("cannot move the store", MoveStore(config, engine)));
  return Conclude("stopped", Serve(config));
}

}  // namespace
}  // namespace trackd

int main(int argc, char** argv) { return trackd::Main(argc, argv); }
