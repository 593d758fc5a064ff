#include "io/ffmpeg/playback.hpp"

#include <algorithm>
#include <span>

#include "io/ffmpeg/module.hpp"
#include "io/video/display.hpp"

namespace mvfield::io::ffmpeg {
namespace {

AVRational period_of(const VideoInfo& info) {
  return {info.frame_rate.denominator, info.frame_rate.numerator};
}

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

/// The stream's, or else the frame's.
template <class Value>
std::optional<Value> find_side_data(const AVStream& stream, AVPacketSideDataType in_streams,
                                    const AVFrame* frame, AVFrameSideDataType in_frames) {
  std::span<const std::uint8_t> bytes = side_data_of(stream, in_streams);
  const AVFrameSideData* side =
      frame != nullptr ? av_frame_get_side_data(frame, in_frames) : nullptr;
  if (bytes.empty() && side != nullptr) bytes = {side->data, side->size};
  if (bytes.size() < sizeof(Value)) return std::nullopt;
  return *reinterpret_cast<const Value*>(bytes.data());
}

void add_side_data(AVStream& stream, AVPacketSideDataType type,
                   std::span<const std::uint8_t> bytes) {
  std::uint8_t* data = new_side_data(stream, type, bytes.size());
  if (data == nullptr) throw std::bad_alloc();
  std::ranges::copy(bytes, data);
}

template <class Value>
void add_side_value(AVStream& stream, AVPacketSideDataType type, const Value& value) {
  add_side_data(stream, type, {reinterpret_cast<const std::uint8_t*>(&value), sizeof value});
}

constexpr int kChromaticityUnits = 50000, kLuminanceUnits = 10000;

/// In the order of Mastering::chromaticities.
AVRational& chromaticity(AVMasteringDisplayMetadata& display, int i) {
  return i < 6 ? display.display_primaries[(i / 2 + 1) % 3][i % 2] : display.white_point[i % 2];
}

}  // namespace

void read_light(const AVStream& stream, const AVFrame* frame, VideoInfo& info) {
  const auto in = [](AVRational value, int units) {
    return value.den > 0 ? av_rescale(value.num, units, value.den) : 0;
  };
  if (auto display = find_side_data<AVMasteringDisplayMetadata>(
          stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, frame,
          AV_FRAME_DATA_MASTERING_DISPLAY_METADATA);
      display && (display->has_primaries != 0 || display->has_luminance != 0)) {
    info.mastering = {{},
                      in(display->max_luminance, kLuminanceUnits),
                      in(display->min_luminance, kLuminanceUnits)};
    for (int i = 0; int& value : info.mastering->chromaticities) {
      value = static_cast<int>(in(chromaticity(*display, i++), kChromaticityUnits));
    }
  }
  if (const auto light = find_side_data<AVContentLightMetadata>(
          stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL);
      light && (light->MaxCLL | light->MaxFALL) != 0) {
    info.light_level = {static_cast<int>(light->MaxCLL), static_cast<int>(light->MaxFALL)};
  }
}

void write_side_data(const VideoInfo& info, AVStream& stream) {
  if (info.display_matrix) add_side_value(stream, AV_PKT_DATA_DISPLAYMATRIX, *info.display_matrix);
  if (const auto& mastering = info.mastering) {
    AVMasteringDisplayMetadata display{};
    for (int i = 0; const int value : mastering->chromaticities) {
      chromaticity(display, i++) = {value, kChromaticityUnits};
    }
    display.max_luminance = {static_cast<int>(mastering->most_luminance), kLuminanceUnits};
    display.min_luminance = {static_cast<int>(mastering->least_luminance), kLuminanceUnits};
    display.has_primaries = display.has_luminance = 1;
    add_side_value(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, display);
  }
  if (const auto& light = info.light_level) {
    add_side_value(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL,
                   AVContentLightMetadata{static_cast<unsigned>(light->content),
                                          static_cast<unsigned>(light->frame_average)});
  }
}

std::optional<DisplayMatrix> display_matrix_of(const AVStream& stream, const AVFrame* frame) {
  const auto matrix = find_side_data<DisplayMatrix>(stream, AV_PKT_DATA_DISPLAYMATRIX, frame,
                                                    AV_FRAME_DATA_DISPLAYMATRIX);
  const bool upright =
      matrix && (*matrix)[0] > 0 && (*matrix)[4] > 0 && (*matrix)[1] == 0 && (*matrix)[3] == 0;
  return upright ? std::nullopt : matrix;
}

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
  return {start, duration_of(frame)};
}

Clock::Clock(const VideoInfo& info, const AVOutputFormat& container, const AVCodec* codec)
    : source_base_{info.time_base.numerator, info.time_base.denominator},
      time_base_(time_base_for(info, container, codec)),
      period_(std::max<std::int64_t>(av_rescale_q(1, period_of(info), time_base_), 1)) {}

std::optional<std::int64_t> Clock::origin() const {
  if (!origin_) return std::nullopt;
  return av_rescale_q(*origin_, source_base_, kMicroseconds);
}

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
