#include "io/ffmpeg/libav.hpp"

#include <array>
#include <cstdio>
#include <utility>

#include "io/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

thread_local std::array<char, 256> logged_error;
thread_local bool refused_network;

void note_concealment(void* source) {
  if (source == nullptr || *static_cast<const AVClass**>(source) != avcodec_get_class()) return;
  void* const flag = static_cast<AVCodecContext*>(source)->opaque;
  if (flag != nullptr) *static_cast<std::atomic<bool>*>(flag) = true;
}

[[gnu::format(printf, 3, 0)]] void log_error(void* source, int level, const char* pattern,
                                             va_list arguments) {
  if (std::string_view(pattern).starts_with("concealing")) note_concealment(source);
  if (std::string_view(pattern).starts_with("Protocol '%s' not on whitelist"))
    refused_network = true;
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

bool take_network_refusal() { return std::exchange(refused_network, false); }

void watch_concealment(AVCodecContext& decoder, std::atomic<bool>& flag) { decoder.opaque = &flag; }

std::string take_logged_error() {
  std::string message(trimmed(split(logged_error.data(), '\n').front()));
  logged_error[0] = '\0';
  return message;
}

}  // namespace mvfield::io::ffmpeg
