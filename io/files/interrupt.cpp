
#include "io/files/interrupt.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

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

}  // namespace

void let_writes_fail() {
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
}

void watch_for_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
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
