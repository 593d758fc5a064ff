
#include "io/video/video.hpp"

#include <unistd.h>

#include <filesystem>

#include "io/files/input_file.hpp"
#include "io/files/output_file.hpp"
#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/video/ffmpeg_module.hpp"
#include "io/video/raw_names.hpp"
#include "io/video/signatures.hpp"
#include "io/video/uncompressed.hpp"

namespace mvfield::io {

namespace {

/// Whether a path that is no file stands for something that FFmpeg can open.
bool is_indirect(const std::string& path, const ReadOptions& options) {
  if (access(path.c_str(), F_OK) == 0) return false;
  if (path.find("://") == std::string::npos) return is_numbered(path);
  if (!options.network) {
    fail("{} is not a local file; to read from a network, add --allow-network", path);
  }
  return true;
}

enum class Kind : std::uint8_t { y4m, raw, pgm, other };

/// Any other reader would give one tile, or call the file damaged.
void check_tiles(InputFile& file) {
  if (!is_tiled(file)) return;
  const FfmpegModule* ffmpeg = find_ffmpeg_module();
  if (ffmpeg != nullptr && ffmpeg->joins_tiles) return;
  fail(
      "{} is stored as a grid of tiles, which needs a build with FFmpeg 7 or later; or convert it "
      "to PNG with avifdec or heif-convert",
      file.name());
}

Kind kind_of(InputFile& file, const ReadOptions& options) {
  if (starts_as_y4m(file)) return Kind::y4m;
  if (is_raw(file.path(), options) && !states_its_format(file)) return Kind::raw;
  if (extension_of(file.path()) == ".y4m") return Kind::y4m;
  if (starts_as_pgm(file)) return Kind::pgm;
  check_tiles(file);
  return Kind::other;
}

/// Applies the options that mean the same for every format.
class CheckedReader final : public VideoReader {
 public:
  /// `unasked` says that the reader has not seen the options for raw frames.
  CheckedReader(std::unique_ptr<VideoReader> source, std::string name, const ReadOptions& options,
                bool unasked)
      : VideoReader(source->info()),
        source_(std::move(source)),
        name_(std::move(name)),
        options_(options),
        unasked_(unasked && is_raw("", options)) {}

  std::optional<Image> read() override {
    std::optional<Image> image;
    advance([&] { return (image = source_->read()).has_value(); });
    if (image && std::exchange(unasked_, false)) {
      notes_.push_back(check_raw_options(name_, image->format.size, options_));
    }
    return image;
  }

  bool skip() override {
    return advance([&] { return source_->skip(); });
  }

  std::int64_t seek(std::int64_t frame) override { return frames_ = source_->seek(frame); }
  Survey survey() override { return source_->survey(); }
  Decoding decoding() const override { return source_->decoding(); }

  std::vector<std::string> notes() const override {
    std::vector<std::string> all = source_->notes();
    all.insert(all.end(), notes_.begin(), notes_.end());
    return all;
  }

 private:
  template <class Step>
  bool advance(Step step) {
    try {
      ended_ = ended_ || !step();
    } catch (const Damage& damage) {
      notes_.push_back(damage.excuse(options_.damage, frames_));
      ended_ = true;
    }
    frames_ += ended_ ? 0 : 1;
    return !ended_;
  }

  std::unique_ptr<VideoReader> source_;
  std::string name_;
  ReadOptions options_;
  bool unasked_;
  bool ended_ = false;
  std::int64_t frames_ = 0;
  std::vector<std::string> notes_;
};

}  // namespace

bool is_raw(const std::string& path, const ReadOptions& options) {
  if (options.size || !options.pixel_format.empty()) return true;
  // Formats' names serve as extensions too, as in clip.i420.
  const std::string extension = extension_of(path);
  return is_raw_extension(extension) || !clues_in(extension).pixel_format.empty();
}

void check_pixel_format(const std::string& name) {
  if (raw_layout({}, name)) return;
  const FfmpegModule* ffmpeg = find_ffmpeg_module();
  if (ffmpeg == nullptr || !ffmpeg->knows_pixel_format(pixel_format_name(name))) {
    reject_pixel_format(name);
  }
}

bool needs_ffmpeg(const std::string& path, const ReadOptions& options) {
  std::error_code unreadable;
  if (std::filesystem::is_regular_file(path, unreadable)) {
    InputFile file(path);
    return kind_of(file, options) == Kind::other;
  }
  // A look at a pipe would take its bytes, so the name must do.
  if (is_numbered(path) && !std::filesystem::exists(path, unreadable)) return true;
  const std::string extension = extension_of(path);
  return extension != ".y4m" && extension != ".pgm" && !is_raw(path, options);
}

std::string check_raw_options(const std::string& name, Size size, const ReadOptions& options) {
  if (options.size.value_or(size) != size) {
    reject(
        "{} states its own size, {}x{}, and --size does not scale; drop it, or name a raw file "
        "as in clip_1920x1080.yuv",
        name, size.width, size.height);
  }
  return text("{} states its own format, so it is not read as raw samples", name);
}

std::unique_ptr<VideoReader> open_video(const std::string& path, const ReadOptions& options) {
  const auto checked = [&](std::unique_ptr<VideoReader> reader, bool unasked) {
    return std::make_unique<CheckedReader>(std::move(reader), path == "-" ? "standard input" : path,
                                           options, unasked);
  };
  if (is_indirect(path, options))
    return checked(ffmpeg_module(path).open_path(path, options), true);
  InputFile file(path);
  if (file.peek(1).empty()) fail("{} is empty; check the program that wrote it", file.name());
  switch (kind_of(file, options)) {
    case Kind::y4m: return checked(read_y4m(std::move(file), options), false);
    case Kind::raw: return checked(read_raw(std::move(file), options), false);
    case Kind::pgm: return checked(read_pgm(std::move(file)), true);
    case Kind::other: break;
  }
  const FfmpegModule& ffmpeg = ffmpeg_module(file.name());
  if (path != "-" && file.remaining()) return checked(ffmpeg.open_path(path, options), true);
  return checked(ffmpeg.open_stream(std::move(file), options), true);
}

std::unique_ptr<VideoWriter> create_video(const std::string& path, const VideoInfo& info) {
  const std::string extension = extension_of(path);
  const bool y4m = is_plain_stream(path) || extension == ".y4m";
  if (!info.codec.empty() && (y4m || is_raw_extension(extension))) {
    reject("{} holds plain samples; drop --codec, or write .mkv", path);
  }
  if (y4m) return write_y4m(path, info);
  if (is_raw_extension(extension)) return write_raw(path, info);
  return ffmpeg_module(path).create(path, info);
}

}  // namespace mvfield::io
