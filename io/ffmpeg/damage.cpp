#include "io/ffmpeg/damage.hpp"

namespace mvfield::io::ffmpeg {
namespace {

/// H.264 and the MPEG codecs before it flag the frames that they conceal. They also log errors on
/// sound streams, such as one that starts with an open GOP.
bool flags_damage(const AVCodecContext& decoder) {
  const AVCodecDescriptor* codec = avcodec_descriptor_get(decoder.codec_id);
  const bool reorders = codec != nullptr && (codec->props & AV_CODEC_PROP_REORDER) != 0;
  return reorders && decoder.codec_id != AV_CODEC_ID_HEVC;
}

bool tells_of_damage(const AVCodecContext& decoder, int level, const std::string& line) {
  // With frame threads, a concealed frame's own flags may be set too late to be seen.
  if (line.starts_with("concealing")) return true;
  // JPEG's metadata, and the start of every H.261 stream.
  const bool harmless =
      line.starts_with("unable to decode APP fields") || line.starts_with("warning:");
  return level <= AV_LOG_ERROR && !harmless && !flags_damage(decoder);
}

}  // namespace

void DamageWatch::tag_next_packet(AVCodecContext& decoder) {
  // Another project's decoder, such as dav1d, returns its faults, and logs all else as errors too.
  if (decoder.codec->wrapper_name != nullptr) return;
  Tag& tag = tags_[static_cast<std::size_t>(packets_) % tags_.size()];
  tag.watch = this;
  tag.packet = packets_++;
  decoder.opaque = &tag;
}

void DamageWatch::hear(const AVCodecContext& decoder, int level, const std::string& line) {
  const auto* tag = static_cast<const Tag*>(decoder.opaque);
  if (tag == nullptr || line.empty() || !tells_of_damage(decoder, level, line)) return;
  DamageWatch& watch = *tag->watch;
  const std::scoped_lock lock(watch.mutex_);
  if (tag->packet >= watch.first_damaged_) return;
  watch.first_damaged_ = tag->packet;
  watch.damage_ = line;
}

std::string DamageWatch::damage_up_to(std::int64_t frame, const AVCodecContext& decoder) const {
  // A frame that is shown early comes from a later packet than its number.
  const std::int64_t last_packet = frame + (flags_damage(decoder) ? 0 : decoder.has_b_frames);
  const std::scoped_lock lock(mutex_);
  return first_damaged_ <= last_packet ? damage_ : "";
}

std::string DamageWatch::any_damage() const {
  const std::scoped_lock lock(mutex_);
  return damage_;
}

}  // namespace mvfield::io::ffmpeg
