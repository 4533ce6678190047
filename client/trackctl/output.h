// What trackctl prints: words for people, or with --json one object for programs.
#pragma once

#include <initializer_list>
#include <string>
#include <variant>
#include <vector>

#include "client/trackctl/command.h"
#include "trackd/v1/change.pb.h"

namespace trackd {

using JsonExtra = std::variant<std::uint64_t, double, std::vector<std::uint64_t>, bool, std::string,
                               std::vector<std::string>, const google::protobuf::Message*>;
using JsonObject = std::map<std::string, JsonExtra>;

// One object with every field of the messages, by its snake_case name. Zero values are included,
// an unset optional field is null, and ids and revisions are numbers. `extras` come after.
std::string ToJson(std::initializer_list<const google::protobuf::Message*> messages,
                   const JsonObject& extras = {});

// One object, with a revision and a list.
std::string ListToJson(std::uint64_t revision, const std::string& key,
                       const std::vector<JsonObject>& list);

std::string TextsToJson(const std::map<std::string, std::string>& texts);

// Prints `message` as JSON, or else `text` and a line end.
absl::Status Print(const Invocation& call, const google::protobuf::Message& message,
                   const std::string& text);
absl::Status PrintLine(const std::string& text);

// A line for each note, each after a line end.
std::string Notes(const google::protobuf::RepeatedPtrField<std::string>& notes);

// Rows with their columns lined up.
std::string Table(const std::vector<std::vector<std::string>>& rows);

// To the millimetre, without trailing zeros.
std::string Rounded(double value);
std::string Describe(const v1::Vec3& point);
std::string Describe(const google::protobuf::Timestamp& time);
std::string Describe(const v1::Commit& commit);  // What it did.

// "1 path", "2 paths".
std::string Count(std::uint64_t count, const std::string& noun);

}  // namespace trackd
