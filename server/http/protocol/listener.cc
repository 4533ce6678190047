#include "server/http/protocol/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"

namespace trackd {
namespace {

absl::StatusOr<Descriptor> Listen(const std::string& host, int port) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &wanted, &found))
    return Invalid("{}", gai_strerror(error));
  const absl::Cleanup release = [&] { freeaddrinfo(found); };
  std::string why;
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    Descriptor fd(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd.valid()) {
      const int on = 1;
      const int off = 0;
      // A restart need not wait for the last server's connections to time out.
      setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
      if (address->ai_family == AF_INET6)
        setsockopt(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof(off));
      if (bind(fd.get(), address->ai_addr, address->ai_addrlen) == 0 &&
          listen(fd.get(), SOMAXCONN) == 0)
        return fd;
    }
    // To go on to the name's next address would leave two servers under one name.
    if (errno == EADDRINUSE) return Invalid("the port is taken");
    why = LastError();
  }
  return Invalid("{}", why);
}

int PortOf(const Descriptor& socket) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } own{};
  socklen_t size = sizeof(own);
  getsockname(socket.get(), &own.any, &size);
  return ntohs(own.any.sa_family == AF_INET ? own.v4.sin_port : own.v6.sin6_port);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(const std::string& host, int port,
                                                          Take take) {
  ASSIGN_OR_RETURN(Descriptor socket, Listen(host, port));
  return std::unique_ptr<Listener>(new Listener(std::move(socket), std::move(take)));
}

Listener::Listener(Descriptor socket, Take take)
    : socket_(std::move(socket)),
      port_(PortOf(socket_)),
      thread_([this, take = std::move(take)] { AcceptAll(take); }) {}

Listener::~Listener() {
  stopped_ = true;
  shutdown(socket_.get(), SHUT_RDWR);  // This ends the wait in accept4().
  thread_.join();
}

void Listener::AcceptAll(const Take& take) const {
  while (!stopped_) {
    Descriptor accepted(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (accepted.valid()) {
      take(std::move(accepted));
    } else if (!stopped_ && errno != ECONNABORTED) {
      // Descriptors or memory have run out, and to try again at once would only spin.
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
}

}  // namespace trackd
