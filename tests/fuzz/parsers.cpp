// One libFuzzer program for every parser of ours: --parser=NAME picks it. A parser may refuse its
// input with an Error. Any other exception, a sanitizer's report or a broken property is a finding.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/vectors/hints.hpp"
#include "io/vectors/mvf/file.hpp"
#include "io/vectors/mvf/frame.hpp"
#include "io/video/raw_names.hpp"
#include "io/video/uncompressed.hpp"
#include "mvfield/draw.hpp"
#include "mvfield/options.hpp"
#include "tools/me-cli/request.hpp"

namespace mvfield::io {
namespace {

void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", property);
  std::abort();
}

/// False if it refused.
bool attempt(const auto& parse) {
  try {
    parse();
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// Gives bytes a path, as a file or as a pipe.
class Carrier {
 public:
  explicit Carrier(std::string_view bytes, bool piped = false) {
    std::array<int, 2> ends{};
    if (piped) require(pipe(ends.data()) == 0, "a pipe can be made");
    descriptor_ = Descriptor(piped ? ends[0] : memfd_create("input", 0));
    const Descriptor writer(piped ? ends[1] : dup(descriptor_.get()));
    require(write(writer.get(), bytes.data(), bytes.size()) == std::ssize(bytes), "the input fits");
  }

  std::string path() const { return text("/proc/self/fd/{}", descriptor_.get()); }

 private:
  Descriptor descriptor_;
};

/// Touches every sample. `open` takes an InputFile.
void read_video(std::string_view bytes, const auto& open) {
  std::array<std::vector<std::string>, 2> frames;
  BufferPool pool;
  std::array<bool, 2> accepted{};
  for (const bool piped : {false, true}) {
    accepted[piped] = attempt([&] {
      const auto reader = open(InputFile(Carrier(bytes, piped).path()));
      if (bytes.size() % 4 == 0) reader->skip();
      while (const auto image = reader->read()) {
        frames[piped].emplace_back(bytes_of(packed(*image, pool)));
      }
    });
  }
  require(frames[0] == frames[1] && accepted[0] == accepted[1], "a pipe reads as a file does");
}

/// Takes the first line off `bytes`.
std::string_view take_line(std::string_view& bytes) {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  bytes.remove_prefix(std::min(line.size() + 1, bytes.size()));
  return line;
}

void fuzz_y4m(std::string_view bytes) {
  const ReadOptions options{.chroma = bytes.size() % 3 > 0, .alpha = bytes.size() % 3 > 1};
  read_video(bytes, [&](InputFile file) { return read_y4m(std::move(file), options); });
}

void fuzz_pgm(std::string_view bytes) { read_video(bytes, read_pgm); }

/// A file's name on a line, then its frames.
void fuzz_raw(std::string_view bytes) {
  const std::string name(take_line(bytes));
  const std::string shown = one_line(name);
  require(one_line(shown) == shown && shown.find('\x1b') == std::string::npos, "a name is text");
  const std::array<std::int64_t, 1> number{7};
  require((numbered_path(name, number) != name) == is_numbered(name), "%d takes a number");
  const std::string escaped = escaped_pattern(name);
  require(is_numbered(name) ? numbered_path(escaped, number) == numbered_path(name, number)
                            : !is_numbered(escaped),
          "an escaped pattern names the same files");

  const NameClues clues = clues_in(name);
  if (!clues.size || !raw_layout(*clues.size, clues.pixel_format)) return;
  const ReadOptions options{.size = clues.size, .pixel_format = clues.pixel_format};
  read_video(bytes, [&](InputFile file) { return read_raw(std::move(file), options); });
}

void fuzz_hints(std::string_view bytes) {
  attempt([&] {
    for (const Hint& hint : HintFile(Carrier(bytes).path()).find(1, 0)) {
      require(hint.area.x >= 0 && hint.area.y >= 0 && !hint.area.empty(), "a hint has an area");
    }
  });
}

/// Mutations would otherwise never get past a checksum.
std::string with_right_checksums(std::string_view bytes) {
  std::string mended(bytes);
  for (std::size_t at = mvf::kFileSignature.size(); at + 12 <= bytes.size();) {
    const auto length =
        static_cast<std::size_t>(std::uint8_t(bytes[at + 4]) | std::uint8_t(bytes[at + 5]) << 8);
    if (length > bytes.size() - at - 12) break;
    const std::string record = mvf::record_bytes(bytes.substr(at, 4), bytes.substr(at + 8, length));
    mended.replace(at, record.size(), record);
    at += record.size();
  }
  return mended;
}

void check_round_trip(const FrameRows& frame, const FieldLayout& layout) {
  const Size size = frame.origin.size;
  for (const Row& row : frame.rows) {
    const Rect area = row.block.area;
    require(!area.empty() && area.right() <= size.width && area.bottom() <= size.height,
            "a block lies inside its picture");
  }
  // The encoder looks for each block's place one by one.
  if (size.width * size.height > 1 << 16) return;
  std::string body;
  if (!attempt([&] { body = mvf::encode_frame(frame, layout); })) return;
  const auto again = mvf::decode_frame(body, layout);
  require(again && again->rows == frame.rows && again->origin == frame.origin, "nothing is lost");
}

void fuzz_mvf(std::string_view bytes) {
  attempt([&] {
    MvfReader file(Carrier(bytes.size() % 8 == 0 ? bytes : with_right_checksums(bytes)).path());
    file.header().unknown_columns();
    for (std::int64_t frame = file.end() - 1; frame >= std::max(file.first(), file.end() - 8);
         --frame) {
      attempt([&] { check_round_trip(file.read(frame), file.header().layout()); });
    }
  });
}

/// A byte that picks the layout, then a frame's body, whose length a mutation is free to change.
void fuzz_mvf_frame(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto bit = [&](int index) { return (bytes[0] >> index & 1) != 0; };
  FieldLayout layout{
      {.partitions = bit(0), .fades = bit(1), .intra = bit(2), .consistency = bit(3)},
      bit(4),
      bit(0) && bit(5)};
  if (!bit(0) && bit(5)) layout.settings.candidates = 3;
  if (!bit(0) && bit(6)) layout.settings.overlap = 5;
  if (const auto frame = mvf::decode_frame(bytes.substr(1), layout))
    check_round_trip(*frame, layout);
}

/// Lines of NAME=VALUE.
void fuzz_options(std::string_view bytes) {
  Settings settings;
  Execution execution;
  Style style;
  while (!bytes.empty()) {
    const std::string_view line = take_line(bytes);
    const std::string_view name = line.substr(0, line.find('='));
    const std::string value(line.substr(std::min(name.size() + 1, line.size())));
    if (name == "refs") attempt([&] { cli::parse_offsets(value); });
    if (name == "size") attempt([&] { parse_size(value); });
    if (name == "pix-fmt") raw_layout({2, 2}, value);
    attempt([&] { set_option(style, name, value); });
    if (!attempt([&] { set_option(settings, execution, name, value); })) continue;
    Settings again = settings;
    set_option(again, execution, name, get_option(settings, execution, name));
    require(again == settings, "an option reads what it prints");
  }
  attempt([&] { resolved(settings); });
}

using Parser = void (*)(std::string_view);
using NamedParser = std::pair<std::string_view, Parser>;
constexpr auto kParsers = std::to_array<NamedParser>({{"--parser=y4m", fuzz_y4m},
                                                      {"--parser=pgm", fuzz_pgm},
                                                      {"--parser=raw", fuzz_raw},
                                                      {"--parser=hints", fuzz_hints},
                                                      {"--parser=mvf", fuzz_mvf},
                                                      {"--parser=mvf-frame", fuzz_mvf_frame},
                                                      {"--parser=options", fuzz_options}});
Parser chosen_parser = nullptr;

}  // namespace
}  // namespace mvfield::io

extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  using namespace mvfield::io;
  for (const std::string_view word : std::span(*words, static_cast<std::size_t>(*count))) {
    const auto* found = std::ranges::find(kParsers, word, &NamedParser::first);
    if (found != kParsers.end()) chosen_parser = found->second;
  }
  require(chosen_parser != nullptr, "--parser=NAME is given");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  mvfield::io::chosen_parser({reinterpret_cast<const char*>(data), size});
  return 0;
}
