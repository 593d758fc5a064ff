#include "io/ffmpeg/playback.hpp"

#include <algorithm>
#include <cstring>

#include "io/ffmpeg/module.hpp"
#include "io/video/display.hpp"

namespace mvfield::io::ffmpeg {
namespace {

AVRational period_of(const VideoInfo& info) {
  return {info.frame_rate.denominator, info.frame_rate.numerator};
}

// FFmpeg 7.1 moved the lists of what an encoder takes behind a function.
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)

template <class Value>
const Value* supported(const AVCodec& codec, AVCodecConfig what) {
  const void* list = nullptr;
  avcodec_get_supported_config(nullptr, &codec, what, 0, &list, nullptr);
  return static_cast<const Value*>(list);
}

bool has_fixed_rates(const AVCodec& codec) {
  return supported<AVRational>(codec, AV_CODEC_CONFIG_FRAME_RATE) != nullptr;
}
const AVPixelFormat* pixel_format_list(const AVCodec& codec) {
  return supported<AVPixelFormat>(codec, AV_CODEC_CONFIG_PIX_FORMAT);
}

#else

bool has_fixed_rates(const AVCodec& codec) { return codec.supported_framerates != nullptr; }
const AVPixelFormat* pixel_format_list(const AVCodec& codec) { return codec.pix_fmts; }

#endif

/// The source's, unless the output can only count frames.
AVRational time_base_for(const VideoInfo& info, const AVOutputFormat& container,
                         const AVCodec* codec) {
  const bool counts_frames =
      (codec != nullptr && has_fixed_rates(*codec)) || std::string_view(container.name) == "avi";
  if (info.time_base.denominator == 0 || counts_frames) return period_of(info);
  constexpr int kFinestOfMpeg4 = 65535;
  if (codec != nullptr && codec->id == AV_CODEC_ID_MPEG4 &&
      info.time_base.denominator > kFinestOfMpeg4) {
    return {1, 60000};
  }
  return {info.time_base.numerator, info.time_base.denominator};
}

}  // namespace

// FFmpeg 6.1 moved a stream's side data into its codec parameters.
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)

static std::optional<DisplayMatrix> stored_matrix(const AVStream& stream) {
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

static std::optional<DisplayMatrix> stored_matrix(const AVStream& stream) {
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

std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream, const AVFrame* frame) {
  std::optional<DisplayMatrix> matrix = stored_matrix(stream);
  const AVFrameSideData* side =
      frame != nullptr ? av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX) : nullptr;
  if (!matrix && side != nullptr && side->size >= sizeof(DisplayMatrix)) {
    matrix = *reinterpret_cast<const DisplayMatrix*>(side->data);
  }
  const bool upright =
      matrix && (*matrix)[0] > 0 && (*matrix)[4] > 0 && (*matrix)[1] == 0 && (*matrix)[3] == 0;
  return upright ? std::nullopt : matrix;
}

// FFmpeg 6.1 made flags of these members.
#ifdef AV_FRAME_FLAG_INTERLACED

char interlacing_of(const AVFrame& frame) {
  if ((frame.flags & AV_FRAME_FLAG_INTERLACED) == 0) return 'p';
  return (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0 ? 't' : 'b';
}

void set_interlacing(AVFrame& frame, char interlacing) {
  if (interlacing == 't' || interlacing == 'b') frame.flags |= AV_FRAME_FLAG_INTERLACED;
  if (interlacing == 't') frame.flags |= AV_FRAME_FLAG_TOP_FIELD_FIRST;
}

#else

char interlacing_of(const AVFrame& frame) {
  if (frame.interlaced_frame == 0) return 'p';
  return frame.top_field_first != 0 ? 't' : 'b';
}

void set_interlacing(AVFrame& frame, char interlacing) {
  frame.interlaced_frame = interlacing == 't' || interlacing == 'b';
  frame.top_field_first = interlacing == 't';
}

#endif

AVFieldOrder field_order_of(char interlacing) {
  if (interlacing == 't') return AV_FIELD_TT;
  if (interlacing == 'b') return AV_FIELD_BB;
  return interlacing == 'p' ? AV_FIELD_PROGRESSIVE : AV_FIELD_UNKNOWN;
}

std::vector<AVPixelFormat> pixel_formats_of(const AVCodec& codec) {
  std::vector<AVPixelFormat> formats;
  const AVPixelFormat* next = pixel_format_list(codec);
  while (next != nullptr && *next != AV_PIX_FMT_NONE) formats.push_back(*next++);
  return formats;
}

std::vector<std::string> read_back(const std::string& written, const std::string& path,
                                   const Format& format, const VideoInfo& meant) {
  std::vector<std::string> at_worst = note_losses(path, format, meant, {});
  if (at_worst.empty() || written == path) return at_worst;  // A pipe cannot be read again.
  try {
    return note_losses(path, format, meant, open_path(written, {.threads = 1})->info());
  } catch (const Error&) {
    return at_worst;  // Only its extension tells its format, so it has no header to speak of.
  }
}

Timeline::Timeline(const VideoInfo& info, bool splices) : splices_(splices) {
  constexpr std::int64_t kLongestPauseSeconds = 10;  // As in FFmpeg's own program.
  const AVRational base{info.time_base.numerator, info.time_base.denominator};
  period_ = av_rescale_q(1, period_of(info), base);
  longest_pause_ = av_rescale_q(kLongestPauseSeconds, {1, 1}, base);
}

Timing Timeline::place(const AVFrame& frame) {
  pts_.add(frame.pts);
  dts_.add(frame.pkt_dts);
  const bool by_dts = !DamageWatch::is_made_up(frame.pkt_dts) && dts_.falls < pts_.falls;
  std::int64_t start = by_dts || DamageWatch::is_made_up(frame.pts) ? frame.pkt_dts : frame.pts;
  if (DamageWatch::is_made_up(start)) return {};  // So is AV_NOPTS_VALUE.
  start += shift_;
  if (splices_ && last_ && (start <= *last_ || start - *last_ > longest_pause_)) {
    shift_ += *last_ + period_ - start;
    start = *last_ + period_;
  }
  last_ = start;
#if LIBAVUTIL_VERSION_MAJOR >= 58
  return {start, frame.duration};
#else
  return {start, frame.pkt_duration};
#endif
}

Clock::Clock(const VideoInfo& info, const AVOutputFormat& container, const AVCodec* codec)
    : source_base_{info.time_base.numerator, info.time_base.denominator},
      time_base_(time_base_for(info, container, codec)),
      period_(std::max<std::int64_t>(av_rescale_q(1, period_of(info), time_base_), 1)) {}

Clock::Slot Clock::place(const Timing& time) {
  Slot slot{last_ ? last_->start + last_->duration : 0, period_};
  if (time.start) {
    // A broadcast's clock has run for hours, and players would count those into the duration.
    if (!origin_) origin_ = *time.start - av_rescale_q(slot.start, time_base_, source_base_);
    const std::int64_t start = av_rescale_q(*time.start - *origin_, source_base_, time_base_);
    const std::int64_t duration = av_rescale_q(time.duration, source_base_, time_base_);
    if (!last_ || start > last_->start) slot.start = start;
    if (duration > 0) slot.duration = duration;
  }
  last_ = slot;
  return slot;
}

}  // namespace mvfield::io::ffmpeg
