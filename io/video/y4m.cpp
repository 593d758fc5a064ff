#include "io/video/uncompressed.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "io/video/display.hpp"
#include "io/video/raw_names.hpp"

namespace mvfield::io {
namespace {

constexpr std::string_view kSignature = "YUV4MPEG2";
constexpr std::string_view kMarker = "FRAME";
constexpr std::size_t kLongestLine = 1 << 16;

struct Layout {
  std::string_view tag;
  Chroma chroma;
};
constexpr auto kLayouts = std::to_array<Layout>({{"420", Chroma::yuv420},
                                                 {"422", Chroma::yuv422},
                                                 {"444", Chroma::yuv444},
                                                 {"411", Chroma::yuv411},
                                                 {"mono", Chroma::none}});

/// Only 8-bit 4:2:0 has these. The first is what a writer falls back on.
struct SitingTag {
  std::string_view tag;
  Siting siting;
};
constexpr auto kSitings = std::to_array<SitingTag>(
    {{"jpeg", Siting::centre}, {"mpeg2", Siting::left}, {"paldv", Siting::top_left}});

struct Header {
  StoredFrame stored{{.size = {}, .chroma = Chroma::yuv420}};
  VideoInfo info;
};

/// Takes a line and its end, or nothing if no end comes.
std::optional<std::string> read_line(InputFile& file) {
  for (std::size_t bytes = kMarker.size() + 1;; bytes = std::min(4 * bytes, kLongestLine)) {
    const std::string_view ahead = file.peek(bytes);
    if (const std::size_t end = ahead.find('\n'); end != std::string_view::npos) {
      std::string line(ahead.substr(0, end));
      file.skip(end + 1);
      return line;
    }
    if (ahead.size() < bytes) return std::nullopt;
    if (bytes == kLongestLine) {
      fail("{} has a Y4M header line over the limit of {} bytes; shorten its X tags", file.name(),
           kLongestLine);
    }
  }
}

/// Reads such values as 420jpeg, 422p10, 444alpha and mono16. False for an unknown one.
bool parse_colour_space(std::string_view value, Header& header) {
  const auto* layout = std::ranges::find_if(
      kLayouts, [&](const Layout& candidate) { return value.starts_with(candidate.tag); });
  if (layout == kLayouts.end()) return false;
  header.stored.format.chroma = layout->chroma;
  header.stored.alpha = value == "444alpha";
  std::string_view suffix = value.substr(layout->tag.size());
  if (suffix.empty() || header.stored.alpha) return true;
  if (const auto* known = std::ranges::find(kSitings, suffix, &SitingTag::tag);
      known != kSitings.end()) {
    header.info.siting = known->siting;
    return true;
  }
  if (suffix.starts_with('p')) suffix.remove_prefix(1);
  const std::int64_t depth = parse_integer(suffix).value_or(0);
  header.stored.format.depth = static_cast<int>(depth);
  return depth >= 8 && depth <= 16;
}

/// These only describe playback, so a damaged one does not stop the search.
Ratio parse_ratio(std::string_view value, Ratio fallback) {
  const auto terms = split(value, ':');
  const std::int64_t numerator = parse_integer(terms.front()).value_or(0);
  const std::int64_t denominator = parse_integer(terms.back()).value_or(0);
  if (terms.size() != 2 || std::min(numerator, denominator) < 1 ||
      std::max(numerator, denominator) > INT_MAX) {
    return fallback;
  }
  return {static_cast<int>(numerator), static_cast<int>(denominator)};
}

void parse_playback_tag(std::string_view tag, VideoInfo& info) {
  if (tag[0] == 'F') info.frame_rate = parse_ratio(tag.substr(1), info.frame_rate);
  if (tag[0] == 'A') info.sample_aspect = parse_ratio(tag.substr(1), info.sample_aspect);
  if (tag == "It" || tag == "Ib") info.interlacing = tag[1];
  if (tag == "Im" || tag == "I?") info.interlacing = '?';
  if (tag == "XCOLORRANGE=FULL") info.range = ColourRange::full;
  if (tag == "XCOLORRANGE=LIMITED") info.range = ColourRange::limited;
}

Header read_header(InputFile& file) {
  if (!starts_as_y4m(file)) {
    fail("{} does not start with {}; if it is raw YUV, give --size WxH", file.name(), kSignature);
  }
  const auto line = read_line(file);
  if (!line) fail("{} ends inside its Y4M header; copy or write it again", file.name());
  Header header;
  std::optional<std::int64_t> width;
  std::optional<std::int64_t> height;
  for (const std::string_view tag : split(trimmed(*line).substr(kSignature.size()), ' ')) {
    if (tag.empty()) continue;
    if (tag[0] == 'W') width = parse_integer(tag.substr(1));
    if (tag[0] == 'H') height = parse_integer(tag.substr(1));
    if (tag[0] == 'C' && !parse_colour_space(tag.substr(1), header)) {
      fail("{} has the unknown colour space '{}'; convert it to 420, 422, 444, 411 or mono",
           file.name(), printable(tag.substr(1)));
    }
    parse_playback_tag(tag, header.info);
  }
  if (!width || !height) {
    fail("the Y4M header of {} has no valid {}; it needs tags such as W1920 H1080", file.name(),
         width ? "height" : "width");
  }
  header.stored.format.size = checked_size(*width, *height, file.name());
  return header;
}

/// They may be meant for a raw reference, so they are refused only if they contradict the header.
void check_options(const ReadOptions& options, const Format& format, const std::string& name) {
  if (options.size.value_or(format.size) != format.size) {
    reject("{} is Y4M of {}, and --size does not scale; drop it", name, describe(format));
  }
  if (options.pixel_format.empty()) return;
  const auto layout = raw_layout(format.size, options.pixel_format);
  if (!layout || layout->format.depth != format.depth || layout->format.chroma != format.chroma) {
    reject("{} is Y4M of {}, and --pix-fmt {} does not convert; drop it, and any --size", name,
           describe(format), printable(options.pixel_format));
  }
}

class Y4mReader final : public VideoReader {
 public:
  Y4mReader(InputFile file, const Header& header, const ReadOptions& options)
      : VideoReader(header.info),
        file_(std::move(file)),
        stored_(header.stored),
        options_(options) {
    mutable_info().frames = static_cast<std::int64_t>(file_.remaining().value_or(0) /
                                                      (stored_.bytes() + kMarker.size() + 1));
  }

  std::optional<Image> read() override {
    if (!enter_frame()) return std::nullopt;
    auto image =
        stored_.missing > 0 && options_.chroma ? read_mended() : stored_.read(file_, options_);
    if (!image) fail_as_cut_short();
    if (!fits_depth(*image)) {
      fail("frame {} of {} has samples of more than {} bits; correct the header's C tag", next_,
           file_.name(), stored_.format.depth);
    }
    ++next_;
    return image;
  }

  bool skip() override {
    if (!enter_frame()) return false;
    if (file_.skip(stored_.bytes()) < stored_.bytes()) fail_as_cut_short();
    ++next_;
    return true;
  }

 private:
  bool enter_frame() {
    const std::string_view marker = file_.peek(kMarker.size());
    if (marker.empty()) return false;
    if (!kMarker.starts_with(marker)) {
      throw Damage(text("frame {} of {} does not start with FRAME", next_, file_.name()),
                   text("check that the header ({}) fits the data", describe(stored_.format)));
    }
    if (!read_line(file_)) fail_as_cut_short();
    if (next_ == 0) detect_short_chroma();
    return true;
  }

  /// FFmpeg 5.1 leaves the last byte off each subsampled chroma row of a deep picture of odd width.
  /// Luma is whole, and can be searched.
  void detect_short_chroma() {
    const Format& format = stored_.format;
    if (format.depth == 8 || format.size.width % 2 == 0 || format.chroma_shift_x() != 1) return;
    const std::size_t missing = 2 * static_cast<std::size_t>(format.chroma_size().height);
    const std::size_t end = stored_.bytes() - missing;
    if (file_.remaining().value_or(end) < end) return;
    const std::string_view ahead = file_.peek(end + kMarker.size());
    if (ahead.size() < end || (ahead.size() > end && ahead.substr(end) != kMarker)) return;
    if (options_.chroma && !options_.for_viewing) {
      fail(
          "the chroma rows of {} are a byte short, as FFmpeg 5.1 writes them at odd widths above 8 "
          "bits; use an even width, a newer FFmpeg or the original video",
          file_.name());
    }
    stored_.missing = missing;
    if (!options_.chroma) return;
    mutable_info().notes.push_back(
        text("the chroma rows of {} are a byte short, so each ends with a repeated sample",
             file_.name()));
  }

  std::optional<Image> read_mended() {
    const auto data = file_.take(stored_.bytes(), 1);
    if (!data) return std::nullopt;
    const Canvas canvas = make_canvas(stored_.format, pool_);
    const std::byte* next = data.get();
    for (std::size_t plane = 0; plane < canvas.planes.size(); ++plane) {
      const PlaneShape shape = plane_shape(stored_.format, plane);
      const auto bytes = static_cast<std::size_t>(shape.row_bytes() - (plane > 0 ? 1 : 0));
      const int last = shape.samples - 1;
      for (int y = 0; y < shape.rows; ++y, next += bytes) {
        auto* row = row_of<std::uint16_t>(canvas.planes[plane], y);
        std::memcpy(row, next, bytes);
        if (plane > 0) row[last] = last > 0 ? row[last - 1] : 1 << (stored_.format.depth - 1);
      }
    }
    return canvas.image;
  }

  [[noreturn]] void fail_as_cut_short() const {
    throw Damage(text("{} is truncated inside frame {}", file_.name(), next_));
  }

  InputFile file_;
  StoredFrame stored_;
  ReadOptions options_;
  BufferPool pool_;
  std::int64_t next_ = 0;
};

const SitingTag& siting_tag(Siting siting) {
  const auto* found = std::ranges::find(kSitings, siting, &SitingTag::siting);
  return found == kSitings.end() ? kSitings[0] : *found;
}

std::string colour_space_tag(const Format& format, const VideoInfo& info) {
  const std::string_view tag = std::ranges::find(kLayouts, format.chroma, &Layout::chroma)->tag;
  if (format.depth == 8) return text("{}{}", tag, tag == "420" ? siting_tag(info.siting).tag : "");
  return text("{}{}{}", tag, format.chroma == Chroma::none ? "" : "p", format.depth);
}

std::string header_line(const Format& format, const VideoInfo& info) {
  std::string line = text(
      "{} W{} H{} F{}:{} I{} A{}:{} C{}", kSignature, format.size.width, format.size.height,
      info.frame_rate.numerator, info.frame_rate.denominator, info.interlacing,
      info.sample_aspect.numerator, info.sample_aspect.denominator, colour_space_tag(format, info));
  if (info.range == ColourRange::full) line += " XCOLORRANGE=FULL";
  if (info.range == ColourRange::limited) line += " XCOLORRANGE=LIMITED";
  return line + '\n';
}

class Y4mWriter final : public VideoWriter {
 public:
  Y4mWriter(const std::string& path, VideoInfo info)
      : file_(path), info_(std::move(info)), cadence_(info_) {}

  Ending encode(std::int64_t frame, const Image& image) override {
    return [this, frame, image = packed(image, packing_)] { append(frame, image); };
  }

  void finish() override {
    cadence_.note_drift(file_.path(), notes_);
    file_.close();
  }
  void commit() override { file_.commit(); }
  std::vector<std::string> notes() const override { return notes_; }

 private:
  void append(std::int64_t frame, const Image& image) {
    const Format format = widely_read(image.format);
    if (!format_) start(format, image.format);
    if (format != *format_ && !info_.for_viewing) {
      fail("frame {} changes from {} to {}, which Y4M cannot hold; write .yuv, or use --frames",
           frame, describe(*format_), describe(format));
    }
    if (format != *format_ && !std::exchange(changed_, true)) {
      notes_.push_back(text("the video changes at frame {}, and {} is converted to stay {}", frame,
                            file_.path(), describe(*format_)));
    }
    cadence_.add(image.time);
    file_.append({kMarker, "\n", bytes_of(converted(image, *format_, pool_))});
  }

  void start(const Format& format, const Format& given) {
    format_ = format;
    file_.append({header_line(format, info_)});
    notes_ = note_losses(
        file_.path(), format, info_,
        {.sample_aspect = info_.sample_aspect,
         .interlacing = info_.interlacing,
         .siting = format.depth == 8 ? siting_tag(info_.siting).siting : Siting::unknown,
         .range = info_.range});
    std::ranges::move(note_extras(file_.path(), info_.extras, false), std::back_inserter(notes_));
    if (format.depth == given.depth && format.chroma == given.chroma) return;
    notes_.push_back(text("{} is widened to {}, since FFmpeg misreads Y4M of {}", file_.path(),
                          describe(format), describe(given)));
  }

  OutputFile file_;
  VideoInfo info_;
  Cadence cadence_;
  std::optional<Format> format_;
  bool changed_ = false;
  std::vector<std::string> notes_;
  BufferPool packing_;
  BufferPool pool_;
};

}  // namespace

bool starts_as_y4m(InputFile& file) { return file.peek(kSignature.size()) == kSignature; }

std::unique_ptr<VideoReader> read_y4m(InputFile file, const ReadOptions& options) {
  const Header header = read_header(file);
  check_options(options, header.stored.format, file.name());
  return std::make_unique<Y4mReader>(std::move(file), header, options);
}

std::unique_ptr<VideoWriter> write_y4m(const std::string& path, const VideoInfo& info) {
  return std::make_unique<Y4mWriter>(path, info);
}

}  // namespace mvfield::io
