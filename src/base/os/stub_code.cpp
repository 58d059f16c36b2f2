#include "base/os/stub_code.hpp"

#include <sys/socket.h>
#include <sys/syscall.h>

#include "base/os/process_mark.hpp"
#include "base/os/stub_listener.hpp"
#include "base/text/raw_bytes.hpp"

namespace cudaci {

std::string code_that_returns(std::uint16_t result) {
#ifdef __x86_64__
  return "\xB8" + bytes_of(std::uint32_t{result}) + "\xC3";  // mov eax, result; ret
#else
  return bytes_of(
      std::array{0x52800000U | (std::uint32_t{result} << 5U), 0xD65F03C0U});  // mov w0, result; ret
#endif
}

std::string code_that_stops(const std::string& message) {
  // struct { sa_family_t family; char prefix[6]; rlimit limit; } address;
  // getrlimit(k_stub_listener_limit, &address.limit);
  // sendto(socket(AF_UNIX, SOCK_DGRAM, 0), message, size, MSG_DONTWAIT, &address, 16);
  // write(2, message, size);
  // exit_group(1);
  const auto size = static_cast<std::uint32_t>(message.size());
  const std::string address_start =
      bytes_of(sa_family_t{AF_UNIX}) + std::string(k_stub_socket_prefix);
  constexpr std::uint32_t address_size = 16;
#ifdef __x86_64__
  const auto set = [](const char* instruction, std::uint32_t value) {
    return instruction + bytes_of(value);
  };
  const auto call = [&](std::uint32_t number) {
    return set("\xB8", number) + "\x0F\x05";
  };  // eax; syscall
  constexpr const char* edi = "\xBF";
  constexpr const char* esi = "\xBE";
  constexpr const char* edx = "\xBA";
  constexpr const char* r9d = "\x41\xB9";
  constexpr const char* r10d = "\x41\xBA";
  std::string code = "\x50\x50\x48\x89\xE6";  // push rax; push rax; mov rsi, rsp
  code += set(edi, k_stub_listener_limit) + call(SYS_getrlimit);
  code += "\x48\xB8" + address_start + "\x50\x49\x89\xE0";  // mov rax, ...; push rax; mov r8, rsp
  code += set(edi, AF_UNIX) + set(esi, SOCK_DGRAM) + set(edx, 0) + call(SYS_socket);
  std::string rest = "\x89\xC7";  // mov edi, eax
  rest += set(edx, size) + set(r10d, MSG_DONTWAIT) + set(r9d, address_size) + call(SYS_sendto);
  rest += set(edi, 2) + call(SYS_write);
  rest += set(edi, 1) + call(SYS_exit_group);
  code += set("\x48\x8D\x35", static_cast<std::uint32_t>(rest.size()));  // lea rsi, [rip + ...]
  return code + rest + message;
#else
  const auto set = [](std::uint32_t x, std::uint32_t value) {
    return bytes_of(0xD2800000U | (value << 5U) | x);
  };
  const auto call = [&](std::uint32_t number) {
    return set(8, number) + bytes_of(0xD4000001U);
  };  // svc 0
  std::string code =
      bytes_of(std::array{0xD10083FFU, 0x910023E1U});  // sub sp, sp, 32; add x1, sp, 8
  code += set(0, k_stub_listener_limit) + call(SYS_getrlimit);
  code += set(0, AF_UNIX) + set(1, SOCK_DGRAM) + set(2, 0) + call(SYS_socket);
  code +=
      bytes_of(std::array{0x58000044U, 0x14000003U}) + address_start;  // ldr x4, . + 8; b . + 12
  code += bytes_of(std::array{0xF90003E4U, 0x910003E4U});              // str x4, [sp]; mov x4, sp
  std::string rest = set(2, size) + set(3, MSG_DONTWAIT) + set(5, address_size) + call(SYS_sendto);
  rest += set(0, 2) + call(SYS_write);
  rest += set(0, 1) + call(SYS_exit_group);
  const auto instructions_on = static_cast<std::uint32_t>(rest.size() / 4) + 1;
  code += bytes_of(0x10000001U | (instructions_on << 5U));  // adr x1, ...
  return code + rest + message;
#endif
}

}  // namespace cudaci
