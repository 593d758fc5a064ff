// A file that holds one video of ours, and the extras of its source.
#pragma once

#include "io/ffmpeg/playback.hpp"
#include "io/ffmpeg/tracks.hpp"
#include "io/files/output_file.hpp"

namespace mvfield::io::ffmpeg {

class Container {
 public:
  /// `codec` is as for Clock.
  Container(const std::string& path, const AVOutputFormat& kind, VideoInfo info,
            const AVCodec* codec);
  Container(const Container&) = delete;
  Container& operator=(const Container&) = delete;
  /// Leaves a partial file that plays, if it can.
  ~Container();

  const AVOutputFormat& kind() const { return *file_->oformat; }
  const OutputFile& output() const { return output_; }
  const VideoInfo& info() const { return info_; }
  Clock& clock() { return clock_; }
  /// To be filled in before the first packet.
  AVCodecParameters& video() { return *file_->streams[0]->codecpar; }

  /// Takes a packet of the video, in the clock's time base.
  void write(AVPacket& packet);
  /// Returns notes on the extras.
  std::vector<std::string> finish();
  void commit() { output_.commit(); }

 private:
  void require(int status) const { check_written(status, output_.path()); }
  void start();

  OutputFile output_;
  VideoInfo info_;
  Clock clock_;
  Owned<AVFormatContext> file_;
  std::optional<Tracks> tracks_;
  std::int64_t end_ = 0;  ///< Of the video so far, in microseconds.
  bool open_ = false;
};

}  // namespace mvfield::io::ffmpeg
