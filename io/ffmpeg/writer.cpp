#include "io/ffmpeg/module.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "io/ffmpeg/container.hpp"
#include "io/ffmpeg/pixels.hpp"
#include "io/files/text.hpp"
#include "io/video/display.hpp"

namespace mvfield::io::ffmpeg {
namespace {

/// What a file asks of its pictures, besides what their codec does.
struct Destination {
  std::string path;
  const AVCodec& codec;
  bool image = false;    ///< Its viewers know only RGB, grey, and JPEG's kind of YUV.
  bool browser = false;  ///< Its viewers know only 8-bit 4:2:0.
  AVRational time_base{1, 1};
  int flags = 0;
};

bool is_grey(AVPixelFormat format) {
  return av_pix_fmt_desc_get(format)->nb_components < 3 && !lacks_luma(format);
}

/// Most encoders take a quantiser, but these two a scale on which more is better.
int fine_quality(AVCodecID codec) {
  if (codec == AV_CODEC_ID_WEBP) return 95;
  return codec == AV_CODEC_ID_THEORA ? 9 : 2;
}

AVPixelFormat pick_pixel_format(const Destination& to, AVPixelFormat source) {
  std::vector<AVPixelFormat> formats = pixel_formats_of(to.codec);
  if (formats.empty()) return source;
  if (to.browser && std::ranges::count(formats, AV_PIX_FMT_YUV420P) > 0) return AV_PIX_FMT_YUV420P;
  if (to.image && std::ranges::count(formats, AV_PIX_FMT_RGB24) > 0) {
    std::erase_if(formats, [&](AVPixelFormat format) {
      return !lacks_luma(format) && !(is_grey(format) && is_grey(source));
    });
  }
  formats.push_back(AV_PIX_FMT_NONE);
  return avcodec_find_best_pix_fmt_of_list(formats.data(), source, 0, nullptr);
}

/// Compresses images, and converts them to what the file can show rightly.
class Encoder {
 public:
  using Sink = std::function<void(AVPacket&)>;

  Encoder(const Destination& to, const Format& format, const VideoInfo& info)
      : path_(to.path),
        format_(widely_read(format)),
        source_(info),
        meant_(info),
        context_(own(avcodec_alloc_context3(&to.codec))) {
    source_.range = is_full_range(info, format) ? ColourRange::full : ColourRange::limited;
    choose_pixels(to);
    choose_size(to.codec.id);
    open(to);
  }

  const AVCodecContext& context() const { return *context_; }

  /// Of the finished file at `written`.
  std::vector<std::string> notes(const std::string& written) const {
    const Format stored{format_.size, 8, chroma_of(*av_pix_fmt_desc_get(target_.format))};
    std::vector<std::string> all = read_back(written, path_, stored, meant_);
    all.insert(all.end(), notes_.begin(), notes_.end());
    return all;
  }

  void encode(const Image& image, std::int64_t time, const Sink& sink) {
    const Image planes = converted(image, widely_read(image.format), pool_);
    if (planes.format != format_) note_change(planes.format);
    Owned<AVFrame> frame = borrow(planes);
    // From 8-bit grey to 8-bit RGB, FFmpeg uses a palette, which ignores the range.
    const bool deep = format_.depth > 8 || format_.chroma == Chroma::none;
    const AVPixelFormat rgb = deep ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_RGB24;
    if (through_rgb_) frame = rgb_converter_.convert(*frame, {rgb});
    if (frame->format != target_.format || frame->color_range != target_.range ||
        Size{frame->width, frame->height} != target_.size || target_.padded != target_.size) {
      frame = converter_.convert(*frame, target_);
    }
    frame->pts = time;
    frame->quality = context_->global_quality;
    frame->sample_aspect_ratio = context_->sample_aspect_ratio;
    frame->colorspace = context_->colorspace;
    frame->color_primaries = context_->color_primaries;
    frame->color_trc = context_->color_trc;
    set_interlacing(*frame, source_.interlacing);
    send(frame.get(), sink);
  }

  void flush(const Sink& sink) { send(nullptr, sink); }

 private:
  static AVColorRange range_of(const VideoInfo& info) {
    return info.range == ColourRange::full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  }

  void choose_pixels(const Destination& to) {
    const AVPixelFormat source = planar_pixel_format(format_);
    const AVPixelFormat format = pick_pixel_format(to, source);
    const bool rgb = lacks_luma(format), jpeg = to.codec.id == AV_CODEC_ID_MJPEG;
    const bool webp = to.codec.id == AV_CODEC_ID_WEBP;
    meant_.range = source_.range;
    if (webp) meant_.range = ColourRange::limited;
    if (rgb || jpeg || (to.image && is_grey(format))) meant_.range = ColourRange::full;
    if (rgb || jpeg || webp) meant_.matrix = AVCOL_SPC_BT470BG;
    if (chroma_of(*av_pix_fmt_desc_get(format)) != format_.chroma) meant_.siting = Siting::left;
    if (jpeg) meant_.siting = Siting::centre;
    if (webp) meant_.siting = Siting::unknown;
    // FFmpeg changes neither the matrix of YUV nor the range of grey in one step.
    through_rgb_ = !rgb && (is_grey(source) ? meant_.range != source_.range
                                            : (jpeg || webp) && !is_bt601(source_.matrix));
    target_ = {format, range_of(meant_), static_cast<AVChromaLocation>(meant_.siting), format_.size,
               format_.size};
    if (to.browser && format != source && (format_.depth > 8 || !is_grey(source))) {
      notes_.push_back(text("{} is 8-bit 4:2:0, so that browsers play it; --codec {} keeps {}",
                            path_, to.codec.name, av_get_pix_fmt_name(source)));
    }
  }

  /// H.264 and HEVC hold only whole chroma samples, in each field.
  void choose_size(AVCodecID codec) {
    if (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC) return;
    const AVPixFmtDescriptor& layout = *av_pix_fmt_desc_get(target_.format);
    const int fields = codec == AV_CODEC_ID_H264 && has_fields(source_) ? 2 : 1;
    target_.padded = {FFALIGN(format_.size.width, 1 << layout.log2_chroma_w),
                      FFALIGN(format_.size.height, fields << layout.log2_chroma_h)};
    if (target_.padded == target_.size) return;
    notes_.push_back(text("{} is padded to {}x{}, since its codec cannot hold {}x{}", path_,
                          target_.padded.width, target_.padded.height, format_.size.width,
                          format_.size.height));
  }

  void open(const Destination& to) {
    AVCodecContext& context = *context_;
    context.width = target_.padded.width;
    context.height = target_.padded.height;
    context.framerate = {meant_.frame_rate.numerator, meant_.frame_rate.denominator};
    context.time_base = to.time_base;
    context.sample_aspect_ratio = {meant_.sample_aspect.numerator,
                                   std::max(meant_.sample_aspect.denominator, 1)};
    context.pix_fmt = target_.format;
    context.color_range = target_.range;
    context.chroma_sample_location = target_.siting;
    context.colorspace =
        lacks_luma(target_.format) ? AVCOL_SPC_RGB : static_cast<AVColorSpace>(meant_.matrix);
    context.color_primaries = static_cast<AVColorPrimaries>(meant_.primaries);
    context.color_trc = static_cast<AVColorTransferCharacteristic>(meant_.transfer);
    context.field_order = field_order_of(meant_.interlacing);
    constexpr std::array kCodeFields{AV_CODEC_ID_H264, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4};
    if (has_fields(meant_) && std::ranges::count(kCodeFields, to.codec.id) > 0) {
      context.flags |= AV_CODEC_FLAG_INTERLACED_DCT;
    }
    // A fixed, fine quantiser in place of a low default bit rate.
    context.flags |= to.flags | AV_CODEC_FLAG_QSCALE;
    context.global_quality = fine_quality(to.codec.id) * FF_QP2LAMBDA;
    context.bit_rate = 0;
    // Other encoders of FFmpeg's own would write other bytes on another number of cores.
    if (to.codec.id == AV_CODEC_ID_FFV1) context.thread_count = 0;
    av_opt_set(&context, "crf", "18", AV_OPT_SEARCH_CHILDREN);  // For those that have it.
    check_written(avcodec_open2(&context, &to.codec, nullptr), path_);
  }

  void note_change(const Format& format) {
    if (!source_.for_viewing) {
      fail("the video changes from {} to {}, which {} cannot hold; write .yuv, or use --frames",
           describe(format_), describe(format), path_);
    }
    if (std::exchange(changed_, true)) return;
    notes_.push_back(text("the video changes to {}, and {} is converted to stay {}",
                          describe(format), path_, describe(format_)));
  }

  /// The frame owns no buffer, so an encoder that keeps it takes a copy.
  Owned<AVFrame> borrow(const Image& image) const {
    auto frame = own(av_frame_alloc());
    frame->width = image.format.size.width;
    frame->height = image.format.size.height;
    frame->format = planar_pixel_format(image.format);
    frame->color_range = range_of(source_);
    frame->colorspace = static_cast<AVColorSpace>(source_.matrix);
    frame->chroma_location = static_cast<AVChromaLocation>(source_.siting);
    for (std::size_t plane = 0; plane < plane_count(image.format); ++plane) {
      frame->data[plane] =
          const_cast<std::uint8_t*>(row_of<std::uint8_t>(image.view.planes[plane], 0));
      frame->linesize[plane] = static_cast<int>(image.view.planes[plane].stride);
    }
    return frame;
  }

  void send(const AVFrame* frame, const Sink& sink) {
    check_written(avcodec_send_frame(context_.get(), frame), path_);
    const auto packet = own(av_packet_alloc());
    int status = 0;
    while ((status = avcodec_receive_packet(context_.get(), packet.get())) >= 0) sink(*packet);
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) check_written(status, path_);
  }

  std::string path_;
  Format format_;
  VideoInfo source_;
  VideoInfo meant_;  ///< What holds for the pictures once they are converted.
  Owned<AVCodecContext> context_;
  Converter::Target target_;
  bool through_rgb_ = false;
  bool changed_ = false;
  std::vector<std::string> notes_;
  Converter rgb_converter_;
  Converter converter_;
  BufferPool pool_;
};

class ImageWriter final : public VideoWriter {
 public:
  ImageWriter(const std::string& path, const AVCodec& codec, VideoInfo info)
      : path_(path), codec_(codec), info_(std::move(info)), files_(path, "frame") {}

  Ending encode(std::int64_t frame, const Image& image) override {
    std::string bytes;
    const auto keep = [&](const AVPacket& packet) {
      bytes += bytes_of(std::span(packet.data, packet.data + packet.size));
    };
    const auto encoder = std::make_shared<Encoder>(
        Destination{.path = path_, .codec = codec_, .image = true}, image.format, info_);
    encoder->encode(image, 0, keep);
    encoder->flush(keep);
    return [this, frame, encoder, bytes = std::move(bytes)] {
      files_.add(std::array{frame}, {bytes});
      if (!notes_) notes_ = encoder->notes(files_.first_working_path());
    };
  }

  void finish() override { files_.finish(); }
  void commit() override { files_.commit(); }
  std::vector<std::string> notes() const override {
    std::vector<std::string> all = notes_.value_or(std::vector<std::string>());
    std::ranges::move(note_extras(path_, info_.extras, false), std::back_inserter(all));
    return all;
  }

 private:
  std::string path_;
  const AVCodec& codec_;
  VideoInfo info_;
  NumberedFiles files_;
  std::optional<std::vector<std::string>> notes_;  ///< Of the first file.
};

class ContainerWriter final : public VideoWriter {
 public:
  ContainerWriter(const std::string& path, const AVOutputFormat& kind, const AVCodec& codec,
                  VideoInfo info)
      : container_(path, kind, std::move(info), &codec), codec_(codec) {}
  ContainerWriter(const ContainerWriter&) = delete;
  ContainerWriter& operator=(const ContainerWriter&) = delete;

  /// A partial file gets every frame. The failure that led here is the one to report.
  ~ContainerWriter() override {
    try {
      flush();
    } catch (const std::exception&) {
      return;
    }
  }

  Ending encode(std::int64_t /*frame*/, const Image& image) override {
    return [this, image] {
      if (!encoder_) start(image.format);
      const auto [start, duration] = container_.clock().place(image.time);
      durations_[start] = duration;
      encoder_->encode(image, start, [&](AVPacket& packet) { mux(packet); });
    };
  }

  void finish() override {
    flush();
    const std::vector<std::string> extras = container_.finish();
    if (encoder_) notes_ = encoder_->notes(container_.output().working_path());
    notes_.insert(notes_.end(), extras.begin(), extras.end());
  }
  void commit() override { container_.commit(); }
  std::vector<std::string> notes() const override { return notes_; }

 private:
  void start(const Format& format) {
    const AVOutputFormat& kind = container_.kind();
    const VideoInfo& info = container_.info();
    const std::string& path = container_.output().path();
    encoder_ = std::make_unique<Encoder>(
        Destination{
            .path = path,
            .codec = codec_,
            .image = av_match_name(kind.name, "apng,gif") != 0,
            .browser = info.codec.empty() && av_match_name(kind.name, "mp4,ipod") != 0,
            .time_base = container_.clock().time_base(),
            .flags = (kind.flags & AVFMT_GLOBALHEADER) != 0 ? AV_CODEC_FLAG_GLOBAL_HEADER : 0},
        format, info);
    check_written(avcodec_parameters_from_context(&container_.video(), &encoder_->context()), path);
  }

  void mux(AVPacket& packet) {
    if (const auto known = durations_.extract(packet.pts)) packet.duration = known.mapped();
    container_.write(packet);
  }

  void flush() {
    if (!encoder_ || std::exchange(flushed_, true)) return;
    encoder_->flush([&](AVPacket& packet) { mux(packet); });
  }

  Container container_;
  const AVCodec& codec_;
  std::map<std::int64_t, std::int64_t> durations_;  ///< By start, of the frames in the encoder.
  std::unique_ptr<Encoder> encoder_;
  bool flushed_ = false;
  std::vector<std::string> notes_;
};

const AVCodec* named_codec(const AVOutputFormat& container, const std::string& path,
                           const std::string& name) {
  const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str());
  if (codec == nullptr || codec->type != AVMEDIA_TYPE_VIDEO) {
    reject("FFmpeg has no video encoder '{}'; see ffmpeg -encoders", printable(name));
  }
  if (avformat_query_codec(&container, codec->id, FF_COMPLIANCE_NORMAL) == 0) {
    reject("{} cannot hold {}; write .mkv", path, name);
  }
  return codec;
}

const AVCodec* pick_codec(const AVOutputFormat& container, const std::string& path,
                          const std::string& asked) {
  if (!asked.empty()) return named_codec(container, path, asked);
  const std::string_view name = container.name;
  if (name == "matroska" || name == "nut" || name == "avi")
    return avcodec_find_encoder(AV_CODEC_ID_FFV1);
  return avcodec_find_encoder(
      av_guess_codec(&container, nullptr, path.c_str(), nullptr, AVMEDIA_TYPE_VIDEO));
}

}  // namespace

std::unique_ptr<VideoWriter> create(const std::string& path, const VideoInfo& info) {
  capture_log();
  const AVOutputFormat* container = av_guess_format(nullptr, path.c_str(), nullptr);
  const bool images = container != nullptr && std::string_view(container->name) == "image2";
  // Other formats that open their own files would get round the partial file.
  const bool usable = images || (container != nullptr && (container->flags & AVFMT_NOFILE) == 0);
  const AVCodec* codec = usable ? pick_codec(*container, path, info.codec) : nullptr;
  if (codec == nullptr) {
    reject(
        "cannot tell what video to write to {}; end the name with .y4m, .yuv, .mkv, .mp4 or .png",
        path);
  }
  if (images) return std::make_unique<ImageWriter>(path, *codec, info);
  return std::make_unique<ContainerWriter>(path, *container, *codec, info);
}

}  // namespace mvfield::io::ffmpeg
