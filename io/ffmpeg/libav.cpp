#include "io/ffmpeg/libav.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include "io/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

thread_local std::array<char, 256> logged_error;
thread_local Omission logged_omission;

void note_concealment(void* source) {
  if (source == nullptr || *static_cast<const AVClass**>(source) != avcodec_get_class()) return;
  void* const flag = static_cast<AVCodecContext*>(source)->opaque;
  if (flag != nullptr) *static_cast<std::atomic<bool>*>(flag) = true;
}

[[gnu::format(printf, 3, 0)]] void log_error(void* source, int level, const char* pattern,
                                             va_list arguments) {
  const std::string_view message = pattern;
  if (message.starts_with("concealing")) note_concealment(source);
  if (message.starts_with("Protocol '%s' not on whitelist"))
    logged_omission = Omission::network_address;
  if (message.starts_with("Failed to open segment") && logged_omission == Omission::none) {
    logged_omission = Omission::missing_segment;
  }
  if (level > AV_LOG_ERROR) return;
  std::vsnprintf(logged_error.data(), logged_error.size(), pattern, arguments);
}

}  // namespace

std::string reason(int error) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> message{};
  av_strerror(error, message.data(), message.size());
  return message.data();
}

void capture_log() { av_log_set_callback(log_error); }

Omission take_omission() { return std::exchange(logged_omission, Omission::none); }

void watch_concealment(AVCodecContext& decoder, std::atomic<bool>& flag) { decoder.opaque = &flag; }

std::string take_logged_error() {
  std::string message(trimmed(split(logged_error.data(), '\n').front()));
  logged_error[0] = '\0';
  return message;
}

}  // namespace mvfield::io::ffmpeg
