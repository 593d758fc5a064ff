#include "io/ffmpeg/module.hpp"

#include <cstring>
#include <map>
#include <utility>

#include "io/ffmpeg/playback.hpp"
#include "io/files/output_file.hpp"
#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

void describe_hevc(const HevcStream& stream, AVCodecParameters& codec) {
  const VideoInfo& info = stream.info;
  codec.codec_type = AVMEDIA_TYPE_VIDEO;
  codec.codec_id = AV_CODEC_ID_HEVC;
  codec.width = stream.format.size.width;
  codec.height = stream.format.size.height;
  codec.sample_aspect_ratio = {info.sample_aspect.numerator,
                               std::max(info.sample_aspect.denominator, 1)};
  if (info.range != ColourRange::unknown) {
    codec.color_range = info.range == ColourRange::full ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  }
  codec.color_space = static_cast<AVColorSpace>(info.matrix);
  codec.color_primaries = static_cast<AVColorPrimaries>(info.primaries);
  codec.color_trc = static_cast<AVColorTransferCharacteristic>(info.transfer);
  codec.chroma_location = static_cast<AVChromaLocation>(info.siting);
  codec.field_order = field_order_of(info.interlacing);
  codec.video_delay = stream.delay;
  codec.extradata =
      static_cast<std::uint8_t*>(av_mallocz(stream.headers.size() + AV_INPUT_BUFFER_PADDING_SIZE));
  if (codec.extradata == nullptr) throw std::bad_alloc();
  codec.extradata_size = static_cast<int>(stream.headers.size());
  std::memcpy(codec.extradata, stream.headers.data(), stream.headers.size());
}

class HevcMuxer final : public PacketWriter {
 public:
  HevcMuxer(const std::string& path, const AVOutputFormat& container, const HevcStream& stream)
      : output_(path),
        clock_(stream.info, container, nullptr),
        delay_(stream.delay),
        format_(stream.format),
        info_(stream.info) {
    const std::string url = "file:" + output_.working_path();
    AVFormatContext* file = nullptr;
    require(avformat_alloc_output_context2(&file, &container, nullptr, url.c_str()));
    file_.reset(file);
    add_track(stream);
    output_.begin();
    require(avio_open(&file->pb, url.c_str(), AVIO_FLAG_WRITE));
    require(avformat_write_header(file, nullptr));
  }
  HevcMuxer(const HevcMuxer&) = delete;
  HevcMuxer& operator=(const HevcMuxer&) = delete;

  /// Leaves a partial file that plays, if it can.
  ~HevcMuxer() override {
    if (open_) av_write_trailer(file_.get());
  }

  void expect(const Timing& time) override { slots_[expected_++] = clock_.place(time); }

  void write(const Packet& coded) override {
    const auto packet = own(av_packet_alloc());
    require(av_new_packet(packet.get(), static_cast<int>(coded.bytes.size())));
    std::memcpy(packet->data, coded.bytes.data(), coded.bytes.size());
    packet->flags = coded.key ? AV_PKT_FLAG_KEY : 0;
    packet->pts = slots_.at(coded.frame).start;
    packet->duration = slots_.at(coded.frame).duration;
    packet->dts = next_decoding_time();
    av_packet_rescale_ts(packet.get(), clock_.time_base(), file_->streams[0]->time_base);
    require(av_interleaved_write_frame(file_.get(), packet.get()));
  }

  void finish() override {
    open_ = false;
    require(av_write_trailer(file_.get()));
    require(avio_closep(&file_->pb));
    notes_ = read_back(output_.working_path(), output_.path(), format_, info_);
  }

  void commit() override { output_.commit(); }
  std::vector<std::string> notes() const override { return notes_; }

 private:
  void require(int status) const { check_written(status, output_.path()); }

  void add_track(const HevcStream& stream) {
    AVStream* track = avformat_new_stream(file_.get(), nullptr);
    if (track == nullptr) throw std::bad_alloc();
    describe_hevc(stream, *track->codecpar);
    // Apple's players open no other tag.
    if (extension_of(output_.path()) != ".mkv")
      track->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
    track->time_base = clock_.time_base();
    track->avg_frame_rate = {stream.info.frame_rate.numerator, stream.info.frame_rate.denominator};
    track->sample_aspect_ratio = track->codecpar->sample_aspect_ratio;
    if (stream.info.display_matrix) set_display_matrix(*track, *stream.info.display_matrix);
  }

  /// The nth packet is decoded when frame n - delay is shown.
  std::int64_t next_decoding_time() {
    const std::int64_t shown = written_++ - delay_;
    if (shown >= 0) return slots_.extract(shown).mapped().start;
    return slots_.at(0).start + shown * slots_.at(0).duration;
  }

  OutputFile output_;
  Clock clock_;
  int delay_;
  Format format_;
  VideoInfo info_;
  std::vector<std::string> notes_;
  Owned<AVFormatContext> file_;
  std::map<std::int64_t, Clock::Slot> slots_;  ///< By frame.
  std::int64_t expected_ = 0;
  std::int64_t written_ = 0;
  bool open_ = true;
};

}  // namespace

std::unique_ptr<PacketWriter> create_hevc(const std::string& path, const HevcStream& stream) {
  capture_log();
  const AVOutputFormat* container = av_guess_format(nullptr, path.c_str(), nullptr);
  if (container == nullptr) fail("this FFmpeg cannot write {}; write .hevc", path);
  return std::make_unique<HevcMuxer>(path, *container, stream);
}

}  // namespace mvfield::io::ffmpeg
