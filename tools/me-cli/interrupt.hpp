// Lets Ctrl-C stop the program at once, yet never in the middle of a frame's output.
#pragma once

#include <mutex>

namespace mvfield::cli {

/// Call it before any other thread starts.
void watch_for_interrupts();

/// SIGINT, SIGTERM and SIGHUP wait, for a few seconds at most, while the result lives.
[[nodiscard]] std::unique_lock<std::timed_mutex> hold_interrupts();

}  // namespace mvfield::cli
