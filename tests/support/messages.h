#pragma once

#include <google/protobuf/text_format.h>

#include <stdexcept>
#include <string>

namespace trackd {

// A message from Protobuf's text format.
template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::runtime_error("cannot parse: " + text);
  return message;
}

}  // namespace trackd
