// Where a stream can be entered. A container's flag for a key frame is not enough: it may mark the
// start of a gradual refresh, and says nothing of the headers that a decoder needs.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "io/ffmpeg/libav.hpp"

namespace mvfield::io::ffmpeg {

enum class Entry : std::uint8_t {
  none,
  closed,  ///< No picture from here on refers to an earlier one.
  open,    ///< Only its leading pictures do: those that follow it, but are shown before it.
};

struct Coding {
  Entry entry = Entry::none;
  int pictures = 0;        ///< That it shows. For H.264 they may be fields.
  bool may_lead = false;   ///< It is of a type that leading pictures have. H.264 has no such type.
  bool irregular = false;  ///< A decoder may drop pictures here.
};

/// Reads as little of each packet in turn as tells its Coding.
class Syntax {
 public:
  explicit Syntax(const AVCodecParameters& stream);

  /// If not, no packet is an entry.
  bool knows_codec() const;
  Coding read(const AVPacket& packet);
  /// Whether the latest H.264 is grey, which FFmpeg's pixel format does not tell.
  bool is_monochrome() const { return monochrome_; }

  /// The parameter sets so far, to be put in front of a packet.
  std::string headers() const;

 private:
  template <class Visit>
  void for_each_unit(std::string_view bytes, Visit visit);
  Coding read_h264(std::string_view bytes);
  Coding read_hevc(std::string_view bytes);
  Coding read_mpeg(std::string_view bytes);
  void keep_hevc_header(int type, std::string_view unit);

  AVCodecID codec_;
  int length_bytes_ = 0;  ///< Before each NAL unit. With 0 they have start codes.
  bool lost_ = false;  ///< The stream has done something that no later entry can be trusted after.
  bool monochrome_ = false;
  std::map<std::pair<int, unsigned>, std::string> headers_;  ///< By type and number.
};

}  // namespace mvfield::io::ffmpeg
