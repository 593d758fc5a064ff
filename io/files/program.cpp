
#include "io/files/program.hpp"

#include <malloc.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <system_error>
#include <thread>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

/// A write to a stalled pipe never ends.
constexpr std::chrono::seconds kPatience{3};

std::timed_mutex writing;
std::atomic<bool> interrupted;

void die_of_next(sigset_t signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  interrupted = true;
  const std::unique_lock lock(writing, kPatience);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(signal);
}

const char* program_name;
const char* program_memory_cure;

/// Reports the exception in flight, and returns the exit status.
int complain() noexcept {
  const auto say = [](const char* cause, const char* cure = "") {
    std::fprintf(stderr, "%s: %s%s\n", program_name, cause, cure);
    return 1;
  };
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const InvalidArgument& error) {
      say(one_line(error.what()).c_str());
      return 2;
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::resource_unavailable_try_again) {
        return say(one_line(error.what()).c_str());
      }
      return say("cannot start a thread; lower --threads, or raise ulimit -u and -v");
    } catch (const std::exception& error) {
      return say(one_line(error.what()).c_str());
    }
  } catch (...) {  // Also if there is no memory for the message.
    return say("out of memory; ", program_memory_cure);
  }
}

/// For a failure on a thread, or in a destructor, that has no way to hand it on.
[[noreturn]] void end_abruptly() {
  static std::recursive_mutex first;  // The message may itself run out of memory.
  first.lock();
  if (!std::current_exception()) std::abort();
  const std::unique_lock whole_frame(writing, kPatience);
  std::_Exit(complain());
}

}  // namespace

int run_program(const char* name, const char* memory_cure, const std::function<void()>& body) {
  program_name = name;
  program_memory_cure = memory_cure;
  std::set_terminate(end_abruptly);
  // A write to a closed pipe, or past the file size limit, then fails as on a full disk. Its signal
  // would kill the program inside a frame.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    body();
    return 0;
  } catch (...) {
    return complain();
  }
}

void recycle_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

void watch_for_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);  // As under nohup.
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(die_of_next, signals).detach();
}

std::unique_lock<std::timed_mutex> hold_interrupts() {
  // A mutex is not fair, so a busy writer could otherwise keep the signal waiting.
  interrupted.wait(true);
  return std::unique_lock(writing);
}

}  // namespace mvfield::io
