#include "io/ffmpeg/libav.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include "io/ffmpeg/damage.hpp"
#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

using LogLine = std::array<char, 256>;

thread_local LogLine logged_error;
thread_local Omission logged_omission;

std::string first_line(const char* lines) { return std::string(trimmed(split(lines, '\n')[0])); }

[[gnu::format(printf, 3, 0)]] void log_error(void* source, int level, const char* pattern,
                                             va_list arguments) {
  const std::string_view message = pattern;
  if (message.starts_with("Protocol '%s' not on whitelist"))
    logged_omission = Omission::network_address;
  if (message.starts_with("Failed to open segment") && logged_omission == Omission::none) {
    logged_omission = Omission::missing_segment;
  }
  if (level > AV_LOG_INFO) return;
  LogLine line{};
  std::vsnprintf(line.data(), line.size(), pattern, arguments);
  if (level <= AV_LOG_ERROR) logged_error = line;
  if (source != nullptr && *static_cast<const AVClass**>(source) == avcodec_get_class()) {
    DamageWatch::hear(*static_cast<const AVCodecContext*>(source), level, first_line(line.data()));
  }
}

}  // namespace

std::string reason(int error) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> message{};
  av_strerror(error, message.data(), message.size());
  return message.data();
}

void capture_log() { av_log_set_callback(log_error); }

Omission take_omission() { return std::exchange(logged_omission, Omission::none); }

std::string take_logged_error() {
  std::string message = first_line(logged_error.data());
  logged_error[0] = '\0';
  return message;
}

}  // namespace mvfield::io::ffmpeg
