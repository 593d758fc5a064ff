// Lets Ctrl-C stop the program at once, yet never in the middle of a frame's output.
#pragma once

#include <mutex>

namespace mvfield::io {

/// Makes a write to a closed pipe, or past the file size limit, fail as on a full disk. Its signal
/// would kill the program inside a frame.
void let_writes_fail();

/// For a program to call before any other thread starts. Without it, signals are left alone.
void watch_for_interrupts();

/// SIGINT, SIGTERM and SIGHUP wait, for a few seconds at most, while the result lives.
[[nodiscard]] std::unique_lock<std::timed_mutex> hold_interrupts();

}  // namespace mvfield::io
