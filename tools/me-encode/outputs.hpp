// The stream, and the pictures that a decoder will get from it.
#pragma once

#include <deque>
#include <map>

#include "io/video/video.hpp"
#include "tools/me-encode/x265/x265.hpp"

namespace mvfield::encode {

/// Throws InvalidArgument unless the name says what to write.
void check_stream_path(const std::string& path);

class Outputs {
 public:
  Outputs(const Request& request, const io::HevcStream& stream);

  /// See io::PacketWriter.
  void expect(const io::Timing& time);
  void write(const CodedFrame& frame);
  /// Returns notes on what the files could not hold.
  std::vector<std::string> commit();

 private:
  void write_reconstruction(const CodedFrame& frame);

  std::unique_ptr<io::PacketWriter> stream_;
  std::unique_ptr<io::VideoWriter> reconstruction_;
  io::BufferPool pool_;
  std::map<std::int64_t, io::Image> early_;  ///< Coded before their turn to be shown.
  std::deque<io::Timing> times_;             ///< Of the pictures that are still to be shown.
  std::int64_t next_shown_ = 0;
};

}  // namespace mvfield::encode
