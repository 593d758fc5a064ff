#include "io/raw.hpp"

#include <array>

#include "io/output_file.hpp"
#include "io/stored_frame.hpp"
#include "io/text.hpp"

namespace mvfield::io {
namespace {

/// A name's stem. Planar and `p` stems go on with a depth, such as yuv420p10le or p010le.
struct Family {
  std::string_view stem;
  Chroma chroma;
  bool interleaved = false;
};

constexpr auto kFamilies = std::to_array<Family>({
    {"gray", Chroma::none},
    {"yuv420p", Chroma::yuv420},
    {"yuv422p", Chroma::yuv422},
    {"yuv444p", Chroma::yuv444},
    {"yuv411p", Chroma::yuv411},
    {"yuvj420p", Chroma::yuv420},
    {"yuvj422p", Chroma::yuv422},
    {"yuvj444p", Chroma::yuv444},
    {"i420", Chroma::yuv420},
    {"nv12", Chroma::yuv420, true},
    {"nv16", Chroma::yuv422, true},
    {"nv24", Chroma::yuv444, true},
    {"p0", Chroma::yuv420, true},
    {"p2", Chroma::yuv422, true},
    {"p4", Chroma::yuv444, true},
});

Size parse_size(std::string_view size) {
  const std::string lower = lower_case(size);
  const auto sides = split(lower, 'x');
  const std::int64_t width = parse_integer(sides.front()).value_or(0);
  const std::int64_t height = parse_integer(sides.back()).value_or(0);
  if (sides.size() != 2 || width < 1 || height < 1 || width > kMaxPictureSide ||
      height > kMaxPictureSide) {
    reject("'{}' is not a picture size; give WxH, such as 1920x1080, with sides from 1 to {}",
           printable(size), kMaxPictureSide);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

class RawReader final : public VideoReader {
 public:
  RawReader(InputFile file, const Format& format, const ReadOptions& options)
      : file_(std::move(file)), stored_{format}, options_(options) {
    mutable_info().frames =
        static_cast<std::int64_t>(file_.remaining().value_or(0) / stored_.bytes());
  }

  std::optional<Image> read() override {
    if (file_.peek(1).empty()) return std::nullopt;
    auto image = stored_.read(file_, options_);
    if (!image) fail_as_cut_short();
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
  [[noreturn]] void fail_as_cut_short() const {
    fail("{} ends inside frame {}, at {} bytes for each {} frame; check --size and --pix-fmt",
         file_.name(), next_, stored_.bytes(), describe(stored_.format));
  }

  InputFile file_;
  StoredFrame stored_;
  ReadOptions options_;
  std::int64_t next_ = 0;
};

class RawWriter final : public VideoWriter {
 public:
  explicit RawWriter(const std::string& path) : file_(path) {}

  void write(std::int64_t /*frame*/, const Image& image) override {
    store_frame(image, bytes_);
    file_.append({bytes_});
  }
  void finish() override { file_.close(); }
  void commit() override { file_.commit(); }

 private:
  OutputFile file_;
  std::string bytes_;
};

}  // namespace

Format raw_format(std::string_view size, std::string_view pixel_format) {
  std::string name = lower_case(pixel_format);
  if (name.ends_with("le")) name.resize(name.size() - 2);
  for (const Family& family : kFamilies) {
    if (!name.starts_with(family.stem)) continue;
    const std::string_view suffix = std::string_view(name).substr(family.stem.size());
    const std::int64_t depth = suffix.empty() ? 8 : parse_integer(suffix).value_or(0);
    const bool deep = family.stem.starts_with('p');
    if (depth < 8 || depth > 16 || (family.interleaved && deep != (depth > 8))) break;
    return {parse_size(size), static_cast<int>(depth), family.chroma, family.interleaved,
            deep && depth < 16};
  }
  reject(
      "'{}' is not a raw pixel format; use gray, yuv420p, yuv422p, yuv444p or yuv411p, perhaps "
      "with a depth as in yuv420p10le, or nv12, nv16, nv24, p010le or p016le",
      printable(pixel_format));
}

bool is_raw_extension(std::string_view extension) {
  return extension == ".yuv" || extension == ".raw" || extension == ".gray" || extension == ".nv12";
}

std::unique_ptr<VideoReader> read_raw(InputFile file, const Format& format,
                                      const ReadOptions& options) {
  return std::make_unique<RawReader>(std::move(file), format, options);
}

std::unique_ptr<VideoWriter> write_raw(const std::string& path) {
  return std::make_unique<RawWriter>(path);
}

}  // namespace mvfield::io
