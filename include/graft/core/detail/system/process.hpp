#pragma once

// Signals and the standard streams.

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <process.h>
#else
#include <signal.h>
#include <unistd.h>
#endif

namespace graft::detail::os {

#ifdef _WIN32

inline int process_id() { return ::_getpid(); }
inline bool is_error_terminal() { return ::_isatty(::_fileno(stderr)) != 0; }
inline void send_output_to_error() { ::_dup2(::_fileno(stderr), ::_fileno(stdout)); }

/// Models may pass through the standard streams.
inline void prepare_streams() {
  for (std::FILE* stream : {stdin, stdout}) ::_setmode(::_fileno(stream), _O_BINARY);
}

inline void handle_interrupts(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGBREAK}) {
    if (const auto before = std::signal(number, handler); before != SIG_DFL) std::signal(number, before);
  }
}

[[noreturn]] inline void end_by(int number) { std::_Exit(128 + number); }

#else

inline int process_id() { return ::getpid(); }
inline bool is_error_terminal() { return ::isatty(STDERR_FILENO) != 0; }
inline void send_output_to_error() { ::dup2(STDERR_FILENO, STDOUT_FILENO); }

/// A limit on file sizes is then an error like a full disk, instead of a kill that leaves a draft behind.
inline void prepare_streams() { std::signal(SIGXFSZ, SIG_IGN); }

/// Those that the program ignores or handles are left as they are.
inline void handle_interrupts(void (*handler)(int)) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    if (::sigaction(number, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    ::sigaction(number, &action, nullptr);
  }
}

/// By the signal itself, so that a shell sees why and stops its script.
[[noreturn]] inline void end_by(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  std::_Exit(128 + number);  // the first process of a container survives `raise`
}

#endif

}  // namespace graft::detail::os
