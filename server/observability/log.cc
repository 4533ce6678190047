#include "server/observability/log.h"

#include <nlohmann/json.hpp>

#include <array>
#include <atomic>
#include <cstdio>

#include "absl/time/clock.h"
#include "absl/time/time.h"

namespace trackd {
namespace {

std::atomic<LogLevel> least_level = LogLevel::kInfo;

}  // namespace

void SetLogLevel(LogLevel level) { least_level = level; }

bool Logs(LogLevel level) { return level >= least_level.load(std::memory_order_relaxed); }

void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields) {
  if (!Logs(level)) return;
  constexpr std::array kLevelNames = {"debug", "info", "warning", "error"};
  nlohmann::ordered_json line = {
      {"time", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone())},
      {"level", kLevelNames.at(static_cast<size_t>(level))},
      {"event", event}};
  for (const LogField& field : fields) {
    std::visit([&](const auto& value) { line[field.key] = value; }, field.value);
  }
  const std::string text =
      line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace trackd
