// Many decoders return a damaged frame as if it were sound, and tell only the log.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <limits>
#include <mutex>
#include <string>

#include "io/ffmpeg/libav.hpp"

namespace mvfield::io::ffmpeg {

/// Traces such a message to its packet, because threads decode far ahead of the frame that is out.
/// It must outlive the decoder.
class DamageWatch {
 public:
  /// Call it before each packet is sent.
  void tag_next_packet(AVCodecContext& decoder);
  /// Takes a line of the log, on any thread.
  static void hear(const AVCodecContext& decoder, int level, const std::string& line);

  /// What was wrong with the packets that this frame and the earlier ones came from, or "".
  std::string damage_up_to(std::int64_t frame, const AVCodecContext& decoder) const;
  std::string any_damage() const;

 private:
  /// Each thread's copy of the decoder has the `opaque` that its packet was sent with.
  struct Tag {
    std::atomic<DamageWatch*> watch;
    std::atomic<std::int64_t> packet;
  };

  std::array<Tag, 256> tags_;  ///< Used in turn. With more threads, damage is only found later.
  std::int64_t packets_ = 0;
  mutable std::mutex mutex_;
  std::int64_t first_damaged_ = std::numeric_limits<std::int64_t>::max();
  std::string damage_;
};

}  // namespace mvfield::io::ffmpeg
