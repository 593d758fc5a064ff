#include "io/ffmpeg/module.hpp"

#include <cmath>

#include "io/ffmpeg/nvdec.hpp"
#include "io/ffmpeg/playback.hpp"
#include "io/ffmpeg/spans.hpp"
#include "io/ffmpeg/tracks.hpp"
#include "io/files/text.hpp"
#include "io/video/uncompressed.hpp"

namespace mvfield::io::ffmpeg {
namespace {

constexpr std::int64_t kWholeFile = std::numeric_limits<std::int64_t>::max();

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
  if (stream.start_time != AV_NOPTS_VALUE) info.start_time = stream.start_time;
  if (aspect.num > 0) info.sample_aspect = {aspect.num, aspect.den};
  if (codec.field_order == AV_FIELD_TT || codec.field_order == AV_FIELD_TB) info.interlacing = 't';
  if (codec.field_order == AV_FIELD_BB || codec.field_order == AV_FIELD_BT) info.interlacing = 'b';
  // Players go by the frame, and a stream's order may be only the parser's guess.
  if (first != nullptr && interlacing_of(*first) != 'p') info.interlacing = interlacing_of(*first);
  if (lacks_luma(static_cast<AVPixelFormat>(codec.format))) info.matrix = AVCOL_SPC_BT470BG;
  read_light(stream, first, info);
  info.extras = extras_of(file, stream, first);
  if (info.display_matrix) {
    info.notes.emplace_back("vectors are of the frames as stored, before the rotation tag");
  }
  return info;
}

/// The decoders have more threads than there are cores. When the others are waiting with their
/// frames, as they do in a long span, the first is then still as quick as a serial one.
SpanLimits limits_on_the_host(int threads) {
  constexpr std::size_t kBytesForAThread = 128 << 20;
  const int useful = std::min(threads, 32);
  const int decoders = std::clamp(useful / 2, 2, 8);
  return {decoders, std::min(threads, 8), 32, kBytesForAThread * useful / decoders};
}

/// A decoder waits for each frame, so two keep an engine busy. Each decodes a few frames too many.
SpanLimits limits_on(const NvdecGpu& gpu) {
  return {2 * gpu.engines(), 1, 96, std::size_t{gpu.is_resident() ? 512U : 128U} << 20};
}

/// A file's frames from one place on.
class Pass {
 public:
  /// Without `limits`, it decodes serially. The demuxer has `entered` if it is at a landmark.
  Pass(std::unique_ptr<Demuxer> demuxer, const std::string& name, const ReadOptions& options,
       AVBufferRef* cuda, const std::optional<SpanLimits>& limits, bool entered)
      : demuxer_(std::move(demuxer)),
        setup_{name,
               options,
               demuxer_->codec(),
               own(avcodec_parameters_alloc()),
               demuxer_->stream().time_base,
               demuxer_->watch(),
               cuda},
        entering_(entered) {
    check_resources(avcodec_parameters_copy(setup_.parameters.get(), demuxer_->stream().codecpar));
    // What a decoder makes of damage depends on the race between its threads.
    const bool one_thread = cuda != nullptr || options.damage == OnDamage::conceal;
    if (limits) spans_.emplace(setup_, *demuxer_, *limits, entered);
    if (!limits) codec_.emplace(setup_, one_thread ? 1 : options.threads);
  }

  Demuxer& demuxer() const { return *demuxer_; }
  std::int64_t spans() const { return spans_ ? spans_->spans() : 1; }

  /// Throws Damage where the video must end. `wanted` is as for SpanDecoder.
  std::optional<Decoded> next(std::int64_t wanted) {
    DamageWatch& watch = demuxer_->watch();
    const Codec::Source source = [this] { return next_packet(); };
    while (auto decoded = spans_ ? spans_->next(wanted) : codec_->next(source)) {
      const AVFrame* frame = decoded->facts.get();
      if (frame == nullptr) {
        watch.decoder_failed(decoded->failure, decoded->packet);
        continue;
      }
      watch.add_frame(known(frame->pts), frame->decode_error_flags != 0, decoded->delay);
      return decoded;
    }
    watch.end_frames();
    return std::nullopt;
  }

 private:
  std::shared_ptr<const Coded> next_packet() {
    auto coded = demuxer_->next();
    if (coded && std::exchange(entering_, false)) codec_->enter(*coded);
    return coded;
  }

  std::unique_ptr<Demuxer> demuxer_;
  CodecSetup setup_;
  bool entering_;
  std::optional<Codec> codec_;
  std::optional<SpanDecoder> spans_;
};

class Reader final : public VideoReader {
 public:
  Reader(const std::string& path, const ReadOptions& options)
      : name_(path), options_(options), opening_(opening_of(path, options)) {
    open();
  }

  /// With `raw`, the bytes are bare frames as the options describe them.
  Reader(InputFile pipe, const ReadOptions& options, const VideoInfo* raw)
      : name_(pipe.name()),
        options_(options),
        opening_(raw != nullptr ? raw_opening(options) : stream_opening(options)),
        raw_(raw != nullptr),
        pipe_(std::move(pipe)) {
    open();
    if (!raw_) return;
    mutable_info().frame_rate = raw->frame_rate;
    mutable_info().notes = raw->notes;
  }

  std::optional<Image> read() override {
    std::optional<Decoded> decoded = next_frame();
    if (!decoded) return std::nullopt;
    if (decoded->unusable) std::rethrow_exception(decoded->unusable);
    Image& image = decoded->image;
    // A real decoder keeps to the depth, but uncompressed frames are passed on as they are.
    if (pass_->demuxer().codec().id == AV_CODEC_ID_RAWVIDEO && !fits_depth(image)) {
      fail("frame {} of {} has samples of more than {} bits; check its pixel format", next_ - 1,
           name_, image.format.depth);
    }
    image.time = timeline_->place(*decoded->facts);
    return std::move(image);
  }

  bool skip() override { return next_frame().has_value(); }

  std::int64_t seek(std::int64_t frame) override {
    constexpr std::int64_t kQuickerToDecode = 24;
    if (frame < kQuickerToDecode || !can_seek()) return 0;
    const std::vector<Landmark> landmarks =
        options_.landmark ? std::vector{*options_.landmark} : survey_until(frame).landmarks;
    if (landmarks.empty() || landmarks.back().frame > frame) return 0;
    const Landmark& landmark = landmarks.back();
    auto demuxer = open_demuxer();
    if (!demuxer->jump_to(landmark) && !(demuxer = open_demuxer())->walk_to(landmark)) return 0;
    mutable_info().notes = notes_of_the_pass();
    first_.reset();
    pass_.reset();
    pass_.emplace(std::move(demuxer), name_, options_, cuda_.get(), limits_, true);
    return next_ = landed_ = landmark.frame;
  }

  Survey survey() override { return is_local() && first_ ? survey_until(kWholeFile) : Survey(); }

  Decoding decoding() const override {
    std::string manner = limits_ && pass_->spans() > 1
                             ? text("in spans, up to {} at once", limits_->decoders)
                             : "serially, since " + why_serial_;
    if (landed_ > 0) manner += text("; from the key frame at {}", landed_);
    if (!nvdec_fault_.empty()) manner += text("; {}", nvdec_fault_);
    return {by_nvdec_ > 0 ? Decoder::nvdec : Decoder::cpu, manner};
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> all = notes_of_the_pass();
    if (by_nvdec_ == 0) return all;
    all.push_back(
        text("NVDEC does not report damage within the pictures of {}; --decoder cpu does", name_));
    return all;
  }

 private:
  std::unique_ptr<Demuxer> open_demuxer() {
    return std::make_unique<Demuxer>(name_, opening_, options_, pipe_ ? &*pipe_ : nullptr);
  }

  std::vector<std::string> notes_of_the_pass() const {
    std::vector<std::string> all = pass_->demuxer().watch().notes();
    all.insert(all.begin(), info().notes.begin(), info().notes.end());
    return all;
  }

  /// A pipe or a network could keep finished frames waiting for later packets.
  bool is_local() const { return !pipe_ && !options_.network; }

  /// Damage would change the numbers of the frames after it, so only an error can be passed over.
  bool can_seek() const { return is_local() && first_ && options_.damage == OnDamage::error; }

  Survey survey_until(std::int64_t frame) {
    return ffmpeg::survey(*open_demuxer(), first_.value().packet, frame);
  }

  std::string why_unsplit(const Demuxer& demuxer) const {
    if (!is_local()) return "the input is a stream";
    if (options_.damage == OnDamage::conceal) return "concealment depends on all that came before";
    if (demuxer.knows_syntax()) return "";
    return text("{} cannot be split safely", avcodec_get_name(demuxer.codec().id));
  }

  /// The luma samples that will be read, or a guess.
  double workload(const Demuxer& demuxer) const {
    constexpr double kSamplesInAByte = 40;
    const AVCodecParameters& stream = *demuxer.stream().codecpar;
    const double area = static_cast<double>(stream.width) * stream.height;
    const VideoInfo info = info_of(demuxer.file(), demuxer.stream(), nullptr);
    auto frames = static_cast<double>(info.frames > 0 ? info.frames : kWholeFile);
    if (const std::int64_t bytes = pipe_ ? 0 : avio_size(demuxer.file().pb);
        info.frames <= 0 && bytes > 0) {
      frames = kSamplesInAByte * static_cast<double>(bytes) / area;
    }
    return area * (std::min(frames, static_cast<double>(options_.end)) -
                   static_cast<double>(options_.first));
  }

  /// Returns why not.
  std::string start_nvdec(const Demuxer& demuxer) {
    NvdecGpu& gpu = *options_.gpu;
    const AVCodecParameters& stream = *demuxer.stream().codecpar;
    if (demuxer.is_monochrome() ||
        !nvdec_is_exact(stream.codec_id, stream.profile, stream.format)) {
      return "only 4:2:0 H.264 of 8 bits, and HEVC of 8 or 10, come out the same";
    }
    if (options_.damage == OnDamage::conceal ||
        (options_.damage == OnDamage::stop && !gpu.is_required())) {
      return "it would miss some damage";
    }
    const Format format{checked_size(stream.width, stream.height, name_),
                        stream.format == AV_PIX_FMT_YUV420P10 ? 10 : 8,
                        options_.chroma ? Chroma::yuv420 : Chroma::none};
    std::string why_not = gpu.start(format, workload(demuxer), why_serial_.empty());
    try {
      if (why_not.empty()) cuda_ = open_cuda(gpu.device());
    } catch (const Error& error) {
      why_not = nvdec_fault_ = error.what();
    }
    return why_not;
  }

  void choose_decoders(const Demuxer& demuxer) {
    why_serial_ = why_unsplit(demuxer);
    const std::string why_not = options_.gpu && !raw_ ? start_nvdec(demuxer) : "";
    if (!why_not.empty() && options_.gpu->is_required()) {
      fail("NVDEC cannot decode {}: {}; use --decoder auto or cpu", name_, why_not);
    }
    const int threads = thread_count(options_.threads);
    if (why_serial_.empty() && !cuda_ && threads == 1) why_serial_ = "there is one thread";
    if (!why_serial_.empty()) return;
    limits_ = cuda_ ? limits_on(*options_.gpu) : limits_on_the_host(threads);
    why_serial_ = "these frames have no key frame at which to split them";
  }

  void open() {
    std::unique_ptr<Demuxer> demuxer = open_demuxer();
    choose_decoders(*demuxer);
    pass_.emplace(std::move(demuxer), name_, options_, cuda_.get(), limits_, false);
    try {
      first_ = pass_->next(1);
    } catch (const Damage&) {
      first_damage_ = std::current_exception();
    }
    AVFormatContext& file = pass_->demuxer().file();
    mutable_info() =
        info_of(file, pass_->demuxer().stream(), first_ ? first_->facts.get() : nullptr);
    if (is_local()) mutable_info().extras.source = name_;
    timeline_.emplace(info(), has_splices(file));
    if (first_) full_range_ = is_full_range(*first_->facts);
    if (first_ && cuda_ && !first_->by_nvdec) nvdec_fault_ = "NVDEC did not start";
  }

  std::optional<Decoded> next_frame() {
    try {
      if (first_damage_) std::rethrow_exception(first_damage_);
      std::optional<Decoded> decoded =
          next_ == 0 ? std::exchange(first_, std::nullopt) : pass_->next(options_.end - next_);
      if (!decoded) return std::nullopt;
      note_change_of_range(*decoded->facts);
      by_nvdec_ += decoded->by_nvdec ? 1 : 0;
      ++next_;
      return decoded;
    } catch (const Damage& damage) {
      if (raw_) throw Damage(damage.what(), "check --size and --pix-fmt");
      if (!pipe_ || !av_match_name("mp4", pass_->demuxer().file().iformat->name)) throw;
      throw Damage(damage.what(), "most MP4 cannot be read from a pipe, so name the file");
    }
  }

  static bool is_full_range(const AVFrame& frame) {
    return range_of(frame.format, frame.color_range) == ColourRange::full;
  }

  void note_change_of_range(const AVFrame& frame) {
    if (!full_range_ || *full_range_ == is_full_range(frame)) return;
    full_range_.reset();
    mutable_info().notes.push_back(
        text("the colour range of {} changes at frame {}, which spoils the matches across it",
             name_, next_));
  }

  std::string name_;
  ReadOptions options_;
  Opening opening_;
  bool raw_ = false;
  std::optional<InputFile> pipe_;
  Owned<AVBufferRef> cuda_;
  std::optional<SpanLimits> limits_;
  std::string why_serial_;
  std::string nvdec_fault_;
  std::optional<Pass> pass_;
  std::optional<Decoded> first_;
  std::exception_ptr first_damage_;
  std::optional<Timeline> timeline_;
  std::optional<bool> full_range_;  ///< Until it changes.
  std::int64_t next_ = 0;
  std::int64_t landed_ = 0;
  std::int64_t by_nvdec_ = 0;  ///< Frames.
};

}  // namespace

std::unique_ptr<VideoReader> open_path(const std::string& path, const ReadOptions& options) {
  return std::make_unique<Reader>(path, options);
}

std::unique_ptr<VideoReader> open_stream(InputFile stream, const ReadOptions& options) {
  return std::make_unique<Reader>(std::move(stream), options, nullptr);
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
  return std::make_unique<Reader>(std::move(file), options, &info);
}

bool knows_pixel_format(const std::string& name) {
  const AVPixFmtDescriptor* layout = av_pix_fmt_desc_get(av_get_pix_fmt(name.c_str()));
  return layout != nullptr && (layout->flags & AV_PIX_FMT_FLAG_HWACCEL) == 0;
}

}  // namespace mvfield::io::ffmpeg
