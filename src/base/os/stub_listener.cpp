#include "base/os/stub_listener.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "base/os/process_mark.hpp"

namespace cudaci {

StubListener::StubListener(const std::string& name)
    : m_socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const rlimit mark = marked_limit(k_stub_listener_limit, std::hash<std::string>()(name));
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t prefix_size =
      k_stub_socket_prefix.copy(address.sun_path, k_stub_socket_prefix.size());
  std::memcpy(&address.sun_path[prefix_size], &mark.rlim_cur, sizeof mark.rlim_cur);
  const auto size =
      static_cast<socklen_t>(sizeof address.sun_family + prefix_size + sizeof mark.rlim_cur);
  const bool is_bound =
      ::bind(m_socket.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0;
  if ((!is_bound && errno != EADDRINUSE) || ::setrlimit(k_stub_listener_limit, &mark) != 0) {
    throw unavailable(
        "cannot listen for calls of link-only stubs: " + std::generic_category().message(errno),
        "set link-only to false");
  }
}

bool StubListener::heard_a_call() const {
  bool has_heard = false;
  for (char first = 0; ::recv(m_socket.get(), &first, sizeof first, 0) >= 0;) {
    has_heard = true;
  }
  return has_heard;
}

}  // namespace cudaci
