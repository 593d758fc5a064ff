#include "io/ffmpeg/module.hpp"

#include <array>
#include <functional>
#include <map>

#include "io/ffmpeg/pixels.hpp"
#include "io/ffmpeg/playback.hpp"
#include "io/files/output_file.hpp"
#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

void check(int status, const std::string& path) {
  if (status >= 0) return;
  const std::string logged = take_logged_error();
  fail("FFmpeg cannot write {} ({}); write .y4m or .mkv, and check the free space", path,
       logged.empty() ? reason(status) : logged);
}

/// Compresses images of one format.
class Encoder {
 public:
  using Sink = std::function<void(AVPacket&)>;

  Encoder(std::string path, const AVCodec& codec, const Format& format, const VideoInfo& info,
          AVRational time_base, int flags)
      : path_(std::move(path)),
        format_(format),
        source_(planar_pixel_format(format)),
        source_range_(info.range == ColourRange::full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG),
        context_(own(avcodec_alloc_context3(&codec))) {
    if (source_ == AV_PIX_FMT_NONE)
      fail("FFmpeg has no format for {}; write .y4m", describe(format));
    AVCodecContext& context = *context_;
    context.width = format.size.width;
    context.height = format.size.height;
    context.framerate = {info.frame_rate.numerator, info.frame_rate.denominator};
    context.time_base = time_base;
    context.sample_aspect_ratio = {info.sample_aspect.numerator,
                                   std::max(info.sample_aspect.denominator, 1)};
    context.pix_fmt = codec.pix_fmts == nullptr
                          ? source_
                          : avcodec_find_best_pix_fmt_of_list(codec.pix_fmts, source_, 0, nullptr);
    const bool full = codec.id == AV_CODEC_ID_MJPEG || lacks_luma(context.pix_fmt);
    context.color_range = full ? AVCOL_RANGE_JPEG : source_range_;
    context.colorspace = static_cast<AVColorSpace>(info.matrix);
    context.color_primaries = static_cast<AVColorPrimaries>(info.primaries);
    context.color_trc = static_cast<AVColorTransferCharacteristic>(info.transfer);
    // A fixed, fine quantiser in place of a low default bit rate.
    context.flags |= flags | AV_CODEC_FLAG_QSCALE;
    context.global_quality = 2 * FF_QP2LAMBDA;
    context.bit_rate = 0;
    av_opt_set(&context, "crf", "18", AV_OPT_SEARCH_CHILDREN);  // For those that have it.
    check(avcodec_open2(&context, &codec, nullptr), path_);
  }

  const AVCodecContext& context() const { return *context_; }

  void encode(const Image& image, std::int64_t time, const Sink& sink) {
    if (image.format != format_) {
      fail("the video changes from {} to {}, which {} cannot hold; write .yuv, or use --frames",
           describe(format_), describe(image.format), path_);
    }
    const Image planes = planar(image, pool_);
    Owned<AVFrame> frame = borrow(planes);
    if (context_->pix_fmt != source_ || context_->color_range != source_range_) {
      frame = converter_.convert(*frame, context_->pix_fmt, context_->color_range);
    }
    frame->pts = time;
    frame->quality = context_->global_quality;
    send(frame.get(), sink);
  }

  void flush(const Sink& sink) { send(nullptr, sink); }

 private:
  /// The frame owns no buffer, so an encoder that keeps it takes a copy.
  Owned<AVFrame> borrow(const Image& image) const {
    auto frame = own(av_frame_alloc());
    frame->width = context_->width;
    frame->height = context_->height;
    frame->format = source_;
    frame->color_range = source_range_;
    frame->colorspace = context_->colorspace;
    for (std::size_t plane = 0; plane < plane_count(image.format); ++plane) {
      frame->data[plane] =
          const_cast<std::uint8_t*>(row_of<std::uint8_t>(image.view.planes[plane], 0));
      frame->linesize[plane] = static_cast<int>(image.view.planes[plane].stride);
    }
    return frame;
  }

  void send(const AVFrame* frame, const Sink& sink) {
    check(avcodec_send_frame(context_.get(), frame), path_);
    const auto packet = own(av_packet_alloc());
    int status = 0;
    while ((status = avcodec_receive_packet(context_.get(), packet.get())) >= 0) sink(*packet);
    if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) check(status, path_);
  }

  std::string path_;
  Format format_;
  AVPixelFormat source_;
  AVColorRange source_range_;
  Owned<AVCodecContext> context_;
  Converter converter_;
  BufferPool pool_;
};

class ImageWriter final : public VideoWriter {
 public:
  ImageWriter(const std::string& path, const AVCodec& codec, VideoInfo info)
      : path_(path), codec_(codec), info_(std::move(info)), files_(path, "frame") {}

  void write(std::int64_t frame, const Image& image) override {
    const auto save = [&](const AVPacket& packet) {
      files_.add(std::array{frame}, {bytes_of(std::span(packet.data, packet.data + packet.size))});
    };
    Encoder encoder(path_, codec_, image.format, info_, {1, 1}, 0);
    encoder.encode(image, 0, save);
    encoder.flush(save);
  }

  void finish() override { files_.finish(); }
  void commit() override { files_.commit(); }

 private:
  std::string path_;
  const AVCodec& codec_;
  VideoInfo info_;
  NumberedFiles files_;
};

class ContainerWriter final : public VideoWriter {
 public:
  ContainerWriter(const std::string& path, const AVOutputFormat& container, const AVCodec& codec,
                  VideoInfo info)
      : output_(path), codec_(codec), info_(std::move(info)), clock_(info_, container, codec) {
    const std::string url = "file:" + output_.working_path();
    AVFormatContext* file = nullptr;
    check(avformat_alloc_output_context2(&file, &container, nullptr, url.c_str()), path);
    file_.reset(file);
    check(avio_open(&file->pb, url.c_str(), AVIO_FLAG_WRITE), path);
  }
  ContainerWriter(const ContainerWriter&) = delete;
  ContainerWriter& operator=(const ContainerWriter&) = delete;

  /// Leaves a partial file that plays, if it can. The failure that led here is the one to report.
  ~ContainerWriter() override {
    try {
      close();
    } catch (const std::exception&) {
      return;
    }
  }

  void write(std::int64_t /*frame*/, const Image& image) override {
    if (!encoder_) start(image.format);
    const auto [start, duration] = clock_.place(image.time);
    durations_[start] = duration;
    encoder_->encode(image, start, [&](AVPacket& packet) { mux(packet); });
  }

  void finish() override { close(); }
  void commit() override { output_.commit(); }

 private:
  void start(const Format& format) {
    const bool global_header = (file_->oformat->flags & AVFMT_GLOBALHEADER) != 0;
    encoder_ = std::make_unique<Encoder>(output_.path(), codec_, format, info_, clock_.time_base(),
                                         global_header ? AV_CODEC_FLAG_GLOBAL_HEADER : 0);
    const AVCodecContext& context = encoder_->context();
    AVStream* stream = avformat_new_stream(file_.get(), nullptr);
    if (stream == nullptr) throw std::bad_alloc();
    stream->time_base = context.time_base;
    stream->avg_frame_rate = context.framerate;
    stream->sample_aspect_ratio = context.sample_aspect_ratio;
    check(avcodec_parameters_from_context(stream->codecpar, &context), output_.path());
    if (info_.display_matrix) set_display_matrix(*stream, *info_.display_matrix);
    check(avformat_write_header(file_.get(), nullptr), output_.path());
    open_ = true;
  }

  void mux(AVPacket& packet) {
    if (const auto known = durations_.extract(packet.pts)) packet.duration = known.mapped();
    av_packet_rescale_ts(&packet, encoder_->context().time_base, file_->streams[0]->time_base);
    check(av_interleaved_write_frame(file_.get(), &packet), output_.path());
  }

  void close() {
    if (!std::exchange(open_, false)) return;
    encoder_->flush([&](AVPacket& packet) { mux(packet); });
    check(av_write_trailer(file_.get()), output_.path());
    check(avio_closep(&file_->pb), output_.path());
  }

  OutputFile output_;
  const AVCodec& codec_;
  VideoInfo info_;
  Clock clock_;
  std::map<std::int64_t, std::int64_t> durations_;  ///< By start, of the frames in the encoder.
  Owned<AVFormatContext> file_;
  std::unique_ptr<Encoder> encoder_;
  bool open_ = false;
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
