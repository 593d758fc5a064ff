// Reading and writing sequences of pictures. An image file is a video of one frame.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/video/image.hpp"

namespace mvfield::io {

struct Ratio {
  int numerator = 0;
  int denominator = 0;
};

enum class ColourRange : std::uint8_t { unknown, limited, full };

/// What a writer needs to keep a video looking and playing as its source did.
struct VideoInfo {
  Ratio frame_rate{25, 1};
  Ratio sample_aspect{};
  char interlacing = 'p';       ///< As in Y4M: p, t, b or ?.
  std::string siting = "jpeg";  ///< Of 8-bit 4:2:0 chroma, as in Y4M: jpeg, mpeg2 or paldv.
  ColourRange range = ColourRange::unknown;
  int matrix = 2;           ///< The matrix coefficients of H.273, where 2 is unspecified.
  std::int64_t frames = 0;  ///< An estimate, or 0 if there is none.
  int primaries = 2;        ///< As in H.273 too.
  int transfer = 2;
  Ratio time_base{};  ///< Seconds in a unit of Image::time, or 0/0 if frames carry no time.
  std::optional<std::array<std::int32_t, 9>> display_matrix{};  ///< A phone's rotation, as in MP4.
  std::string codec{};  ///< The encoder to write with. Empty leaves it to the extension.
  std::vector<std::string> notes{};  ///< What a reader assumed, which the user should hear.
};

class VideoReader {
 public:
  virtual ~VideoReader() = default;

  /// The next frame, or nothing at the end. Frames may differ in format.
  virtual std::optional<Image> read() = 0;
  /// Passes over a frame, as cheaply as the format allows. False at the end.
  virtual bool skip() { return read().has_value(); }

  const VideoInfo& info() const { return info_; }

 protected:
  explicit VideoReader(VideoInfo info = {}) : info_(std::move(info)) {}
  VideoInfo& mutable_info() { return info_; }

 private:
  VideoInfo info_;
};

class VideoWriter {
 public:
  virtual ~VideoWriter() = default;

  virtual void write(std::int64_t frame, const Image& image) = 0;
  /// Completes the partial file. All outputs finish before any commits, so a failure replaces none.
  virtual void finish() = 0;
  /// Gives the file its name.
  virtual void commit() = 0;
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
};

/// Whether open_video() takes the file for bare frames, unless it starts as Y4M.
bool is_raw(const std::string& path, const ReadOptions& options = {});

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
