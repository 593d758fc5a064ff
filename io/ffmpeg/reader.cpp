#include "io/ffmpeg/module.hpp"

#include <cmath>
#include <deque>
#include <exception>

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

ColourRange range_of(int format, AVColorRange range) {
  if (lacks_luma(static_cast<AVPixelFormat>(format)) || range == AVCOL_RANGE_JPEG) {
    return ColourRange::full;
  }
  return range == AVCOL_RANGE_MPEG ? ColourRange::limited : ColourRange::unknown;
}

/// Some facts, such as a JPEG's orientation, come only with a frame.
VideoInfo info_of(AVFormatContext& file, AVStream& stream, const AVFrame* first) {
  const AVCodecParameters& codec = *stream.codecpar;
  const AVRational rate = av_guess_frame_rate(&file, &stream, nullptr);
  const AVRational aspect =
      av_guess_sample_aspect_ratio(&file, &stream, const_cast<AVFrame*>(first));
  VideoInfo info{.siting = static_cast<Siting>(codec.chroma_location),
                 .range = range_of(codec.format, codec.color_range),
                 .matrix = codec.color_space,
                 .frames = estimate_frames(file, stream, rate),
                 .primaries = codec.color_primaries,
                 .transfer = codec.color_trc,
                 .time_base = {stream.time_base.num, stream.time_base.den},
                 .display_matrix = display_matrix_of(stream, first)};
  if (rate.num > 0 && rate.den > 0) info.frame_rate = {rate.num, rate.den};
  if (aspect.num > 0) info.sample_aspect = {aspect.num, aspect.den};
  if (codec.field_order == AV_FIELD_TT || codec.field_order == AV_FIELD_TB) info.interlacing = 't';
  if (codec.field_order == AV_FIELD_BB || codec.field_order == AV_FIELD_BT) info.interlacing = 'b';
  // Players go by the frame, and a stream's order may be only the parser's guess.
  if (first != nullptr && interlacing_of(*first) != 'p') info.interlacing = interlacing_of(*first);
  if (lacks_luma(static_cast<AVPixelFormat>(codec.format))) info.matrix = AVCOL_SPC_BT470BG;
  if (info.display_matrix) {
    info.notes.emplace_back("vectors are of the frames as stored, before the rotation tag");
  }
  return info;
}

Owned<AVFrame> copy_of(const AVFrame& frame) {
  auto copy = own(av_frame_clone(&frame));
  check_resources(av_frame_make_writable(copy.get()));
  return copy;
}

std::optional<std::int64_t> known(std::int64_t time) {
  return time == AV_NOPTS_VALUE ? std::nullopt : std::optional(time);
}

class Decoder final : public VideoReader {
 public:
  Decoder(const std::string& path, const ReadOptions& options) : name_(path), importer_(options) {
    open(opening_of(path, options), options);
  }

  /// With `raw`, the bytes are bare frames as the options describe them.
  Decoder(InputFile pipe, const ReadOptions& options, const VideoInfo* raw)
      : name_(pipe.name()), importer_(options), raw_(raw != nullptr), pipe_(std::move(pipe)) {
    auto* buffer = static_cast<std::uint8_t*>(av_malloc(kStreamBufferBytes));
    if (buffer == nullptr) throw std::bad_alloc();
    pipe_context_ = own(
        avio_alloc_context(buffer, kStreamBufferBytes, 0, &*pipe_, read_stream, nullptr, nullptr));
    open(raw_ ? raw_opening(options) : stream_opening(options), options);
    if (!raw_) return;
    mutable_info().frame_rate = raw->frame_rate;
    mutable_info().notes = raw->notes;
  }

  std::optional<Image> read() override {
    Owned<AVFrame> frame = next_frame();
    if (!frame) return std::nullopt;
    const Timing time = timeline_->place(*frame);
    Image image = importer_.import(std::move(frame));
    // A real decoder keeps to the depth, but uncompressed frames are passed on as they are.
    if (codec_->codec_id == AV_CODEC_ID_RAWVIDEO && !fits_depth(image)) {
      fail("frame {} of {} has samples of more than {} bits; check its pixel format", next_ - 1,
           name_, image.format.depth);
    }
    image.time = time;
    return image;
  }

  bool skip() override { return next_frame() != nullptr; }

  std::vector<std::string> notes() const override {
    std::vector<std::string> all = watch_->notes();
    all.insert(all.begin(), info().notes.begin(), info().notes.end());
    return all;
  }

 private:
  void open(const Opening& opening, const ReadOptions& options) {
    std::vector<LogLine> log = open_file(opening);
    if (is_playlist(*file_)) check_playlist_clashes(name_, options.outputs);
    const AVCodec& codec = pick_stream();
    const AVCodecDescriptor& kind = *avcodec_descriptor_get(codec.id);
    watch_.emplace(StreamFacts{name_, file_->iformat->name, kind.name, stream_->id,
                               (kind.props & AV_CODEC_PROP_REORDER) != 0,
                               codec.wrapper_name != nullptr, std::move(log)},
                   options.damage);
    open_codec(codec, options);
    try {
      first_ = decode();
    } catch (const Damage&) {
      first_damage_ = std::current_exception();
    }
    mutable_info() = info_of(*file_, *stream_, first_.get());
    timeline_.emplace(info(),
                      (file_->iformat->flags & AVFMT_TS_DISCONT) != 0 || is_playlist(*file_));
  }

  std::vector<LogLine> open_file(const Opening& opening) {
    capture_log();
    take_demuxer_log();
    AVFormatContext* file = own(avformat_alloc_context()).release();
    file->pb = pipe_context_.get();
    AVDictionary* settings = nullptr;
    for (const auto& [key, value] : opening.settings) av_dict_set(&settings, key, value.c_str(), 0);
    int status = avformat_open_input(&file, opening.url.c_str(), opening.demuxer, &settings);
    av_dict_free(&settings);
    file_.reset(file);
    if (status >= 0) status = avformat_find_stream_info(file, nullptr);
    std::vector<LogLine> log = checked_log();
    if (status >= 0) return log;
    check_resources(status);
    const std::string why = explain(status);
    if (why.starts_with("moov atom not found")) {
      fail(
          "{} is damaged or truncated: it lacks the index that says where its frames are; get the "
          "whole file",
          name_);
    }
    fail(
        "{} is not a video or image that FFmpeg can read ({}); if it is raw YUV, name it .yuv and "
        "give --size",
        name_, why);
  }

  /// The demuxer's log, unless it tells of something that no --damage gets past.
  std::vector<LogLine> checked_log() const {
    std::vector<LogLine> log = take_demuxer_log();
    for (const auto& [level, line] : log) {
      if (line.starts_with("Protocol '") && line.find("not on whitelist") != std::string::npos) {
        fail("{} names a network address; to let it be opened, add --allow-network", name_);
      }
      if (line.starts_with("Picture size") && !line.starts_with("Picture size 0x") && !codec_) {
        fail("{} is past FFmpeg's limit of about 16250x16250 ({}); use Y4M or raw YUV", name_,
             line);
      }
    }
    return log;
  }

  const AVCodec& pick_stream() {
    const AVCodec* codec = nullptr;
    const int index =
        av_find_best_stream(file_.get(), AVMEDIA_TYPE_VIDEO, moving_stream(*file_), -1, &codec, 0);
    if (index < 0) {
      fail("{} has no video that FFmpeg can decode ({}); check the file", name_, explain(index));
    }
    stream_ = file_->streams[index];
    for (AVStream* other : std::span(file_->streams, file_->nb_streams)) {
      if (other != stream_) other->discard = AVDISCARD_ALL;
    }
    return *codec;
  }

  void open_codec(const AVCodec& codec, const ReadOptions& options) {
    codec_ = own(avcodec_alloc_context3(&codec));
    codec_->err_recognition |= AV_EF_CRCCHECK;
    // What a decoder makes of damage depends on the race between its threads.
    conceals_ = options.damage == OnDamage::conceal;
    codec_->thread_count = conceals_ ? 1 : options.threads;
    codec_->pkt_timebase = stream_->time_base;
    // Without the first, a crop on the left is rounded. Without the second, MPEG-era decoders vary
    // with the processor.
    codec_->flags |= AV_CODEC_FLAG_UNALIGNED | AV_CODEC_FLAG_BITEXACT;
    int status = avcodec_parameters_to_context(codec_.get(), stream_->codecpar);
    if (status >= 0) status = avcodec_open2(codec_.get(), &codec, nullptr);
    if (status >= 0) return;
    check_resources(status);
    fail("{} is damaged in its header, or of a kind that FFmpeg cannot decode ({}); check the file",
         name_, explain(status));
  }

  void read_packet() {
    auto packet = own(av_packet_alloc());
    int status = 0;
    take_demuxer_log();
    while ((status = av_read_frame(file_.get(), packet.get())) >= 0 &&
           packet->stream_index != stream_->index) {
      av_packet_unref(packet.get());
    }
    if (status == AVERROR(ENOMEM)) throw std::bad_alloc();
    if (status < 0)
      return watch_->end_packets(status == AVERROR_EOF ? "" : explain(status), checked_log());
    watch_->add_packet(
        {known(packet->pts), known(packet->dts), (packet->flags & AV_PKT_FLAG_KEY) != 0,
         (packet->flags & AV_PKT_FLAG_CORRUPT) != 0, packet->size == 0},
        checked_log());
    unsent_.push_back(std::move(packet));
  }

  /// Gives the decoder its next packet, or tells it that none is left. Returns its status.
  int feed() {
    while (watch_->wants_packet()) read_packet();
    const DamageWatch::Turn turn = watch_->next_turn();
    if (turn.action == DamageWatch::Action::drain)
      return avcodec_send_packet(codec_.get(), nullptr);
    const Owned<AVPacket> packet = std::move(unsent_.front());
    unsent_.pop_front();
    if (turn.action == DamageWatch::Action::skip) return 0;
    PacketTag& tag = tags_[static_cast<std::size_t>(turn.packet) % tags_.size()];
    tag.watch = &*watch_;
    tag.packet = turn.packet;
    if (codec_->codec->wrapper_name == nullptr) codec_->opaque = &tag;
    packet->pts = turn.pts;
    explain(0);  // An older error is not this packet's.
    return avcodec_send_packet(codec_.get(), packet.get());
  }

  Owned<AVFrame> decode() {
    auto frame = own(av_frame_alloc());
    for (int status = 0; (status = avcodec_receive_frame(codec_.get(), frame.get())) < 0;) {
      if (status == AVERROR(EAGAIN)) status = feed();
      if (status == AVERROR_EOF) {
        watch_->end_frames();
        return nullptr;
      }
      check_resources(status);
      if (status < 0) watch_->decoder_failed(explain(status));
    }
    watch_->add_frame(known(frame->pts), frame->decode_error_flags != 0, codec_->has_b_frames);
    // HEVC's decoder leaves what it could not decode as it was in a buffer from its pool. Which one
    // that is must not depend on how long we hold our frames, so we hold copies.
    if (conceals_) frame = copy_of(*frame);
    return frame;
  }

  Owned<AVFrame> next_frame() {
    try {
      if (first_damage_) std::rethrow_exception(first_damage_);
      Owned<AVFrame> frame = next_ == 0 ? std::move(first_) : decode();
      if (!frame) return nullptr;
      note_change_of_range(*frame);
      ++next_;
      return frame;
    } catch (const Damage& damage) {
      if (raw_) throw Damage(damage.what(), "check --size and --pix-fmt");
      if (!pipe_ || !av_match_name("mp4", file_->iformat->name)) throw;
      throw Damage(damage.what(), "most MP4 cannot be read from a pipe, so name the file");
    }
  }

  void note_change_of_range(const AVFrame& frame) {
    const bool full = range_of(frame.format, frame.color_range) == ColourRange::full;
    if (next_ == 0) full_range_ = full;
    if (full_range_.value_or(full) == full) return;
    full_range_.reset();
    mutable_info().notes.push_back(
        text("the colour range of {} changes at frame {}, which spoils the matches across it",
             name_, next_));
  }

  std::string name_;
  Importer importer_;
  bool raw_ = false;
  bool conceals_ = false;
  std::optional<DamageWatch> watch_;  ///< It must outlive the decoder, as the tags must.
  std::array<PacketTag, 2048> tags_;  ///< Used in turn. There are more than threads.
  std::optional<InputFile> pipe_;
  Owned<AVIOContext> pipe_context_;
  Owned<AVFormatContext> file_;
  AVStream* stream_ = nullptr;
  Owned<AVCodecContext> codec_;
  std::deque<Owned<AVPacket>> unsent_;
  Owned<AVFrame> first_;
  std::exception_ptr first_damage_;
  std::optional<Timeline> timeline_;
  std::optional<bool> full_range_;  ///< Until it changes.
  std::int64_t next_ = 0;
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
  // FFmpeg would allocate a whole frame before it finds that there is none.
  const auto [width, height] = options.size.value();
  const int bytes =
      av_image_get_buffer_size(av_get_pix_fmt(options.pixel_format.c_str()), width, height, 1);
  if (bytes > 0 && !file.may_hold(static_cast<std::size_t>(bytes))) {
    fail("{} ends inside frame 0, of {} bytes; check --size and --pix-fmt", file.name(), bytes);
  }
  return std::make_unique<Decoder>(std::move(file), options, &info);
}

bool knows_pixel_format(const std::string& name) {
  const AVPixFmtDescriptor* layout = av_pix_fmt_desc_get(av_get_pix_fmt(name.c_str()));
  return layout != nullptr && (layout->flags & AV_PIX_FMT_FLAG_HWACCEL) == 0;
}

}  // namespace mvfield::io::ffmpeg
