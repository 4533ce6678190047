#include "client/trackctl/output.h"

#include <google/protobuf/timestamp.pb.h>
#include <google/protobuf/util/time_util.h>
#include <nlohmann/json.hpp>

#include <cstdio>

#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Json = nlohmann::ordered_json;

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json MessageToJson(const Message& message);

// One value of a field: the one at `index` if it repeats.
Json ValueToJson(const Message& m, const FieldDescriptor* f, int index) {
  const google::protobuf::Reflection& r = *m.GetReflection();
  const bool many = f->is_repeated();
  switch (f->cpp_type()) {
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return (many ? r.GetRepeatedDouble(m, f, index) : r.GetDouble(m, f)) + 0.0;
    case FieldDescriptor::CPPTYPE_FLOAT:
      return many ? r.GetRepeatedFloat(m, f, index) : r.GetFloat(m, f);
    case FieldDescriptor::CPPTYPE_INT32:
      return many ? r.GetRepeatedInt32(m, f, index) : r.GetInt32(m, f);
    case FieldDescriptor::CPPTYPE_INT64:
      return many ? r.GetRepeatedInt64(m, f, index) : r.GetInt64(m, f);
    case FieldDescriptor::CPPTYPE_UINT32:
      return many ? r.GetRepeatedUInt32(m, f, index) : r.GetUInt32(m, f);
    case FieldDescriptor::CPPTYPE_BOOL:
      return many ? r.GetRepeatedBool(m, f, index) : r.GetBool(m, f);
    case FieldDescriptor::CPPTYPE_STRING:
      return many ? r.GetRepeatedString(m, f, index) : r.GetString(m, f);
    case FieldDescriptor::CPPTYPE_ENUM:
      return std::string((many ? r.GetRepeatedEnum(m, f, index) : r.GetEnum(m, f))->name());
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return MessageToJson(many ? r.GetRepeatedMessage(m, f, index) : r.GetMessage(m, f));
    case FieldDescriptor::CPPTYPE_UINT64:
      break;
  }
  const std::uint64_t value = many ? r.GetRepeatedUInt64(m, f, index) : r.GetUInt64(m, f);
  // A hint uses all 64 bits, which many JSON readers would round.
  return f->name() == "hint" || f->name() == "hints" ? Json(std::to_string(value)) : Json(value);
}

Json FieldToJson(const Message& message, const FieldDescriptor* field) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (!field->is_repeated()) {
    const bool unset = field->has_presence() && !reflection.HasField(message, field);
    return unset ? Json() : ValueToJson(message, field, 0);
  }
  Json list = Json::array();
  for (int i = 0; i < reflection.FieldSize(message, field); ++i)
    list.push_back(ValueToJson(message, field, i));
  if (!field->is_map()) return list;
  std::map<std::string, Json> sorted;
  for (const Json& entry : list) sorted[entry["key"].get<std::string>()] = entry["value"];
  return sorted;
}

Json MessageToJson(const Message& message) {
  if (const auto* time = dynamic_cast<const google::protobuf::Timestamp*>(&message)) {
    return google::protobuf::util::TimeUtil::ToString(*time);
  }
  Json object = Json::object();
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i)
    object[std::string(type.field(i)->name())] = FieldToJson(message, type.field(i));
  return object;
}

void AddExtras(const JsonObject& extras, Json& object) {
  const auto to_json = []<typename Value>(const Value& value) {
    if constexpr (std::is_pointer_v<Value>) {
      return MessageToJson(*value);
    } else {
      return Json(value);
    }
  };
  for (const auto& [key, extra] : extras) object[key] = std::visit(to_json, extra);
}

}  // namespace

std::string ToJson(std::initializer_list<const Message*> messages, const JsonObject& extras) {
  Json object = Json::object();
  for (const Message* message : messages) {
    Json fields = MessageToJson(*message);
    for (auto field = fields.begin(); field != fields.end(); ++field)
      object[field.key()] = std::move(field.value());
  }
  AddExtras(extras, object);
  return Dump(object);
}

std::string ListToJson(std::uint64_t revision, const std::string& key,
                       const std::vector<JsonObject>& list) {
  Json object = {{"revision", revision}, {key, Json::array()}};
  for (const JsonObject& entry : list) AddExtras(entry, object[key].emplace_back());
  return Dump(object);
}

std::string TextsToJson(const std::map<std::string, std::string>& texts) { return Dump(texts); }

absl::Status PrintLine(const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fputc('\n', stdout);
  return std::fflush(stdout) == 0 && std::ferror(stdout) == 0
             ? absl::OkStatus()
             : Invalid("cannot write to standard output");
}

absl::Status Print(const Invocation& call, const Message& message, const std::string& text) {
  return PrintLine(call.json ? ToJson({&message}) : text);
}

std::string Notes(const google::protobuf::RepeatedPtrField<std::string>& notes) {
  std::string text;
  for (const std::string& note : notes) text += "\n  " + note;
  return text;
}

std::string Table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::vector<std::string> lines;
  for (const std::vector<std::string>& row : rows) {
    std::string& line = lines.emplace_back();
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    // Names come from other people and their files, and must not steer the terminal.
    std::replace_if(line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, '?');
  }
  return absl::StrJoin(lines, "\n");
}

std::string Rounded(double value) {
  return fmt::format("{}", std::round(value * 1000) / 1000 + 0.0);
}

std::string Describe(const v1::Vec3& point) {
  return fmt::format("({}, {}, {})", Rounded(point.x()), Rounded(point.y()), Rounded(point.z()));
}

std::string Describe(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixSeconds(time.seconds()),
                          absl::LocalTimeZone());
}

std::string Describe(const v1::Commit& commit) {
  if (commit.kind() == v1::Commit::KIND_EDIT) return commit.summary();
  const std::string kind = LowerCase(v1::Commit::Kind_Name(commit.kind()));
  return fmt::format("({}) {}", kind.substr(kind.find('_') + 1), commit.summary());
}

std::string Count(std::uint64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with("sh") ? "es" : "s");
}

}  // namespace trackd
