// libx265, with its lookahead off and its analysis loaded from our records.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/video/video.hpp"
#include "tools/me-encode/coding.hpp"
#include "tools/me-encode/encode.hpp"

namespace mvfield::encode {

/// Its bytes and pixels last until the next frame is started.
struct CodedFrame {
  std::int64_t number = 0;
  FrameType type = FrameType::key;
  std::string_view bytes;  ///< NAL units, with start codes.
  io::Image reconstruction;
};

class X265 {
 public:
  /// Throws if x265 cannot code pictures of this format, which must be planar.
  X265(const Request& request, const Format& format, const io::VideoInfo& info);
  X265(const X265&) = delete;
  X265& operator=(const X265&) = delete;
  ~X265();

  const Rules& rules() const;
  /// The parameter sets, with start codes.
  const std::string& headers() const;
  /// The video's description, with the tags that the options gave it.
  const io::VideoInfo& info() const;
  const std::vector<std::string>& notes() const;

  /// Checks the next frame in coding order, copies it, and starts to code it in the background.
  void start(const io::Image& image, const Coding& coding);
  /// Waits for that frame. Each start() needs one before the next.
  CodedFrame finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace mvfield::encode
