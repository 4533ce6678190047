#include "server/http/protocol/http_connection.h"

// Boost 1.74 needs <utility> first, which the header above includes.
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/chunk_encode.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <limits>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "core/base/text.h"
#include "server/http/protocol/socket.h"
#include "server/observability/log.h"
#include "server/posix/worker_pool.h"

namespace trackd {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
using Phase = Connections::Phase;

constexpr size_t kMaxHeadBytes = 32 << 10;
constexpr size_t kMaxSkippedBytes = 64 << 10;
constexpr size_t kReadBytes = 16 << 10;  // A TLS record.
// Longer than the minute for which proxies keep a connection, so that it is they who close it.
constexpr auto kIdleTime = std::chrono::seconds(75);
constexpr auto kHeadTime = std::chrono::seconds(10);
constexpr auto kBodyTime = std::chrono::seconds(120);

constexpr std::string_view kConfinement =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n";

std::string_view View(beast::string_view text) { return {text.data(), text.size()}; }

std::string LengthLine(size_t bytes) { return fmt::format("Content-Length: {}\r\n", bytes); }

// `framing` is the header line that says where the body ends, if any.
std::string Format(const ResponseHead& head, std::string_view framing, bool keeps_alive) {
  std::string text =
      fmt::format("HTTP/1.1 {} {}\r\nDate: {}\r\nContent-Type: {}\r\nCache-Control: {}\r\n{}{}{}",
                  head.status, View(http::obsolete_reason(http::int_to_status(head.status))),
                  absl::FormatTime("%a, %d %b %Y %H:%M:%S GMT", absl::Now(), absl::UTCTimeZone()),
                  head.content_type, head.cache_control, kConfinement, framing,
                  keeps_alive ? "" : "Connection: close\r\n");
  for (const auto& [name, value] : head.others) text += fmt::format("{}: {}\r\n", name, value);
  return text + "\r\n";
}

int HttpStatusOf(const absl::Status& bad_head) {
  if (absl::IsResourceExhausted(bad_head)) return 431;
  return absl::IsCancelled(bad_head) ? 408 : 400;
}

// Its state belongs to the I/O thread. Each step starts an operation whose callback holds the
// connection and takes the next step, so a connection that waits for its client needs no thread.
class BeastConnection final : public HttpConnection,
                              public std::enable_shared_from_this<BeastConnection> {
 public:
  BeastConnection(std::shared_ptr<Socket> socket, const HttpHandler& handler, WorkerPool& workers)
      : socket_(std::move(socket)), handler_(handler), workers_(workers) {}

  void AwaitRequest() {
    parser_.emplace();
    parser_->header_limit(kMaxHeadBytes);
    parser_->body_limit(std::numeric_limits<std::uint64_t>::max());  // Parse() has the real one.
    head_bytes_ = 0;
    head_sent_ = false;
    const Then read_head = [this](const absl::Status& arrived) {
      if (!arrived.ok()) return socket_->Finish();
      socket_->SetDeadline(kHeadTime);
      Parse(std::nullopt, [this](const absl::Status& status) { TakeHead(status); });
    };
    if (input_.size() > 0) return read_head(absl::OkStatus());
    socket_->SetDeadline(kIdleTime);
    ReadMore(read_head);
  }

  const RequestHead& request() const override { return request_; }
  bool HungUp() const override { return socket_->HungUp(); }

  void RunOnWorker(std::function<void()> task) override {
    workers_.Run([task = std::move(task)] { RunLoggingFailure(task); });
  }

  void ReadBody(size_t max_bytes, std::function<void(absl::StatusOr<std::string>)> done) override {
    const Then parsed = [this, done = std::move(done)](const absl::Status& status) {
      if (!status.ok()) return done(status);
      if (!socket_->Enter(Phase::kCalling))
        return done(Error(reason::kCancelled, "the call was cancelled"));
      done(std::move(parser_->get().body()));
    };
    socket_->Post([this, self = shared_from_this(), max_bytes, parsed] {
      if (!takes_chunks_ || BodyIsOver(max_bytes) ||
          LowerCase(request_.Header("expect")) != "100-continue")
        return ParseBody(max_bytes, parsed);
      Write("HTTP/1.1 100 Continue\r\n\r\n", [=, this](bool) { ParseBody(max_bytes, parsed); });
    });
  }

  void SendPart(const ResponseHead& head, std::string part,
                std::function<void(bool)> done) override {
    AfterRequest([this, head, part = std::move(part), done = std::move(done)] {
      std::string bytes;
      if (!std::exchange(head_sent_, true))
        bytes = Format(head, takes_chunks_ ? "Transfer-Encoding: chunked\r\n" : "", keeps_alive_);
      Write(std::move(bytes) + Chunk(part), done);
    });
  }

  void Respond(const ResponseHead& head, std::string body) override {
    AfterRequest([this, head, body = std::move(body)] {
      socket_->Enter(Phase::kTransferring);
      // A chunk of no bytes is the last.
      std::string bytes =
          head_sent_
              ? Chunk(body) + Chunk("")
              : Format(head, head.status == 304 ? "" : LengthLine(body.size()), keeps_alive_);
      if (!head_sent_ && request_.method != "HEAD") bytes += body;
      Write(std::move(bytes), [this](bool /*sent*/) {
        keeps_alive_ && socket_->Enter(Phase::kIdle) ? AwaitRequest() : socket_->Finish();
      });
    });
  }

 private:
  using Then = std::function<void(const absl::Status&)>;

  void ReadMore(Then then) {
    socket_->Read(input_.prepare(kReadBytes), [self = shared_from_this(), then = std::move(then)](
                                                  ErrorCode error, size_t bytes) {
      self->input_.commit(bytes);
      then(error ? Error(reason::kCancelled, "the request was cut short, or came too slowly")
                 : absl::OkStatus());
    });
  }

  void Write(std::string bytes, std::function<void(bool)> done) {
    socket_->Write(std::move(bytes),
                   [self = shared_from_this(), done = std::move(done)](bool sent) {
                     if (!sent) self->keeps_alive_ = false;
                     done(sent);
                   });
  }

  // Parses the head, or with `max_body_bytes` the body. Beast's own async_read() would not do: it
  // limits neither the sum of a head that comes in pieces, nor a chunk's header, nor trailers.
  void Parse(std::optional<size_t> max_body_bytes, const Then& then) {
    for (ErrorCode error;;) {
      if (max_body_bytes && BodyIsOver(*max_body_bytes)) {
        return then(
            Error(reason::kLimitExceeded, "the request's body is over {} bytes", *max_body_bytes));
      }
      if (max_body_bytes ? parser_->is_done() : parser_->is_header_done())
        return then(absl::OkStatus());
      if (error || input_.size() == 0) break;
      const size_t used = parser_->put(asio::const_buffer(input_.data()), error);
      input_.consume(used);
      if (!max_body_bytes) head_bytes_ += used;
      const bool needs_more = error == http::error::need_more;
      if (error == http::error::header_limit || head_bytes_ > kMaxHeadBytes ||
          (needs_more && input_.size() > kMaxHeadBytes)) {
        return then(Error(reason::kLimitExceeded, "the request's headers are over {} bytes",
                          kMaxHeadBytes));
      }
      if (error && !needs_more)
        return then(Invalid("the request is not valid HTTP/1.1: {}", error.message()));
    }
    ReadMore([=, this](const absl::Status& read) {
      read.ok() ? Parse(max_body_bytes, then) : then(read);
    });
  }

  void TakeHead(absl::Status status) {
    const auto& head = parser_->get();
    if (status.ok() && head.count(http::field::transfer_encoding) > 0 && !parser_->chunked())
      status = Invalid("the only Transfer-Encoding that is understood is chunked");
    if (!status.ok()) {
      return Write(ClosingResponse(HttpStatusOf(status), MessageOf(status) + "\n"),
                   [this](bool /*sent*/) { socket_->Finish(); });
    }
    const std::string_view target = View(head.target());
    request_ = {.method = std::string(View(head.method_string())),
                .path = std::string(target.substr(0, target.find('?'))),
                .peer_address = socket_->peer_address(),
                .encrypted = socket_->encrypted()};
    for (const auto& field : head) {
      const auto [entry, added] =
          request_.headers.try_emplace(LowerCase(View(field.name_string())));
      entry->second.append(added ? "" : ", ").append(View(field.value()));
    }
    takes_chunks_ = head.version() >= 11;
    keeps_alive_ = takes_chunks_ && parser_->keep_alive();
    if (socket_->Enter(Phase::kTransferring)) handler_(shared_from_this());
  }

  bool BodyIsOver(size_t max_bytes) const {
    return parser_->content_length().value_or(0) > max_bytes ||
           parser_->get().body().size() > max_bytes;
  }

  void ParseBody(size_t max_bytes, const Then& then) {
    socket_->SetDeadline(kBodyTime);
    parser_->eager(true);
    Parse(max_bytes, [this, then](const absl::Status& status) {
      if (!status.ok()) keeps_alive_ = false;
      then(status);
    });
  }

  // Runs `answer` on the I/O thread. The next request starts where this one's body ends, so a body
  // that nobody wanted is first skipped, or else the connection is marked to close.
  void AfterRequest(std::function<void()> answer) {
    socket_->Post([this, self = shared_from_this(), answer = std::move(answer)] {
      if (!parser_->is_done() && request_.headers.contains("expect")) keeps_alive_ = false;
      if (parser_->is_done() || !keeps_alive_) return answer();
      ParseBody(kMaxSkippedBytes, [answer](const absl::Status& /*skipped*/) { answer(); });
    });
  }

  std::string Chunk(const std::string& part) const {
    return takes_chunks_ ? beast::buffers_to_string(http::make_chunk(asio::buffer(part))) : part;
  }

  const std::shared_ptr<Socket> socket_;
  const HttpHandler& handler_;
  WorkerPool& workers_;
  beast::flat_buffer input_;  // Read, and not yet parsed.
  std::optional<http::request_parser<http::string_body>> parser_;
  size_t head_bytes_ = 0;
  RequestHead request_;
  bool takes_chunks_ = true;  // HTTP/1.0 does not.
  bool keeps_alive_ = true;   // Whether another request may follow this one.
  bool head_sent_ = false;
};

}  // namespace

void ServeHttp(std::shared_ptr<Socket> socket, const HttpHandler& handler, WorkerPool& workers) {
  std::make_shared<BeastConnection>(std::move(socket), handler, workers)->AwaitRequest();
}

std::string ClosingResponse(int status, std::string_view text) {
  return Format({status}, LengthLine(text.size()), false).append(text);
}

bool RunLoggingFailure(const std::function<void()>& task) {
  try {
    task();
    return true;
  } catch (const std::exception& error) {
    Log(LogLevel::kError, "http_failed", {{"error", std::string(error.what())}});
    return false;
  }
}

}  // namespace trackd
