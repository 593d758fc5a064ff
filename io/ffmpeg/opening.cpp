#include "io/ffmpeg/opening.hpp"

#include <unistd.h>

#include <algorithm>
#include <span>

#include "io/files/paths.hpp"
#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

constexpr const char* kNetworkProtocols = "file,crypto,data,http,https,tcp,tls,udp,rtp";
constexpr const char* kNetworkPatienceMicroseconds = "30000000";

/// FFmpeg looks for the first image only among 0 to 4, and takes a missing one for the end.
std::int64_t first_of_sequence(const std::string& pattern) {
  const std::vector<NumberedPath> files = matching_files(pattern);
  if (files.empty()) fail("no file matches {}; check the path, and the number of digits", pattern);
  const auto last = std::ranges::adjacent_find(
      files, [](const auto& file, const auto& next) { return next.number != file.number + 1; });
  if (last != files.end()) {
    fail("the images {} jump from {} to {}; restore the missing ones, or renumber them", pattern,
         last[0].path, last[1].path);
  }
  return files.front().number;
}

/// Matroska may store a cover as a track like any other.
bool may_be_cover(const AVStream& stream) {
  const AVCodecID codec = stream.codecpar->codec_id;
  const bool image = codec == AV_CODEC_ID_PNG || codec == AV_CODEC_ID_MJPEG ||
                     codec == AV_CODEC_ID_BMP || codec == AV_CODEC_ID_WEBP;
  return image && stream.nb_frames <= 1;
}

/// 0 for anything but video.
int motion_in(const AVStream* stream) {
  if (stream->codecpar->codec_type != AVMEDIA_TYPE_VIDEO) return 0;
  if ((stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) return 1;
  return may_be_cover(*stream) ? 2 : 3;
}

}  // namespace

Opening stream_opening(const ReadOptions& options) {
  // A playlist may name other files, but unless the user allows it, nothing on a network.
  return {.settings = {{"protocol_whitelist", options.network ? kNetworkProtocols : "file"},
                       {"rw_timeout", kNetworkPatienceMicroseconds}}};
}

Opening raw_opening(const ReadOptions& options) {
  const Size size = options.size.value();
  return {.demuxer = av_find_input_format("rawvideo"),
          .settings = {{"video_size", text("{}x{}", size.width, size.height)},
                       {"pixel_format", options.pixel_format}}};
}

Opening opening_of(const std::string& path, const ReadOptions& options) {
  Opening opening = stream_opening(options);
  // The prefix keeps a colon in the name from being read as a protocol.
  opening.url = "file:" + path;
  if (access(path.c_str(), F_OK) == 0) {
    opening.settings.emplace_back("pattern_type", "none");
  } else if (path.find("://") != std::string::npos) {
    opening.url = path;
  } else {
    opening.url = "file:" + escaped_pattern(path);
    opening.settings.emplace_back("pattern_type", "sequence");
    opening.settings.emplace_back("start_number", text("{}", first_of_sequence(path)));
  }
  return opening;
}

bool is_playlist(const AVFormatContext& file) {
  return av_match_name(file.iformat->name, "concat,dash,hls,imf") != 0;
}

int moving_stream(const AVFormatContext& file) {
  const std::span streams(file.streams, file.nb_streams);
  const auto best = std::ranges::max_element(streams, {}, motion_in);
  const bool has_cover = std::ranges::any_of(streams, [&](const AVStream* stream) {
    return motion_in(stream) > 0 && motion_in(stream) < motion_in(*best);
  });
  return has_cover ? (*best)->index : -1;
}

}  // namespace mvfield::io::ffmpeg
