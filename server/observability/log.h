// Structured logs: one JSON object to a line on standard error. Thread-safe.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

namespace trackd {

enum class LogLevel : std::uint8_t { kDebug, kInfo, kWarning, kError };

struct LogField {
  const char* key;
  std::variant<std::string, std::uint64_t, double> value;
};

// Lines below `level` are dropped. The default is kInfo.
void SetLogLevel(LogLevel level);
bool Logs(LogLevel level);

// `event` is a fixed word that scripts can match on.
void Log(LogLevel level, std::string_view event, std::initializer_list<LogField> fields = {});

}  // namespace trackd
