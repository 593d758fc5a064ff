// Reading and writing sequences of pictures. An image file is a video of one frame.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/ordered_work.hpp"
#include "io/video/damage.hpp"
#include "io/video/image.hpp"
#include "io/video/nvdec.hpp"

namespace mvfield::io {

struct Ratio {
  int numerator = 0;
  int denominator = 0;
};

enum class ColourRange : std::uint8_t { unknown, limited, full };

/// Where subsampled chroma lies among the luma, in FFmpeg's order.
enum class Siting : std::uint8_t { unknown, left, centre, top_left, top, bottom_left, bottom };

/// H.273's code for a matrix, primaries or a transfer curve that is not stated.
inline constexpr int kUnspecified = 2;

/// HDR10's static metadata, in the units of HEVC's messages.
struct Mastering {
  std::array<int, 8> chromaticities{};  ///< x and y of green, blue, red and white, in 50,000ths.
  std::int64_t most_luminance = 0;      ///< In 10,000ths of a candela a square metre.
  std::int64_t least_luminance = 0;
};

struct LightLevel {
  int content = 0;  ///< MaxCLL and MaxFALL.
  int frame_average = 0;
};

/// What a file holds besides its pictures: sound, subtitles, chapters and tags.
struct Extras {
  std::string source{};              ///< Where they can be read again. Empty for a stream.
  std::vector<std::string> kinds{};  ///< Such as "sound". Tags are not listed.
  std::vector<std::string>
      uncopiable{};  ///< What comes with the frames, such as "closed captions".

  // The job sets these three.
  bool wanted = false;  ///< Whether a writer copies them, or else notes their loss.
  std::int64_t first_frame = 0;
  std::optional<std::int64_t> frames{};  ///< Empty for all.
};

/// What a writer needs to keep a video looking and playing as its source did.
struct VideoInfo {
  Ratio frame_rate{25, 1};
  Ratio sample_aspect{};
  char interlacing = 'p';  ///< As in Y4M: p, t, b or ?.
  Siting siting = Siting::unknown;
  ColourRange range = ColourRange::unknown;
  int matrix = kUnspecified;     ///< The matrix coefficients of H.273.
  std::int64_t frames = 0;       ///< An estimate, or 0 if there is none.
  int primaries = kUnspecified;  ///< As in H.273 too.
  int transfer = kUnspecified;
  Ratio time_base{};  ///< Seconds in a unit of Image::time, or 0/0 if frames carry no time.
  std::optional<std::array<std::int32_t, 9>> display_matrix{};  ///< A phone's rotation, as in MP4.
  std::string codec{};  ///< The encoder to write with. Empty leaves it to the extension.
  /// A writer that holds one format may convert later frames to it, since they are only looked at.
  bool for_viewing = false;
  std::vector<std::string> notes{};  ///< What a reader assumed when it opened the file.
  std::optional<Mastering> mastering{};
  std::optional<LightLevel> light_level{};
  Extras extras{};
  std::int64_t start_time = 0;  ///< The first frame's Image::time, even if reading starts later.
};

inline double pixel_aspect(const VideoInfo& info) {
  const auto [width, height] = info.sample_aspect;
  return width > 0 && height > 0 ? std::clamp(1.0 * width / height, 0.01, 100.0) : 1;
}

/// When a frame is shown, counted from the first.
inline double seconds_at(const VideoInfo& info, std::int64_t number, const Timing& time) {
  const auto [ticks, seconds] =
      time.start && info.time_base.denominator != 0
          ? std::pair(static_cast<double>(*time.start) - static_cast<double>(info.start_time),
                      info.time_base)
          : std::pair(static_cast<double>(number),
                      Ratio{info.frame_rate.denominator, info.frame_rate.numerator});
  return ticks * seconds.numerator / seconds.denominator;
}

/// Where nothing is stated, FFmpeg takes grey as full and colour as limited.
inline bool is_full_range(const VideoInfo& info, const Format& format) {
  return info.range == ColourRange::unknown ? format.chroma == Chroma::none
                                            : info.range == ColourRange::full;
}

/// A key frame from which a compressed file can be decoded, and whose number is known.
struct Landmark {
  std::int64_t frame = 0;     ///< The first that decoding from here gives.
  std::int64_t packet = 0;    ///< How many of the stream's come before it.
  std::int64_t position = 0;  ///< These three tell its packet from the others.
  std::int64_t time = 0;
  int bytes = 0;
  std::string headers{};  ///< The parameter sets that came before it.
};

/// What a pass over a compressed file's packets shows, without decoding them.
struct Survey {
  std::int64_t packets = 0;
  std::vector<Landmark> landmarks{};
};

/// How the frames so far were decoded.
struct Decoding {
  Decoder decoder = Decoder::cpu;
  std::string manner{};  ///< In spans, or why not. It is empty for an uncompressed file.
};

class VideoReader {
 public:
  virtual ~VideoReader() = default;

  /// The next frame, or nothing at the end. Frames may differ in format.
  virtual std::optional<Image> read() = 0;
  /// Passes over a frame, as cheaply as the format allows. False at the end.
  virtual bool skip() { return read().has_value(); }

  /// Before any frame is read, goes to `frame` or an earlier one without decoding those between.
  /// Returns the number of the frame that comes next.
  virtual std::int64_t seek(std::int64_t /*frame*/) { return 0; }
  /// Seeks, and skips the rest of the way. Returns less than `frame` if the video is shorter.
  std::int64_t start_at(std::int64_t frame) {
    std::int64_t next = seek(frame);
    while (next < frame && skip()) ++next;
    return next;
  }
  /// Before any frame is read. It has no packets unless the file can be sought in this way.
  virtual Survey survey() { return {}; }

  const VideoInfo& info() const { return info_; }
  virtual Decoding decoding() const { return {}; }
  /// What the user should hear of how the frames so far were read.
  virtual std::vector<std::string> notes() const { return info_.notes; }

 protected:
  explicit VideoReader(VideoInfo info = {}) : info_(std::move(info)) {}
  VideoInfo& mutable_info() { return info_; }

 private:
  VideoInfo info_;
};

class VideoWriter {
 public:
  virtual ~VideoWriter() = default;

  /// Does what can be done for frames in any order, on any thread. The endings must run in order.
  virtual Ending encode(std::int64_t frame, const Image& image) = 0;
  void write(std::int64_t frame, const Image& image) { encode(frame, image)(); }
  /// Completes the partial file. All outputs finish before any commits, so a failure replaces none.
  virtual void finish() = 0;
  /// Gives the file its name.
  virtual void commit() = 0;
  /// After finish(): how the file differs from what it was given.
  virtual std::vector<std::string> notes() const = 0;
};

struct ReadOptions {
  bool chroma = true;  ///< Without it, frames come as Chroma::none.
  bool alpha = false;
  int threads = 0;  ///< For a decoder. 0 uses every core.
  /// What the user said of a file that has no header. Its name may tell the rest.
  std::optional<Size> size{};
  std::string pixel_format{};
  bool network = false;  ///< Whether the path, or a playlist, may name a network address.
  std::vector<std::string> outputs{};  ///< Of the job, which must not replace a playlist's media.
  OnDamage damage = OnDamage::error;
  bool for_viewing = false;  ///< Chroma that a faulty writer left out may be guessed.
  /// The frames that will be read, so that little else is decoded.
  std::int64_t first = 0;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
  std::optional<Landmark> landmark{};  ///< From a survey, so that seek() need not make its own.
  std::shared_ptr<NvdecGpu> gpu{};     ///< Without one, the processor decodes.
};

/// Whether open_video() takes the file for bare frames, unless it states a format of its own.
bool is_raw(const std::string& path, const ReadOptions& options = {});

/// Whether open_video() leaves the file to FFmpeg. Throws for one that FFmpeg would read wrongly.
bool needs_ffmpeg(const std::string& path, const ReadOptions& options);

/// For a file that states its format: throws InvalidArgument if the options give it another size,
/// and otherwise returns a note that they were not used.
std::string check_raw_options(const std::string& name, Size size, const ReadOptions& options);

/// Opens a file, or standard input for "-". Y4M, PGM and raw files need no FFmpeg.
std::unique_ptr<VideoReader> open_video(const std::string& path, const ReadOptions& options = {});

/// Throws InvalidArgument unless raw frames of this pixel format can be read.
void check_pixel_format(const std::string& name);

/// The extension picks the format. A stream without one, such as "-", gets Y4M.
std::unique_ptr<VideoWriter> create_video(const std::string& path, const VideoInfo& info);

/// Gives each frame of `video` a PictureView::mask, from an image or from a video with a mask for
/// each frame. Samples are ignored where the mask is transparent or, if it has no transparency,
/// where its luma is at half scale or above. `options` are those of the video.
std::unique_ptr<VideoReader> with_mask(std::unique_ptr<VideoReader> video,
                                       const std::string& mask_path,
                                       const ReadOptions& options = {});

struct HevcStream {
  Format format;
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
  virtual std::vector<std::string> notes() const = 0;
};

}  // namespace mvfield::io
