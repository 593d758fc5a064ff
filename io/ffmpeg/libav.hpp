// FFmpeg's headers, and owners for its objects.
#pragma once

#include <cstdint>
#include <memory>
#include <new>
#include <string>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace mvfield::io::ffmpeg {

struct Release {
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  /// For a context from avio_alloc_context().
  void operator()(AVIOContext* stream) const {
    av_freep(&stream->buffer);
    avio_context_free(&stream);
  }
  void operator()(AVFormatContext* file) const {
    if (file->iformat != nullptr) return avformat_close_input(&file);
    avio_closep(&file->pb);
    avformat_free_context(file);
  }
};

template <typename T>
using Owned = std::unique_ptr<T, Release>;

/// Owns what an allocator returned, or throws if it failed.
template <typename T>
Owned<T> own(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return Owned<T>(object);
}

std::string reason(int error);

/// Keeps FFmpeg's log off the terminal, so that a failure stays one line.
void capture_log();
/// The last error that FFmpeg logged on this thread since the call before, or "".
std::string take_logged_error();
/// A playlist goes on without a segment that it cannot open, and only the log tells.
enum class Omission : std::uint8_t { none, missing_segment, network_address };
/// What was left out on this thread since the call before.
Omission take_omission();

}  // namespace mvfield::io::ffmpeg
