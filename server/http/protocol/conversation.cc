// The only file that includes Boost.Beast, which is slow to compile.
#include "server/http/protocol/conversation.h"

// Boost 1.74 needs <utility> first, which the header above includes.
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <limits>

#include "absl/time/clock.h"
#include "core/base/errors.h"
#include "core/base/text.h"

namespace trackd {
namespace {

namespace http = boost::beast::http;

constexpr size_t kMaxHeadBytes = 32 << 10;
constexpr size_t kMaxSkippedBytes = 64 << 10;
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

std::string_view View(boost::beast::string_view text) { return {text.data(), text.size()}; }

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

absl::Status HeadTooLarge() {
  return Error(reason::kLimitExceeded, "the request's headers are over {} bytes", kMaxHeadBytes);
}

int HttpStatusOf(const absl::Status& bad_head) {
  if (absl::IsResourceExhausted(bad_head)) return 431;
  return absl::IsCancelled(bad_head) ? 408 : 400;
}

}  // namespace

class Conversation::Parser : public http::request_parser<http::string_body> {
 public:
  Parser() {
    header_limit(kMaxHeadBytes);
    body_limit(std::numeric_limits<std::uint64_t>::max());  // ReadBody() has the real one.
  }

  size_t head_bytes = 0;
};

std::string ClosingResponse(int status, std::string_view text) {
  return Format({status}, LengthLine(text.size()), false).append(text);
}

Conversation::Conversation(Socket& socket) : socket_(socket) {}
Conversation::~Conversation() = default;

bool Conversation::ReadHead() {
  if (input_.empty() && !socket_.Read(input_, After(kIdleTime))) return false;
  parser_ = std::make_unique<Parser>();
  absl::Status status = Parse(After(kHeadTime), [&] { return parser_->is_header_done(); });
  const auto& request = parser_->get();
  if (status.ok() && request.count(http::field::transfer_encoding) > 0 && !parser_->chunked())
    status = Invalid("the only Transfer-Encoding that is understood is chunked");
  if (!status.ok()) {
    Send(ClosingResponse(HttpStatusOf(status), MessageOf(status) + "\n"));
    return false;
  }
  method_ = View(request.method_string());
  const std::string_view target = View(request.target());
  path_ = target.substr(0, target.find('?'));
  headers_.clear();
  for (const auto& field : request) {
    const auto [entry, added] = headers_.try_emplace(LowerCase(View(field.name_string())));
    entry->second.append(added ? "" : ", ").append(View(field.value()));
  }
  takes_chunks_ = request.version() >= 11;
  keeps_alive_ = takes_chunks_ && parser_->keep_alive();
  head_sent_ = false;
  return true;
}

std::string_view Conversation::Header(std::string_view name) const {
  const auto found = headers_.find(name);
  return found != headers_.end() ? found->second : std::string_view();
}

absl::StatusOr<std::string> Conversation::ReadBody(size_t max_bytes) {
  std::string& body = parser_->get().body();
  const std::uint64_t declared = parser_->content_length().value_or(0);
  const auto too_long = [&] { return declared > max_bytes || body.size() > max_bytes; };
  if (!too_long() && takes_chunks_ && LowerCase(Header("expect")) == "100-continue")
    Send("HTTP/1.1 100 Continue\r\n\r\n");
  parser_->eager(true);
  absl::Status status = Parse(After(kBodyTime), [&] { return parser_->is_done() || too_long(); });
  if (too_long())
    status = Error(reason::kLimitExceeded, "the request's body is over {} bytes", max_bytes);
  if (status.ok()) return std::move(body);
  keeps_alive_ = false;
  return status;
}

void Conversation::Respond(const ResponseHead& head, std::string_view body) {
  SkipBody();
  std::string bytes = Format(head, head.status == 304 ? "" : LengthLine(body.size()), keeps_alive_);
  if (method_ != "HEAD") bytes += body;
  Send(bytes);
}

bool Conversation::SendPart(const ResponseHead& head, std::string_view part) {
  return SendChunk(head, part, "");
}

void Conversation::SendLastPart(const ResponseHead& head, std::string_view part) {
  if (head_sent_) {
    SendChunk(head, part, "0\r\n\r\n");
  } else {
    Respond(head, part);
  }
}

absl::Status Conversation::Parse(Deadline deadline, const std::function<bool()>& done) {
  while (!done()) {
    if (!input_.empty()) {
      const bool in_head = !parser_->is_header_done();
      boost::beast::error_code error;
      const size_t used =
          parser_->put(boost::asio::const_buffer(input_.data(), input_.size()), error);
      input_.erase(0, used);
      if (in_head) parser_->head_bytes += used;
      if (error == http::error::header_limit || parser_->head_bytes > kMaxHeadBytes)
        return HeadTooLarge();
      if (!error) continue;
      if (error != http::error::need_more)
        return Invalid("the request is not valid HTTP/1.1: {}", error.message());
      if (done()) break;
      // Not every Beast sets a limit to a chunk's header, or to trailers.
      if (input_.size() > kMaxHeadBytes) return HeadTooLarge();
    }
    if (!socket_.Read(input_, deadline))
      return Error(reason::kCancelled, "the request was cut short, or came too slowly");
  }
  return absl::OkStatus();
}

void Conversation::SkipBody() {
  if (!keeps_alive_ || parser_->is_done()) return;
  keeps_alive_ = !HasHeader("expect") && ReadBody(kMaxSkippedBytes).ok();
}

bool Conversation::Send(std::string_view bytes) {
  broken_ = broken_ || !socket_.Write(bytes);
  if (broken_) keeps_alive_ = false;
  return !broken_;
}

bool Conversation::SendChunk(const ResponseHead& head, std::string_view part,
                             std::string_view then) {
  std::string bytes;
  if (!std::exchange(head_sent_, true)) {
    SkipBody();
    bytes = Format(head, takes_chunks_ ? "Transfer-Encoding: chunked\r\n" : "", keeps_alive_);
  }
  if (!takes_chunks_) return Send(bytes.append(part));
  bytes += fmt::format("{:x}\r\n", part.size());
  return Send(bytes.append(part).append("\r\n").append(then));
}

}  // namespace trackd
