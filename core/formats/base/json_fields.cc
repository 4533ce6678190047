#include "core/formats/base/json_fields.h"

#include <nlohmann/json.hpp>

#include <fmt/ranges.h>
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

using Json = nlohmann::json;

bool AllText(const Json& json) {
  return std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_string(); });
}

}  // namespace

absl::Status CheckJsonSize(std::string_view text, size_t max_values) {
  constexpr int kMaxDepth = 16;
  int depth = 0;
  size_t values = 0;
  size_t containers = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') quoted = !quoted;
    if (quoted) {
      if (c == '\\') ++i;
    } else if (c == '{' || c == '[') {
      if (++depth > kMaxDepth) return Error(reason::kBadFile, "it nests over {} deep", kMaxDepth);
      // An empty one takes three bytes as text, and eighty once it is parsed.
      if (++containers > max_values / 4) {
        return Error(reason::kLimitExceeded,
                     "it has over {} objects and lists, more than a track may", max_values / 4);
      }
    } else if (c == '}' || c == ']') {
      --depth;
    } else if (c == ',' && ++values > max_values) {
      return Error(reason::kLimitExceeded, "it has over {} values, more than a track may",
                   max_values);
    }
  }
  return absl::OkStatus();
}

absl::Status ParseJson(std::string_view text, Json& document) {
  // A large file is nearly always ASCII, and needs no copy.
  const bool ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
  const std::string utf8 = ascii ? "" : ToUtf8(text);
  try {
    document = Json::parse(ascii ? text : std::string_view(utf8));
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // Starts with the library's own code in brackets.
    return Error(reason::kBadFile, "it is not valid JSON: {}",
                 ToUtf8(what.substr(what.find(' ') + 1), 300));
  }
  return absl::OkStatus();
}

absl::Status JsonFields::Read(std::string_view text, size_t max_values, Visitor visit) {
  RETURN_IF_ERROR(CheckJsonSize(text, max_values));
  Json document;
  RETURN_IF_ERROR(ParseJson(text, document));
  absl::Status status;
  Enter(document, "", status, visit);
  return status;
}

void JsonFields::Enter(const Json& object, std::string place, absl::Status& status, Visitor visit) {
  JsonFields fields(object, std::move(place), status);
  if (!object.is_object()) {
    fields.Fail("it must be an object");
    return;
  }
  visit(fields);
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (std::find(fields.asked_.begin(), fields.asked_.end(), member.key()) ==
        fields.asked_.end()) {
      fields.Fail(fmt::format("key {} is unknown; the keys here are {}", Quote(member.key()),
                              fmt::join(fields.asked_, ", ")));
    }
  }
}

void JsonFields::Fail(std::string_view cause) {
  if (status_.ok())
    status_ = Error(reason::kBadFile, "{}{}{}", place_, place_.empty() ? "" : ": ", cause);
}

void JsonFields::Require(const char* key) {
  const auto found = object_.find(key);
  if (found == object_.end() || found->is_null()) Fail(fmt::format("{} is missing", key));
}

std::string JsonFields::PlaceOf(const char* key) const {
  return place_.empty() ? key : place_ + "." + key;
}

const Json* JsonFields::Get(const char* key, std::string_view kind,
                            absl::FunctionRef<bool(const Json&)> fits) {
  asked_.emplace_back(key);
  const auto found = object_.find(key);
  if (found == object_.end() || found->is_null()) return nullptr;
  if (fits(*found)) return &*found;
  Fail(fmt::format("{} is {}; it must be {}", key, ToUtf8(found->dump(), 60), kind));
  return nullptr;
}

std::optional<double> JsonFields::Number(const char* key) {
  const Json* value = Get(key, "a number", [](const Json& json) { return json.is_number(); });
  return value != nullptr ? std::optional(value->get<double>()) : std::nullopt;
}

std::optional<std::uint64_t> JsonFields::Whole(const char* key, std::uint64_t most) {
  const Json* value =
      Get(key, fmt::format("a whole number from 0 to {}", most), [&](const Json& json) {
        const double number = json.is_number() ? json.get<double>() : -1;
        return number >= 0 && number <= static_cast<double>(most) && number == std::floor(number);
      });
  return value != nullptr ? std::optional(value->get<std::uint64_t>()) : std::nullopt;
}

std::optional<bool> JsonFields::Flag(const char* key) {
  const Json* value = Get(key, "true or false", [](const Json& json) { return json.is_boolean(); });
  return value != nullptr ? std::optional(value->get<bool>()) : std::nullopt;
}

std::optional<std::string> JsonFields::Text(const char* key) {
  const Json* value = Get(key, "a string", [](const Json& json) { return json.is_string(); });
  return value != nullptr ? std::optional(value->get<std::string>()) : std::nullopt;
}

std::vector<double> JsonFields::Numbers(const char* key) {
  const Json* value = Get(key, "a list of numbers", [](const Json& json) {
    return json.is_array() &&
           std::all_of(json.begin(), json.end(), [](const Json& item) { return item.is_number(); });
  });
  return value != nullptr ? value->get<std::vector<double>>() : std::vector<double>();
}

std::vector<std::string> JsonFields::Texts(const char* key) {
  const Json* value = Get(key, "a list of strings",
                          [](const Json& json) { return json.is_array() && AllText(json); });
  return value != nullptr ? value->get<std::vector<std::string>>() : std::vector<std::string>();
}

std::map<std::string, std::string> JsonFields::TextMap(const char* key) {
  using Map = std::map<std::string, std::string>;
  const Json* value = Get(key, "an object of strings",
                          [](const Json& json) { return json.is_object() && AllText(json); });
  return value != nullptr ? value->get<Map>() : Map();
}

bool JsonFields::Object(const char* key, Visitor visit) {
  const Json* value = Get(key, "an object", [](const Json& json) { return json.is_object(); });
  if (value != nullptr) Enter(*value, PlaceOf(key), status_, visit);
  return value != nullptr;
}

bool JsonFields::Objects(const char* key, Visitor visit) {
  const Json* list = Get(key, "a list", [](const Json& json) { return json.is_array(); });
  for (size_t i = 0; list != nullptr && i < list->size() && status_.ok(); ++i) {
    Enter((*list)[i], fmt::format("{}[{}]", PlaceOf(key), i), status_, visit);
  }
  return list != nullptr;
}

}  // namespace trackd
