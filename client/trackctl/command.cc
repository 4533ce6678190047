#include "client/trackctl/command.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/string_views.h"
#include "core/base/text.h"

namespace trackd {

std::vector<double> ParseNumbers(std::string_view text) {
  std::vector<double> numbers;
  for (const absl::string_view part : absl::StrSplit(ToAbsl(text), ',')) {
    const std::optional<double> number = ParseNumber(ToStd(part));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

std::optional<std::uint64_t> ParseWhole(std::string_view text) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

std::string FaultOf(const Parameter& parameter, const std::string& text) {
  if (parameter.clears && text == "none") return "";
  const auto unless = [&](bool fits, const std::string& kind) {
    return fits ? "" : Quote(text) + " is not " + kind + (parameter.clears ? ", or none" : "");
  };
  switch (parameter.takes) {
    case Takes::kNumber:
      return unless(ParseNumber(text).has_value(), "a number");
    case Takes::kWhole:
      return unless(ParseWhole(text).has_value(), "a whole number");
    case Takes::kLine:
      return unless(ParseWhole(text).value_or(5) < 5, "a line from 0 to 4");
    case Takes::kBool:
      return unless(text == "true" || text == "false", "true or false");
    case Takes::kTriple:
      return unless(ParseNumbers(text).size() == 3, "three numbers, as " + parameter.placeholder);
    case Takes::kQuadruple:
      return unless(ParseNumbers(text).size() == 4, "four numbers, as " + parameter.placeholder);
    case Takes::kAssignment:
      return unless(text.find('=') != std::string::npos && ToUtf8(text) == text,
                    "of the form " + parameter.placeholder);
    case Takes::kText:
      // Protobuf's strings must be UTF-8. A file's name need not be.
      return unless(ToUtf8(text) == text || parameter.placeholder == "FILE", "UTF-8 text");
    case Takes::kNothing:
      break;
  }
  return "";
}

std::vector<std::string> Invocation::All(const std::string& name) const {
  return Has(name) ? values.at(name) : std::vector<std::string>();
}

std::string Invocation::Text(const std::string& name) const {
  return Has(name) ? values.at(name).back() : "";
}

std::vector<std::string> Invocation::List(const std::string& name) const {
  std::vector<std::string> items;
  for (const std::string& value : All(name)) {
    for (const absl::string_view item : absl::StrSplit(value, ','))
      items.emplace_back(absl::StripAsciiWhitespace(item));
  }
  return items;
}

double Invocation::Number(const std::string& name) const {
  return ParseNumber(Text(name)).value_or(0);
}

std::uint64_t Invocation::Whole(const std::string& name) const {
  return ParseWhole(Text(name)).value_or(0);
}

std::vector<std::pair<std::string, std::string>> Invocation::Assignments(
    const std::string& name) const {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& text : All(name))
    pairs.emplace_back(text.substr(0, text.find('=')), text.substr(text.find('=') + 1));
  return pairs;
}

std::vector<Parameter> Concat(std::initializer_list<std::vector<Parameter>> lists) {
  std::vector<Parameter> all;
  for (const std::vector<Parameter>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

std::vector<Parameter> InSession(const std::vector<Parameter>& parameters,
                                 const std::vector<Parameter>& more) {
  return Concat({{{"SESSION", Takes::kText, "", "The session's name"}}, parameters, more});
}

std::vector<Parameter> Writing(const std::vector<Parameter>& parameters,
                               const std::vector<Parameter>& more) {
  return InSession(
      Concat({parameters, more}),
      {{"--if-revision", Takes::kWhole, "N", "Only if the session is still at this revision"},
       {"--request-id", Takes::kText, "ID", "Makes running this same command again harmless"},
       {"--gesture", Takes::kText, "NAME",
        "Your commits in a row with one gesture are one undo step"}});
}

}  // namespace trackd
