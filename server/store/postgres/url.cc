#include "server/store/postgres/url.h"

#include <libpq-fe.h>

#include <map>
#include <memory>

#include "core/base/errors.h"

namespace trackd {
namespace {

absl::Status Malformed(std::string_view fault) {
  return Invalid(
      "--store {}; it must be postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with characters such "
      "as @, / and % in a value written %40, %2F and %25",
      fault);
}

}  // namespace

absl::StatusOr<PostgresUrl> PostgresUrl::Parse(const std::string& text) {
  if (!text.starts_with("postgresql://") && !text.starts_with("postgres://"))
    return Malformed("is not a PostgreSQL URL");
  if (text.find_first_of("\r\n") != std::string::npos) return Malformed("has a line end in it");
  const std::string_view rest = std::string_view(text).substr(text.find("//") + 2);
  if (rest.rfind('@') != std::string::npos && rest.rfind('@') != rest.find_first_of("@/"))
    return Malformed("has a stray @ or /");
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(text.c_str(), nullptr), PQconninfoFree);
  if (options == nullptr) return Malformed("has an unknown parameter, or a stray % or bracket");
  std::map<std::string, std::string> given;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) given[option->keyword] = option->val;
  }
  if (given["port"].find_first_not_of("0123456789,") != std::string::npos)
    return Malformed("has a port that is not a number");
  PostgresUrl url;
  url.secret_ = text;
  url.shown_ =
      fmt::format("postgresql://{}{}{}{}{}/{}", given["user"], given["user"].empty() ? "" : "@",
                  given["host"], given["port"].empty() ? "" : ":", given["port"], given["dbname"]);
  return url;
}

}  // namespace trackd
