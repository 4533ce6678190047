// HTTP/1.1 on one connection: a request, its answer, and so on.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/http/protocol/socket.h"

namespace trackd {

inline constexpr std::string_view kPlainText = "text/plain; charset=utf-8";

// An answer's status and headers. It also gets those that confine a browser, such as the content
// security policy.
struct ResponseHead {
  int status = 200;
  std::string_view content_type = kPlainText;
  std::string_view cache_control = "no-store";
  std::vector<std::pair<std::string_view, std::string_view>> others;
};

// A whole answer in text that closes the connection, for a client whose request is not read.
std::string ClosingResponse(int status, std::string_view text);

// Not thread-safe. Each request must get one answer: whole, or in parts.
class Conversation {
 public:
  explicit Conversation(Socket& socket);
  ~Conversation();

  // Waits for the next request, and reads it up to its body. False if there will be none; one that
  // is malformed, too large or too slow has then had its answer.
  bool ReadHead();

  const std::string& method() const { return method_; }
  const std::string& path() const { return path_; }  // As it was sent, less the query.

  // `name` is in lower case. Repeated headers are joined with commas. Empty if there is none.
  std::string_view Header(std::string_view name) const;
  bool HasHeader(std::string_view name) const { return headers_.contains(name); }

  // RESOURCE_EXHAUSTED if it is longer than `max_bytes`. A body need not be read.
  absl::StatusOr<std::string> ReadBody(size_t max_bytes);

  // The answer to a HEAD request goes without its body.
  void Respond(const ResponseHead& head, std::string_view body);

  // Sends a part of the answer at once, after `head` if it is the first. False if the client has
  // gone. A part must not be empty.
  bool SendPart(const ResponseHead& head, std::string_view part);

  // Ends the answer, which is this part alone if none came before.
  void SendLastPart(const ResponseHead& head, std::string_view part);

  // Whether another request may follow the one that has been answered.
  bool keeps_alive() const { return keeps_alive_; }

  const Socket& socket() const { return socket_; }

 private:
  class Parser;

  // Feeds the parser until `done`.
  absl::Status Parse(Deadline deadline, const std::function<bool()>& done);

  // The next request starts where this one's body ends, so that is read, or the connection closed.
  void SkipBody();

  bool Send(std::string_view bytes);
  bool SendChunk(const ResponseHead& head, std::string_view part, std::string_view then);

  Socket& socket_;
  std::string input_;  // Read, and not yet parsed.
  std::unique_ptr<Parser> parser_;
  std::string method_;
  std::string path_;
  std::map<std::string, std::string, std::less<>> headers_;
  bool takes_chunks_ = true;  // HTTP/1.0 does not.
  bool keeps_alive_ = true;
  bool head_sent_ = false;
  bool broken_ = false;
};

}  // namespace trackd
