
#include "io/video/raw_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "io/files/text.hpp"
#include "io/video/image.hpp"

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
    {"yv12", Chroma::yuv420},
    {"yv16", Chroma::yuv422},
    {"yv24", Chroma::yuv444},
    {"nv12", Chroma::yuv420, true},
    {"nv16", Chroma::yuv422, true},
    {"nv24", Chroma::yuv444, true},
    {"p0", Chroma::yuv420, true},
    {"p2", Chroma::yuv422, true},
    {"p4", Chroma::yuv444, true},
});

using Alias = std::pair<std::string_view, std::string_view>;
constexpr auto kAliases = std::to_array<Alias>({
    {"i420", "yuv420p"},     {"iyuv", "yuv420p"},     {"yu12", "yuv420p"},
    {"yuv420", "yuv420p"},   {"420", "yuv420p"},      {"i422", "yuv422p"},
    {"yuv422", "yuv422p"},   {"422", "yuv422p"},      {"i444", "yuv444p"},
    {"yuv444", "yuv444p"},   {"444", "yuv444p"},      {"i400", "gray"},
    {"y800", "gray"},        {"y8", "gray"},          {"grey", "gray"},
    {"y16", "gray16le"},     {"i010", "yuv420p10le"}, {"i210", "yuv422p10le"},
    {"i410", "yuv444p10le"}, {"yuy2", "yuyv422"},     {"yuyv", "yuyv422"},
    {"uyvy", "uyvy422"},     {"yvyu", "yvyu422"},
});

/// The layouts that only FFmpeg reads, less any depth and byte order.
constexpr std::string_view kForeignStems =
    "yuv410p yuv440p yuvj411p yuvj440p yuva420p yuva422p yuva444p yuyv422 uyvy422 yvyu422 "
    "uyyvyy411 nv20 nv21 nv42 y210 ayuv64 xyz12 ya8 ya16 grayf32 monow monob pal8 gbrp gbrap "
    "rgb8 rgb24 rgb48 rgb444 rgb555 rgb565 rgba rgba64 argb rgb0 0rgb x2rgb10 "
    "bgr8 bgr24 bgr48 bgr444 bgr555 bgr565 bgra bgra64 abgr bgr0 0bgr x2bgr10";

struct NamedSize {
  std::string_view name;
  Size size;
};

/// Those without a name are the sizes of the video standards' test clips.
constexpr auto kSizes = std::to_array<NamedSize>({
    {"4320p", {7680, 4320}}, {"", {4096, 2160}},      {"2160p", {3840, 2160}},
    {"", {2560, 1600}},      {"1440p", {2560, 1440}}, {"", {2048, 1080}},
    {"", {1920, 1088}},      {"1080p", {1920, 1080}}, {"16cif", {1408, 1152}},
    {"720p", {1280, 720}},   {"xga", {1024, 768}},    {"", {960, 540}},
    {"", {720, 576}},        {"4cif", {704, 576}},    {"", {832, 480}},
    {"", {720, 480}},        {"vga", {640, 480}},     {"", {640, 360}},
    {"cif", {352, 288}},     {"", {416, 240}},        {"sif", {352, 240}},
    {"qvga", {320, 240}},    {"qcif", {176, 144}},    {"sqcif", {128, 96}},
});

constexpr std::string_view kDigits = "0123456789";

std::optional<Size> size_of(std::string_view width_text, std::string_view height_text) {
  const std::int64_t width = parse_integer(width_text).value_or(0);
  const std::int64_t height = parse_integer(height_text).value_or(0);
  if (std::min(width, height) < 1 || std::max(width, height) > kMaxPictureSide) return std::nullopt;
  return Size{static_cast<int>(width), static_cast<int>(height)};
}

/// The WxH in a word such as clip1920x1080p50.
std::optional<Size> spelled_size(std::string_view word) {
  for (std::size_t at = word.find('x'); at != std::string_view::npos; at = word.find('x', at + 1)) {
    const std::string_view left = word.substr(0, at);
    const std::string_view right = word.substr(at + 1);
    const auto size = size_of(left.substr(left.find_last_not_of(kDigits) + 1),
                              right.substr(0, right.find_first_not_of(kDigits)));
    if (size) return size;
  }
  return std::nullopt;
}

/// A frame rate may follow, as in 1080p50.
std::optional<Size> named_size(std::string_view word) {
  const std::string_view stem = word.substr(0, word.find_last_not_of(kDigits) + 1);
  const auto* found = std::ranges::find(kSizes, stem, &NamedSize::name);
  return stem.empty() || found == kSizes.end() ? std::nullopt : std::optional(found->size);
}

/// Empty unless the words that give a size agree.
std::optional<Size> only_size(const std::vector<std::string_view>& words, auto parse) {
  std::optional<Size> only;
  for (const std::string_view word : words) {
    const std::optional<Size> size = parse(word);
    if (size && only && size != only) return std::nullopt;
    if (size) only = size;
  }
  return only;
}

bool is_pixel_format(std::string_view name) {
  if (name.ends_with("le") || name.ends_with("be")) name.remove_suffix(2);
  const auto is_stem = [&](std::string_view stem) {
    if (!name.starts_with(stem)) return false;
    const std::string_view depth = name.substr(stem.size());
    return depth.empty() || (stem.ends_with('p') && (depth == "f32" || parse_integer(depth)));
  };
  static const std::vector kStems = split(kForeignStems, ' ');
  return raw_layout({1, 1}, name) || std::ranges::any_of(kStems, is_stem);
}

std::string pixel_format_in(const std::vector<std::string_view>& words) {
  std::string format;
  std::string_view depth;
  for (const std::string_view word : words) {
    const std::string name = pixel_format_name(word);
    // "gray" is an ordinary word, except as the extension.
    const bool plain = (word == "gray" || word == "grey") && word.data() != words.back().data();
    if (!plain && is_pixel_format(name)) format = name;
    for (const std::string_view bits : {"10", "12", "14", "16"}) {
      if (word == text("{}bit", bits) || word == text("{}bits", bits)) depth = bits;
    }
  }
  const bool takes_depth = format.empty() || format.ends_with('p') || format == "gray";
  if (depth.empty() || !takes_depth) return format;
  return text("{}{}le", format.empty() ? "yuv420p" : format, depth);
}

int frame_rate_in(const std::vector<std::string_view>& words) {
  const auto size = std::ranges::find_if(words, [](auto word) { return !!spelled_size(word); });
  if (words.end() - size < 2) return 0;
  for (const int rate : {15, 20, 24, 25, 30, 48, 50, 60, 100, 120}) {
    if (size[1] == text("{}", rate) || size[1] == text("{}fps", rate)) return rate;
  }
  return 0;
}

}  // namespace

Size parse_size(std::string_view size) {
  const std::string lower = lower_case(size);
  const auto sides = split(lower, 'x');
  const auto parsed = sides.size() == 2 ? size_of(sides[0], sides[1]) : named_size(lower);
  if (!parsed) {
    reject("'{}' is not a picture size; give WxH, such as 1920x1080, with sides from 1 to {}",
           printable(size), kMaxPictureSide);
  }
  return *parsed;
}

std::string pixel_format_name(std::string_view name) {
  const std::string lower = lower_case(name);
  const auto* alias = std::ranges::find(kAliases, lower, &Alias::first);
  return alias == kAliases.end() ? lower : std::string(alias->second);
}

std::optional<RawLayout> raw_layout(Size size, std::string_view pixel_format) {
  std::string name = pixel_format_name(pixel_format);
  if (name.ends_with("le")) name.resize(name.size() - 2);
  for (const Family& family : kFamilies) {
    if (!name.starts_with(family.stem)) continue;
    const std::string_view suffix = std::string_view(name).substr(family.stem.size());
    const std::int64_t depth = suffix.empty() ? 8 : parse_integer(suffix).value_or(0);
    const bool deep = family.stem.starts_with('p');
    if (depth < 8 || depth > 16 || (family.interleaved && deep != (depth > 8))) break;
    if (deep && depth != 10 && depth != 12 && depth != 16) break;
    return RawLayout{
        {size, static_cast<int>(depth), family.chroma, family.interleaved, deep && depth < 16},
        family.stem.starts_with("yv")};
  }
  return std::nullopt;
}

NameClues clues_in(std::string_view path) {
  std::string name = lower_case(path.substr(path.find_last_of('/') + 1));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  const auto words = split(name, '_');
  const bool spelled = std::ranges::any_of(words, [](auto word) { return !!spelled_size(word); });
  return {only_size(words, spelled ? spelled_size : named_size), pixel_format_in(words),
          frame_rate_in(words)};
}

std::string fitting_options(std::size_t bytes, const Format& format) {
  const auto fits = [&](const Format& other) { return bytes % packed_bytes(other) == 0; };
  const bool sized = format.size != Size{};
  std::string formats;
  for (const char* name : {"yuv420p", "yuv420p10le", "yuv422p", "yuv422p10le", "yuv444p",
                           "yuv444p10le", "gray", "gray16le"}) {
    if (sized && fits(raw_layout(format.size, name)->format)) {
      formats += text("{}{}", formats.empty() ? "--pix-fmt " : " or ", name);
    }
  }
  std::string sizes;
  for (const auto& [name, size] : kSizes) {
    if (fits({size, format.depth, format.chroma})) {
      sizes += text("{}{}x{}", sizes.empty() ? "--size " : " or ", size.width, size.height);
    }
  }
  if (formats.empty() && sizes.empty()) return "";
  return text("; its length fits {}{}{}", formats, formats.empty() || sizes.empty() ? "" : ", or ",
              sizes);
}

}  // namespace mvfield::io
