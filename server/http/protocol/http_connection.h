// What a handler sees of an HTTP/1.1 connection: the current request, and the ways to answer it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace trackd {

inline constexpr std::string_view kPlainText = "text/plain; charset=utf-8";

// A request up to its body.
struct RequestHead {
  std::string method;
  std::string path;  // As it was sent, less the query.
  // By name in lower case. Repeated headers are joined with commas.
  std::map<std::string, std::string, std::less<>> headers;
  std::string peer_address;  // The client's IP address.
  bool encrypted = false;

  // Empty if there is none.
  std::string_view Header(std::string_view name) const {
    const auto found = headers.find(name);
    return found != headers.end() ? found->second : std::string_view();
  }
};

// An answer's status and headers, whose texts must outlive the connection. It also gets those that
// confine a browser, such as the content security policy.
struct ResponseHead {
  int status = 200;
  std::string_view content_type = kPlainText;
  std::string_view cache_control = "no-store";
  std::vector<std::pair<std::string_view, std::string_view>> others;
};

// Each request must get one answer: whole, or in parts. No function waits, and any thread may call
// them, but a read or a part must be done before the next begins. Callbacks run on the port's one
// I/O thread, so they must not block.
class HttpConnection {
 public:
  virtual ~HttpConnection() = default;

  // Valid until the request has been answered.
  virtual const RequestHead& request() const = 0;

  // For work that may block. An exception is logged, and the request then gets no answer.
  virtual void RunOnWorker(std::function<void()> task) = 0;

  // RESOURCE_EXHAUSTED if it is longer than `max_bytes`. A body need not be read. From the time
  // that it has been until the end of the answer, no newcomer displaces the connection.
  virtual void ReadBody(size_t max_bytes,
                        std::function<void(absl::StatusOr<std::string>)> done) = 0;

  // Sends a part of the answer, after `head` if it is the first. A part must not be empty. `sent`
  // is false if the client has gone.
  virtual void SendPart(const ResponseHead& head, std::string part,
                        std::function<void(bool sent)> done) = 0;

  // Ends the answer, which is `body` alone if no part came before. The answer to a HEAD request
  // goes without its body.
  virtual void Respond(const ResponseHead& head, std::string body) = 0;

  // Whether the client has closed its end.
  virtual bool HungUp() const = 0;
};

// Is called on the I/O thread once a request's head has been read.
using HttpHandler = std::function<void(const std::shared_ptr<HttpConnection>&)>;

class Socket;
class WorkerPool;

// Gives `handler` one request after another from `socket`, and itself answers those that are
// malformed, too large or too slow. `handler` and `workers` must outlive the socket.
void ServeHttp(std::shared_ptr<Socket> socket, const HttpHandler& handler, WorkerPool& workers);

// A whole answer in text that closes the connection, for a client whose request is not read.
std::string ClosingResponse(int status, std::string_view text);

// False if `task` throws. That is logged, and so costs one connection and not the server.
bool RunLoggingFailure(const std::function<void()>& task);

}  // namespace trackd
