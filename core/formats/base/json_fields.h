// Typed reading of JSON that a person may have edited.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace trackd {

// A parsed document takes many times the memory of its text. This refuses one of over `max_values`
// values, or that nests deeply, before it is built.
absl::Status CheckJsonSize(std::string_view text, size_t max_values);

// `text` is UTF-8 or Latin-1.
absl::Status ParseJson(std::string_view text, nlohmann::json& document);

// One object of a document. A getter that meets the wrong type returns nothing and records an
// error that names the place, so a reader can take all its fields and then check once. Null counts
// as absent. A key that nobody asked for is an error too, as it is most likely a typing mistake.
class JsonFields {
 public:
  using Visitor = absl::FunctionRef<void(JsonFields&)>;

  // Parses `text`, whose top level must be an object, and returns the first error of any kind.
  static absl::Status Read(std::string_view text, size_t max_values, Visitor visit);

  std::optional<double> Number(const char* key);
  std::optional<std::uint64_t> Whole(const char* key, std::uint64_t most);
  std::optional<bool> Flag(const char* key);
  std::optional<std::string> Text(const char* key);
  std::vector<double> Numbers(const char* key);
  std::vector<std::string> Texts(const char* key);
  std::map<std::string, std::string> TextMap(const char* key);

  // Each calls `visit` for the object, or the list's objects, and returns whether the key is there.
  bool Object(const char* key, Visitor visit);
  bool Objects(const char* key, Visitor visit);

  // Records an error unless the key is there.
  void Require(const char* key);

  // Records an error about this object, unless there already is one.
  void Fail(std::string_view cause);

 private:
  JsonFields(const nlohmann::json& object, std::string place, absl::Status& status)
      : object_(object), place_(std::move(place)), status_(status) {}

  static void Enter(const nlohmann::json& object, std::string place, absl::Status& status,
                    Visitor visit);

  // The value, if it is there and `fits`. `kind` says what it should have been.
  const nlohmann::json* Get(const char* key, std::string_view kind,
                            absl::FunctionRef<bool(const nlohmann::json&)> fits);
  std::string PlaceOf(const char* key) const;

  const nlohmann::json& object_;
  std::string place_;
  absl::Status& status_;
  std::vector<std::string_view> asked_;
};

}  // namespace trackd
