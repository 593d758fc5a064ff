#include "io/ffmpeg/module.hpp"

#include <cmath>

#include "io/ffmpeg/damage.hpp"
#include "io/ffmpeg/opening.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/ffmpeg/playback.hpp"
#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/video/uncompressed.hpp"

namespace mvfield::io::ffmpeg {
namespace {

constexpr int kStreamBufferBytes = 1 << 16;

int read_stream(void* stream, std::uint8_t* buffer, int size) {
  try {
    const std::span into(reinterpret_cast<std::byte*>(buffer), static_cast<std::size_t>(size));
    const std::size_t got = static_cast<InputFile*>(stream)->read(into);
    return got == 0 ? AVERROR_EOF : static_cast<int>(got);
  } catch (const std::exception&) {
    return AVERROR(EIO);
  }
}

std::int64_t estimate_frames(const AVFormatContext& file, const AVStream& stream, AVRational rate) {
  if (stream.nb_frames > 0) return stream.nb_frames;
  const bool is_image = std::string_view(file.iformat->name).ends_with("_pipe");
  if (is_image && (file.flags & AVFMT_FLAG_CUSTOM_IO) == 0) return 1;
  if (file.duration <= 0 || rate.num <= 0) return 0;
  return std::llround(static_cast<double>(file.duration) / AV_TIME_BASE * av_q2d(rate));
}

VideoInfo info_of(AVFormatContext& file, AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  const AVRational rate = av_guess_frame_rate(&file, &stream, nullptr);
  const AVRational aspect = av_guess_sample_aspect_ratio(&file, &stream, nullptr);
  VideoInfo info;
  if (rate.num > 0 && rate.den > 0) info.frame_rate = {rate.num, rate.den};
  if (aspect.num > 0) info.sample_aspect = {aspect.num, aspect.den};
  if (codec.field_order == AV_FIELD_TT || codec.field_order == AV_FIELD_TB) info.interlacing = 't';
  if (codec.field_order == AV_FIELD_BB || codec.field_order == AV_FIELD_BT) info.interlacing = 'b';
  if (codec.chroma_location == AVCHROMA_LOC_LEFT) info.siting = "mpeg2";
  if (codec.chroma_location == AVCHROMA_LOC_TOPLEFT) info.siting = "paldv";
  if (codec.color_range == AVCOL_RANGE_MPEG) info.range = ColourRange::limited;
  const bool converted = lacks_luma(static_cast<AVPixelFormat>(codec.format));
  if (converted || codec.color_range == AVCOL_RANGE_JPEG) info.range = ColourRange::full;
  info.matrix = converted ? AVCOL_SPC_BT470BG : codec.color_space;
  info.primaries = codec.color_primaries;
  info.transfer = codec.color_trc;
  info.time_base = {stream.time_base.num, stream.time_base.den};
  info.display_matrix = display_matrix_of(stream);
  if (info.display_matrix)
    info.notes.emplace_back("vectors are of the frames as stored, before the rotation tag");
  info.frames = estimate_frames(file, stream, rate);
  return info;
}

class Decoder final : public VideoReader {
 public:
  Decoder(const std::string& path, const ReadOptions& options) : name_(path), importer_(options) {
    open_file(opening_of(path, options));
    open_codec(options);
  }

  /// With `raw`, the bytes are bare frames as the options describe them.
  Decoder(InputFile pipe, const ReadOptions& options, const VideoInfo* raw)
      : name_(pipe.name()), importer_(options), raw_(raw != nullptr), pipe_(std::move(pipe)) {
    auto* buffer = static_cast<std::uint8_t*>(av_malloc(kStreamBufferBytes));
    pipe_context_ = own(
        avio_alloc_context(buffer, kStreamBufferBytes, 0, &*pipe_, read_stream, nullptr, nullptr));
    open_file(raw_ ? raw_opening(options) : stream_opening(options));
    open_codec(options);
    if (!raw_) return;
    mutable_info().frame_rate = raw->frame_rate;
    mutable_info().notes = raw->notes;
  }

  std::optional<Image> read() override {
    Owned<AVFrame> frame = decode();
    if (!frame) return std::nullopt;
    const Timing time = timing_of(*frame);
    Image image = importer_.import(std::move(frame));
    // A real decoder keeps to the depth, but uncompressed frames are passed on as they are.
    if (codec_->codec_id == AV_CODEC_ID_RAWVIDEO && !fits_depth(image)) {
      fail("frame {} of {} has samples of more than {} bits; check its pixel format", next_ - 1,
           name_, image.format.depth);
    }
    image.time = time;
    return image;
  }

  bool skip() override { return decode() != nullptr; }

 private:
  void open_file(const Opening& opening) {
    capture_log();
    AVFormatContext* file = own(avformat_alloc_context()).release();
    file->pb = pipe_context_.get();
    AVDictionary* settings = nullptr;
    for (const auto& [key, value] : opening.settings) av_dict_set(&settings, key, value.c_str(), 0);
    int status = avformat_open_input(&file, opening.url.c_str(), opening.demuxer, &settings);
    av_dict_free(&settings);
    file_.reset(file);
    if (status >= 0) status = avformat_find_stream_info(file, nullptr);
    check_for_omission();
    if (status < 0) {
      fail("{} is not a video or image that FFmpeg can read ({}); if it is raw YUV, give --size",
           name_, explain(status));
    }
  }

  void open_codec(const ReadOptions& options) {
    if (is_playlist(*file_)) check_playlist_clashes(name_, options.outputs);
    const AVCodec* codec = nullptr;
    stream_ =
        av_find_best_stream(file_.get(), AVMEDIA_TYPE_VIDEO, moving_stream(*file_), -1, &codec, 0);
    if (stream_ < 0) {
      fail("{} has no video that FFmpeg can decode ({}); check the file", name_, reason(stream_));
    }
    for (AVStream* other : std::span(file_->streams, file_->nb_streams)) {
      if (other->index != stream_) other->discard = AVDISCARD_ALL;
    }
    AVStream& stream = *file_->streams[stream_];
    mutable_info() = info_of(*file_, stream);
    codec_ = own(avcodec_alloc_context3(codec));
    codec_->err_recognition |= AV_EF_CRCCHECK;
    codec_->thread_count = options.threads;
    codec_->pkt_timebase = stream.time_base;
    // Without the first, a crop on the left is rounded. Without the second, MPEG-era decoders vary
    // with the processor.
    codec_->flags |= AV_CODEC_FLAG_UNALIGNED | AV_CODEC_FLAG_BITEXACT;
    int status = avcodec_parameters_to_context(codec_.get(), stream.codecpar);
    if (status >= 0) status = avcodec_open2(codec_.get(), codec, nullptr);
    if (status < 0) fail_as_damaged(explain(status));
  }

  /// Gives the decoder its next packet, or tells it that none is left. A fault is kept for later,
  /// so that the whole frames inside the decoder come out first.
  void feed() {
    for (;;) {
      av_packet_unref(packet_.get());
      take_logged_error();
      int status = av_read_frame(file_.get(), packet_.get());
      check_for_omission();
      if (status >= 0 && packet_->stream_index != stream_) continue;
      if (status >= 0 && (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0) status = AVERROR_INVALIDDATA;
      if (status >= 0) watch_.tag_next_packet(*codec_);
      if (status >= 0) status = avcodec_send_packet(codec_.get(), packet_.get());
      if (status >= 0) return;
      // Some demuxers meet a truncated file with a line in the log and an ordinary end.
      fault_ = status == AVERROR_EOF ? take_logged_error() : explain(status);
      avcodec_send_packet(codec_.get(), nullptr);
      return;
    }
  }

  Owned<AVFrame> decode() {
    auto frame = own(av_frame_alloc());
    int status = 0;
    while ((status = avcodec_receive_frame(codec_.get(), frame.get())) == AVERROR(EAGAIN)) feed();
    if (status == AVERROR_EOF && fault_.empty()) fault_ = watch_.any_damage();
    if (status == AVERROR_EOF && fault_.empty()) return nullptr;
    if (status < 0) fail_as_damaged(fault_.empty() ? explain(status) : fault_);
    if (frame->decode_error_flags != 0) fail_as_damaged("part of the picture is missing");
    if (const auto damage = watch_.damage_up_to(next_, *codec_); !damage.empty()) {
      fail_as_damaged(damage);
    }
    ++next_;
    return frame;
  }

  static std::string explain(int status) {
    const std::string logged = take_logged_error();
    return logged.empty() ? reason(status) : logged;
  }

  [[noreturn]] void fail_as_damaged(const std::string& why) const {
    const char* cure =
        "stop earlier with --frames, or let ffmpeg conceal the damage and pipe Y4M in";
    if (pipe_) cure = "if it is MP4, which cannot be read from a pipe, name the file";
    if (raw_) cure = "check --size and --pix-fmt";
    fail("{} is damaged or truncated at frame {} ({}); {}", name_, next_, why, cure);
  }

  void check_for_omission() const {
    const Omission omission = take_omission();
    if (omission == Omission::network_address) {
      fail("{} names a network address; to let it be opened, add --allow-network", name_);
    }
    if (omission == Omission::missing_segment) {
      fail("{} names a segment that cannot be opened; restore it, or take it off the list", name_);
    }
  }

  std::string name_;
  Importer importer_;
  bool raw_ = false;
  DamageWatch watch_;
  std::optional<InputFile> pipe_;
  Owned<AVIOContext> pipe_context_;
  Owned<AVFormatContext> file_;
  Owned<AVCodecContext> codec_;
  Owned<AVPacket> packet_ = own(av_packet_alloc());
  int stream_ = 0;
  std::int64_t next_ = 0;
  std::string fault_;
};

}  // namespace

std::unique_ptr<VideoReader> open_path(const std::string& path, const ReadOptions& options) {
  return std::make_unique<Decoder>(path, options);
}

std::unique_ptr<VideoReader> open_stream(InputFile stream, const ReadOptions& options) {
  return std::make_unique<Decoder>(std::move(stream), options, nullptr);
}

std::unique_ptr<VideoReader> open_raw(InputFile file, const ReadOptions& options,
                                      const VideoInfo& info) {
  return std::make_unique<Decoder>(std::move(file), options, &info);
}

bool knows_pixel_format(const std::string& name) {
  const AVPixFmtDescriptor* layout = av_pix_fmt_desc_get(av_get_pix_fmt(name.c_str()));
  return layout != nullptr && (layout->flags & AV_PIX_FMT_FLAG_HWACCEL) == 0;
}

}  // namespace mvfield::io::ffmpeg
