// How a program of ours ends: with one line on a failure, and on Ctrl-C at once, yet never in the
// middle of a frame's output.
#pragma once

#include <functional>
#include <mutex>

namespace mvfield::io {

/// Runs `body`, and returns the exit status: 2 for InvalidArgument and 1 for any other failure, on
/// whichever thread. `memory_cure` says how to get by with less.
int run_program(const char* name, const char* memory_cure, const std::function<void()>& body);

/// Keeps freed memory for the next frame. By default glibc returns it to the system, and fresh
/// pages cost more than the work on them does.
void recycle_freed_memory();

/// For a program to call before any other thread starts. Without it, signals are left alone.
void watch_for_interrupts();

/// SIGINT, SIGTERM and SIGHUP wait, for a few seconds at most, while the result lives.
[[nodiscard]] std::unique_lock<std::timed_mutex> hold_interrupts();

}  // namespace mvfield::io
