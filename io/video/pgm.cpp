#include "io/video/uncompressed.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

bool is_blank(char byte) { return std::isspace(static_cast<unsigned char>(byte)) != 0; }

/// Turns big-endian samples that run up to `white` into native ones that fill the depth. False if
/// one is brighter than that.
template <typename Sample>
bool normalise(const Canvas& canvas, unsigned white) {
  const Format& format = canvas.image.format;
  const unsigned peak = (1U << format.depth) - 1;
  if (sizeof(Sample) == 1 && white == peak) return true;
  for (int y = 0; y < format.size.height; ++y) {
    auto* row = row_of<Sample>(canvas.planes[0], y);
    for (int x = 0; x < format.size.width; ++x) {
      const unsigned value = std::rotl(row[x], 8);
      if (value > white) return false;
      row[x] = static_cast<Sample>((value * peak + white / 2) / white);
    }
  }
  return true;
}

class PgmReader final : public VideoReader {
 public:
  explicit PgmReader(InputFile file) : file_(std::move(file)) {
    mutable_info().range = ColourRange::full;
    mutable_info().frames = file_.remaining() ? 1 : 0;
  }

  std::optional<Image> read() override {
    const std::string signature = read_word();
    if (signature.empty()) return std::nullopt;
    const auto width = parse_integer(read_word());
    const auto height = parse_integer(read_word());
    const std::int64_t maximum = parse_integer(read_word()).value_or(0);
    if (signature != "P5" || !width || !height || maximum < 1) {
      throw Damage(text("{} has a damaged PGM header at frame {}", file_.name(), next_));
    }
    if (maximum > UINT16_MAX) {
      fail("{} has the maximum value {}, and PGM allows {}; save the image again", file_.name(),
           maximum, UINT16_MAX);
    }
    const auto white = static_cast<unsigned>(maximum);
    const Format format{checked_size(*width, *height, file_.name()),
                        std::max(8, static_cast<int>(std::bit_width(white)))};
    const std::size_t bytes = packed_bytes(format);
    if (!file_.may_hold(bytes)) fail_as_cut_short();
    const Canvas canvas = make_canvas(format, pool_);
    if (file_.read({row_of<std::byte>(canvas.planes[0], 0), bytes}) < bytes) fail_as_cut_short();
    if (!with_sample_type(format,
                          [&]<typename Sample>() { return normalise<Sample>(canvas, white); })) {
      fail("frame {} of {} has samples above its stated maximum of {}; save the image again", next_,
           file_.name(), white);
    }
    ++next_;
    return canvas.image;
  }

 private:
  [[noreturn]] void fail_as_cut_short() const {
    throw Damage(text("{} is truncated inside frame {}", file_.name(), next_));
  }

  /// Takes the next word of a header, and the one blank after it.
  std::string read_word() {
    constexpr std::size_t kLongestWord = 20;
    std::string word;
    bool in_comment = false;
    char byte = 0;
    while (word.size() < kLongestWord &&
           file_.read(std::as_writable_bytes(std::span(&byte, 1))) == 1) {
      in_comment = byte == '#' || (in_comment && byte != '\n');
      if (in_comment) continue;
      if (!is_blank(byte)) {
        word += byte;
      } else if (!word.empty()) {
        break;
      }
    }
    return word;
  }

  InputFile file_;
  BufferPool pool_;
  std::int64_t next_ = 0;
};

}  // namespace

bool starts_as_pgm(InputFile& file) {
  const std::string_view start = file.peek(3);
  return start.size() == 3 && start.starts_with("P5") && is_blank(start[2]);
}

std::unique_ptr<VideoReader> read_pgm(InputFile file) {
  return std::make_unique<PgmReader>(std::move(file));
}

}  // namespace mvfield::io
