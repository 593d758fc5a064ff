#include "tools/me-cli/progress.hpp"

#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "io/files/text.hpp"

namespace mvfield::cli {
namespace {

constexpr double kFirstDrawSeconds = 0.5;
constexpr double kRedrawSeconds = 0.1;
constexpr std::int64_t kBarWidth = 28;
constexpr const char* kClearLine = "\r\033[K";

std::string describe(std::int64_t done, std::int64_t total, double seconds) {
  const double rate = static_cast<double>(done) / seconds;
  if (done > total) return io::text("{} frames, {:.0f}/s", done, rate);
  const std::string filled(static_cast<std::size_t>(kBarWidth * done / total), '=');
  const long left = std::lround(static_cast<double>(total - done) / rate);
  return io::text("[{:<{}}] {}/{} frames, {:.0f}/s, {}:{:02} left", filled, kBarWidth, done, total,
                  rate, left / 60, left % 60);
}

}  // namespace

Progress::Progress(std::int64_t frames)
    : total_(frames), on_terminal_(isatty(STDERR_FILENO) != 0), next_draw_(kFirstDrawSeconds) {}

Progress::~Progress() {
  if (drawn_) std::fputs(kClearLine, stderr);
}

void Progress::show(std::int64_t done) {
  if (!on_terminal_ || done == 0) return;
  const double now = stopwatch_.seconds();
  if (now < next_draw_) return;
  next_draw_ = now + kRedrawSeconds;
  drawn_ = true;
  std::fputs((kClearLine + describe(done, total_, now)).c_str(), stderr);
}

}  // namespace mvfield::cli
