// Writing HEVC that is already compressed.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/video.hpp"

namespace mvfield::io {

struct HevcStream {
  Size size;
  VideoInfo info;
  std::string headers;  ///< The parameter sets, with start codes.
  int delay = 0;        ///< The most frames by which one is decoded after its turn to be shown.
};

struct Packet {
  std::int64_t frame = 0;  ///< In display order, from 0.
  bool key = false;
  std::string_view bytes;  ///< NAL units, with start codes.
};

class PacketWriter {
 public:
  virtual ~PacketWriter() = default;

  /// Takes each frame's time in display order, before its packet or that of any later frame.
  virtual void expect(const Timing& time) = 0;
  /// Takes the frames in coding order.
  virtual void write(const Packet& packet) = 0;
  /// As in VideoWriter.
  virtual void finish() = 0;
  virtual void commit() = 0;
};

}  // namespace mvfield::io
