#include "io/ffmpeg/playback.hpp"

#include <algorithm>
#include <cstring>

namespace mvfield::io::ffmpeg {
namespace {

AVRational period_of(const VideoInfo& info) {
  return {info.frame_rate.denominator, info.frame_rate.numerator};
}

/// The source's, unless the output can only count frames.
AVRational time_base_for(const VideoInfo& info, const AVOutputFormat& container,
                         const AVCodec& codec) {
  const bool counts_frames =
      codec.supported_framerates != nullptr || std::string_view(container.name) == "avi";
  if (info.time_base.denominator == 0 || counts_frames) return period_of(info);
  constexpr int kFinestOfMpeg4 = 65535;
  if (codec.id == AV_CODEC_ID_MPEG4 && info.time_base.denominator > kFinestOfMpeg4) {
    return {1, 60000};
  }
  return {info.time_base.numerator, info.time_base.denominator};
}

}  // namespace

// FFmpeg 6.1 moved a stream's side data into its codec parameters.
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)

std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream) {
  const AVPacketSideData* side =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  if (side == nullptr || side->size < sizeof(DisplayMatrix)) return std::nullopt;
  return *reinterpret_cast<const DisplayMatrix*>(side->data);
}

void set_display_matrix(AVStream& stream, const DisplayMatrix& matrix) {
  const AVPacketSideData* side = av_packet_side_data_new(
      &stream.codecpar->coded_side_data, &stream.codecpar->nb_coded_side_data,
      AV_PKT_DATA_DISPLAYMATRIX, sizeof matrix, 0);
  if (side == nullptr) throw std::bad_alloc();
  std::memcpy(side->data, &matrix, sizeof matrix);
}

#else

std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream) {
  std::size_t size = 0;
  const std::uint8_t* data = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
  if (size < sizeof(DisplayMatrix)) return std::nullopt;
  return *reinterpret_cast<const DisplayMatrix*>(data);
}

void set_display_matrix(AVStream& stream, const DisplayMatrix& matrix) {
  std::uint8_t* data = av_stream_new_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, sizeof matrix);
  if (data == nullptr) throw std::bad_alloc();
  std::memcpy(data, &matrix, sizeof matrix);
}

#endif

Timing timing_of(const AVFrame& frame) {
  if (frame.best_effort_timestamp == AV_NOPTS_VALUE) return {};
#if LIBAVUTIL_VERSION_MAJOR >= 58
  return {frame.best_effort_timestamp, frame.duration};
#else
  return {frame.best_effort_timestamp, frame.pkt_duration};
#endif
}

Clock::Clock(const VideoInfo& info, const AVOutputFormat& container, const AVCodec& codec)
    : source_base_{info.time_base.numerator, info.time_base.denominator},
      time_base_(time_base_for(info, container, codec)),
      period_(std::max<std::int64_t>(av_rescale_q(1, period_of(info), time_base_), 1)) {}

Clock::Slot Clock::place(const Timing& time) {
  Slot slot{last_ ? last_->start + last_->duration : 0, period_};
  if (time.start) {
    const std::int64_t start = av_rescale_q(*time.start, source_base_, time_base_);
    const std::int64_t duration = av_rescale_q(time.duration, source_base_, time_base_);
    if (!last_ || start > last_->start) slot.start = start;
    if (duration > 0) slot.duration = duration;
  }
  last_ = slot;
  return slot;
}

}  // namespace mvfield::io::ffmpeg
