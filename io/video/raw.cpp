#include <cstdint>

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "io/video/display.hpp"
#include "io/video/ffmpeg_module.hpp"
#include "io/video/raw_names.hpp"
#include "io/video/uncompressed.hpp"

namespace mvfield::io {

std::size_t StoredFrame::bytes() const {
  return packed_bytes(format) + (alpha ? plane_shape(format, 0).bytes() : 0) - missing;
}

std::optional<Image> StoredFrame::read(InputFile& file, const ReadOptions& options) const {
  const Format wanted = options.chroma ? format : luma_only(format);
  const bool with_alpha = alpha && options.alpha;
  const std::size_t taken = with_alpha ? bytes() : packed_bytes(wanted);
  const auto data = file.take(taken, static_cast<std::size_t>(format.sample_bytes()));
  if (!data || file.skip(bytes() - taken) < bytes() - taken) return std::nullopt;
  Image image{wanted, packed_view(wanted, data.get()), {}, data};
  if (with_alpha) image.alpha = {data.get() + packed_bytes(format), image.view.planes[0].stride};
  return image;
}

bool fits_depth(const Image& image) {
  const Format& format = image.format;
  if (format.depth % 8 == 0 || format.high_aligned) return true;
  std::uint16_t bits = 0;
  for (std::size_t plane = 0; plane < plane_count(format); ++plane) {
    const PlaneShape shape = plane_shape(format, plane);
    for (int y = 0; y < shape.rows; ++y) {
      const auto* row = row_of<std::uint16_t>(image.view.planes[plane], y);
      for (int x = 0; x < shape.samples; ++x) bits |= row[x];
    }
  }
  return bits >> format.depth == 0;
}

namespace {

class RawReader final : public VideoReader {
 public:
  RawReader(InputFile file, const RawLayout& layout, const ReadOptions& options, VideoInfo info)
      : VideoReader(std::move(info)),
        file_(std::move(file)),
        stored_{layout.format},
        cr_first_(layout.cr_first),
        options_(options) {
    const std::size_t length = file_.remaining().value_or(0);
    mutable_info().frames = static_cast<std::int64_t>(length / stored_.bytes());
    if (length % stored_.bytes() == 0) return;
    mutable_info().notes.push_back(text("{} does not hold a whole number of {} frames{}",
                                        file_.name(), describe(stored_.format),
                                        fitting_options(length, stored_.format)));
  }

  std::optional<Image> read() override {
    if (file_.peek(1).empty()) return std::nullopt;
    auto image = stored_.read(file_, options_);
    if (!image) fail_as_cut_short();
    if (cr_first_) std::swap(image->view.planes[1], image->view.planes[2]);
    if (!fits_depth(*image)) {
      fail("frame {} of {} has samples of more than {} bits; check --pix-fmt", next_, file_.name(),
           stored_.format.depth);
    }
    ++next_;
    return image;
  }

  bool skip() override {
    if (file_.peek(1).empty()) return false;
    if (file_.skip(stored_.bytes()) < stored_.bytes()) fail_as_cut_short();
    ++next_;
    return true;
  }

 private:
  [[noreturn]] void fail_as_cut_short() {
    file_.skip(stored_.bytes());
    throw Damage(text("{} ends inside frame {}, at {} bytes for each {} frame", file_.name(), next_,
                      stored_.bytes(), describe(stored_.format)),
                 "check --size and --pix-fmt" + fitting_options(file_.position(), stored_.format));
  }

  InputFile file_;
  StoredFrame stored_;
  bool cr_first_;
  ReadOptions options_;
  std::int64_t next_ = 0;
};

class RawWriter final : public VideoWriter {
 public:
  RawWriter(const std::string& path, const VideoInfo& info)
      : file_(path), info_(info), cadence_(info) {}

  Ending encode(std::int64_t /*frame*/, const Image& image) override {
    return [this, image = packed(image, pool_)] {
      format_ = image.format;
      cadence_.add(image.time);
      file_.append({bytes_of(image)});
    };
  }
  void finish() override { file_.close(); }
  void commit() override { file_.commit(); }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes = note_losses(file_.path(), format_, info_, {});
    std::ranges::move(note_extras(file_.path(), info_.extras, false), std::back_inserter(notes));
    cadence_.note_drift(file_.path(), notes);
    return notes;
  }

 private:
  OutputFile file_;
  VideoInfo info_;
  Cadence cadence_;
  Format format_;
  BufferPool pool_;
};

/// Takes from the file's name what `options` leave open, and says so in `info`.
ReadOptions completed(ReadOptions options, const InputFile& file, VideoInfo& info) {
  const NameClues clues = clues_in(file.path());
  std::string taken;
  if (!options.size && clues.size) {
    options.size = clues.size;
    taken = text(" --size {}x{}", clues.size->width, clues.size->height);
  }
  if (options.pixel_format.empty() && !clues.pixel_format.empty()) {
    options.pixel_format = clues.pixel_format;
    taken += " --pix-fmt " + clues.pixel_format;
  }
  const bool assumed = options.pixel_format.empty();
  options.pixel_format = assumed ? "yuv420p" : pixel_format_name(options.pixel_format);
  if (!options.size) {
    const auto layout = raw_layout({}, options.pixel_format);
    const auto length = file.remaining();
    reject("{} has no header; give --size WxH, and --pix-fmt unless it is yuv420p{}", file.name(),
           layout && length ? fitting_options(*length, layout->format) : "");
  }
  if (!taken.empty()) info.notes.push_back(text("took{} from the name {}", taken, file.name()));
  if (assumed) info.notes.push_back(text("assumed --pix-fmt yuv420p for {}", file.name()));
  if (clues.frame_rate > 0) info.frame_rate = {clues.frame_rate, 1};
  return options;
}

}  // namespace

void reject_pixel_format(std::string_view name) {
  reject(
      "'{}' is not a raw pixel format; use gray, yuv420p, yuv422p, yuv444p or yuv411p, perhaps "
      "with a depth as in yuv420p10le, or nv12, nv16, nv24, p010le or p016le",
      printable(name));
}

bool is_raw_extension(std::string_view extension) {
  return extension == ".yuv" || extension == ".raw";
}

std::unique_ptr<VideoReader> read_raw(InputFile file, const ReadOptions& options) {
  VideoInfo info;
  const ReadOptions full = completed(options, file, info);
  if (const auto layout = raw_layout(*full.size, full.pixel_format)) {
    return std::make_unique<RawReader>(std::move(file), *layout, full, std::move(info));
  }
  const FfmpegModule& ffmpeg = ffmpeg_module(text("the pixel format {}", full.pixel_format));
  return ffmpeg.open_raw(std::move(file), full, info);
}

std::unique_ptr<VideoWriter> write_raw(const std::string& path, const VideoInfo& info) {
  return std::make_unique<RawWriter>(path, info);
}

}  // namespace mvfield::io
