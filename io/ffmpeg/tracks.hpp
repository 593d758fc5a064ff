// Copies a source's sound, subtitles, chapters and tags beside the video that we made from it. It
// reads the source a second time, so the decoders stay free to seek and to run ahead.
#pragma once

#include <map>

#include "io/ffmpeg/demuxer.hpp"

namespace mvfield::io::ffmpeg {

/// All but Extras::source. `first` is the video's first frame, or null.
Extras extras_of(const AVFormatContext& file, const AVStream& video, const AVFrame* first);

/// All times are in microseconds, and all but the origin are the output's.
class Tracks {
 public:
  /// Adds to an output that has its video stream, and no header yet. `origin` is the source's time
  /// of the first frame, if that had one.
  Tracks(AVFormatContext& output, std::string path, const VideoInfo& info,
         std::optional<std::int64_t> origin);

  /// Writes the packets that are due by then.
  void copy_until(std::int64_t time);
  /// Writes the rest, or what belongs to a video that ends early.
  void finish(std::int64_t end);
  /// What the finished file at `written` lacks.
  std::vector<std::string> notes(const std::string& written) const;

 private:
  struct Track {
    AVStream* stream = nullptr;
    std::optional<std::int64_t> last{};  ///< The decoding time, in the stream's own units.
  };

  void add_track(AVStream& source);
  void add_chapters(std::int64_t end);
  bool read_next();
  void follow_splice(const AVPacket& packet, const AVStream& source);
  void write_next();

  AVFormatContext& output_;
  std::string path_;
  Extras extras_;
  Demuxer source_;
  std::int64_t shift_ = 0;                ///< From the source's times to the output's.
  std::map<int, Track> tracks_;           ///< By the source's index.
  std::map<int, std::int64_t> expected_;  ///< When each stream's next packet should come.
  std::vector<Owned<AVPacket>> covers_;
  Owned<AVPacket> next_ = own(av_packet_alloc());
  std::optional<std::int64_t> due_;  ///< When that is, if it holds one.
  bool ended_ = false;
  std::int64_t misplaced_ = 0;  ///< Packets.
  std::vector<std::string> notes_;
};

}  // namespace mvfield::io::ffmpeg
