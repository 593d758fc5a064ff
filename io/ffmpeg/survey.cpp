// Numbers the frames at a stream's entries by counting packets. Where a packet might not give one
// frame, the count ends, and later frames are found by decoding.
#include "io/ffmpeg/demuxer.hpp"

namespace mvfield::io::ffmpeg {
namespace {

/// Nearer landmarks would save less time than opening the file takes.
constexpr std::int64_t kLeastDistance = 16;

/// Only the order of its pictures tells which of H.264's are leading, and only the header of a
/// slice whether it is of a field. FFmpeg's parser reads both.
class H264Pictures {
 public:
  explicit H264Pictures(const AVCodecParameters& stream)
      : parser_(own(av_parser_init(AV_CODEC_ID_H264))),
        context_(own(avcodec_alloc_context3(nullptr))) {
    parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    check_resources(avcodec_parameters_to_context(context_.get(), &stream));
  }

  void complete(const AVPacket& packet, Coding& coding) {
    std::uint8_t* data = nullptr;
    int size = 0;
    av_parser_parse2(parser_.get(), context_.get(), &data, &size, packet.data, packet.size,
                     packet.pts, packet.dts, packet.pos);
    if (parser_->picture_structure != AV_PICTURE_STRUCTURE_FRAME) {
      coding.irregular |= coding.pictures != 2;
      coding.pictures = 1;
    }
    if (coding.entry != Entry::none) entry_order_ = parser_->output_picture_number;
    coding.may_lead = parser_->output_picture_number < entry_order_;
  }

 private:
  Owned<AVCodecParserContext> parser_;
  Owned<AVCodecContext> context_;
  int entry_order_ = 0;
};

class FrameCounter {
 public:
  FrameCounter(std::int64_t first_shown, std::vector<Landmark>& landmarks)
      : first_shown_(first_shown), landmarks_(landmarks) {}

  std::int64_t frames() const { return frames_; }

  /// False once the count cannot be trusted.
  bool add(const Coded& coded, const Coding& coding) {
    // Leading pictures after a join may be of another recording's, and then are dropped.
    joined_ |= (coded.packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    if (!started_ && coding.entry == Entry::none) return coded.index < first_shown_;
    if (coding.irregular || coding.pictures > 1) return false;
    if (leading_ && coding.may_lead) return add_leading(coded);
    if (!coding.may_lead && std::exchange(shows_first_, false) && coded.index <= first_shown_) {
      return false;
    }
    settle();
    if (coding.entry != Entry::none && !enter(coded)) return false;
    frames_ += coded.is_hidden() ? 0 : coding.pictures;
    return true;
  }

 private:
  bool enter(const Coded& coded) {
    leading_ = coded.coding.entry == Entry::open;
    dropping_ = !std::exchange(started_, true);
    shows_first_ = dropping_ && !coded.is_hidden();
    if (std::exchange(joined_, false) && leading_) return false;
    const std::int64_t last = landmarks_.empty() ? 0 : landmarks_.back().frame;
    if (coded.is_hidden() || frames_ < last + kLeastDistance) return true;
    const AVPacket& packet = *coded.packet;
    next_ = {frames_, coded.index, packet.pos, packet.pts, packet.size, coded.headers};
    return true;
  }

  /// Those of the stream's first entry lack their references, unless one of them is frame 0.
  bool add_leading(const Coded& coded) {
    if (coded.index == first_shown_) dropping_ = false;
    if (dropping_ || coded.is_hidden()) return true;
    ++frames_;
    if (next_) ++next_->frame;
    return true;
  }

  void settle() {
    leading_ = false;
    if (next_) landmarks_.push_back(*std::exchange(next_, std::nullopt));
  }

  std::int64_t first_shown_;
  std::vector<Landmark>& landmarks_;
  std::int64_t frames_ = 0;
  std::optional<Landmark> next_;  ///< Until its leading pictures are counted.
  bool started_ = false;
  bool shows_first_ = false;  ///< Frame 0 must be the last entry's, or one that leads it.
  bool leading_ = false;
  bool dropping_ = false;
  bool joined_ = false;
};

}  // namespace

Survey survey(Demuxer& demuxer, std::int64_t first_shown, std::int64_t until) {
  const bool whole = until == std::numeric_limits<std::int64_t>::max();
  Survey found;
  FrameCounter counter(first_shown, found.landmarks);
  std::optional<H264Pictures> h264;
  if (demuxer.codec().id == AV_CODEC_ID_H264) h264.emplace(*demuxer.stream().codecpar);
  bool counting = true;
  while (const auto coded = demuxer.next()) {
    found.packets += coded->is_hidden() ? 0 : 1;
    Coding coding = coded->coding;
    if (h264 && counting) h264->complete(*coded->packet, coding);
    counting = counting && counter.add(*coded, coding);
    if (!whole && (!counting || counter.frames() - kLeastDistance > until)) break;
  }
  std::erase_if(found.landmarks, [&](const Landmark& landmark) { return landmark.frame > until; });
  return found;
}

}  // namespace mvfield::io::ffmpeg
