#include "io/ffmpeg/module.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "io/ffmpeg/container.hpp"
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
  HevcMuxer(const std::string& path, const AVOutputFormat& kind, const HevcStream& stream)
      : container_(path, kind, stream.info, nullptr), delay_(stream.delay), format_(stream.format) {
    describe_hevc(stream, container_.video());
    // Apple's players open no other tag.
    if (extension_of(path) != ".mkv") container_.video().codec_tag = MKTAG('h', 'v', 'c', '1');
  }

  void expect(const Timing& time) override { slots_[expected_++] = container_.clock().place(time); }

  void write(const Packet& coded) override {
    const auto packet = own(av_packet_alloc());
    check_resources(av_new_packet(packet.get(), static_cast<int>(coded.bytes.size())));
    std::memcpy(packet->data, coded.bytes.data(), coded.bytes.size());
    packet->flags = coded.key ? AV_PKT_FLAG_KEY : 0;
    packet->pts = slots_.at(coded.frame).start;
    packet->duration = slots_.at(coded.frame).duration;
    packet->dts = next_decoding_time();
    container_.write(*packet);
  }

  void finish() override {
    notes_ = container_.finish();
    const OutputFile& output = container_.output();
    std::ranges::move(read_back(output.working_path(), output.path(), format_, container_.info()),
                      std::back_inserter(notes_));
  }

  void commit() override { container_.commit(); }
  std::vector<std::string> notes() const override { return notes_; }

 private:
  /// The nth packet is decoded when frame n - delay is shown.
  std::int64_t next_decoding_time() {
    const std::int64_t shown = written_++ - delay_;
    if (shown >= 0) return slots_.extract(shown).mapped().start;
    return slots_.at(0).start + shown * slots_.at(0).duration;
  }

  Container container_;
  int delay_;
  Format format_;
  std::vector<std::string> notes_;
  std::map<std::int64_t, Clock::Slot> slots_;  ///< By frame.
  std::int64_t expected_ = 0;
  std::int64_t written_ = 0;
};

}  // namespace

std::unique_ptr<PacketWriter> create_hevc(const std::string& path, const HevcStream& stream) {
  capture_log();
  const AVOutputFormat* container = av_guess_format(nullptr, path.c_str(), nullptr);
  if (container == nullptr) fail("this FFmpeg cannot write {}; write .hevc", path);
  return std::make_unique<HevcMuxer>(path, *container, stream);
}

}  // namespace mvfield::io::ffmpeg
