#include "io/video/signatures.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "io/files/text.hpp"
#include "io/video/uncompressed.hpp"

namespace mvfield::io {
namespace {

using namespace std::string_view_literals;

// A dot stands for any byte. No picture's samples start with the first kind, whatever its name.
// clang-format off
constexpr std::array kSureSignatures{
    "\0\0\0.ftyp"sv, "\0\0\0.styp"sv, "\x1a\x45\xdf\xa3"sv, "RIFF....AVI "sv, "RIFF....WEBP"sv,
    "OggS\0"sv, "FLV\1"sv, "nut/multimedia"sv, "DKIF\0\0"sv, "\x30\x26\xb2\x75\x8e\x66"sv,
    "\x06\x0e\x2b\x34\x02\x05"sv, "\x89PNG\r\n"sv, "GIF87a"sv, "GIF89a"sv, "\xff\xd8\xff...JFIF"sv,
    "\xff\xd8\xff...Exif"sv, "#EXTM3U"sv, "ffconcat "sv, "\0\0\1\xba"sv, "\0\0\1\xb3"sv};
constexpr std::array kLikelySignatures{
    "\0...moov"sv, "\0...mdat"sv, "\0...wide"sv, "\0...free"sv, "\0\0\0\1\x67"sv, "\0\0\0\1\x27"sv,
    "\0\0\0\1\x09.\0\0"sv, "\0\0\0\1\x40\1"sv, "\0\0\0\1\x46\1"sv, "\xff\xd8\xff"sv, "II*\0"sv,
    "MM\0*"sv};
// clang-format on
constexpr std::string_view kExtensions =
    ".264 .265 .266 .3gp .apng .asf .av1 .avc .avi .avif .bmp .dpx .dv .exr .flv .gif .h264 .h265 "
    ".heic .heif .hevc .ivf .j2k .jp2 .jpeg .jpg .jxl .m2ts .m2v .m3u8 .m4v .mjpeg .mkv .mov .mp4 "
    ".mpd .mpeg .mpg .mts .mxf .nut .obu .ogg .ogv .pam .pbm .pgm .png .pnm .ppm .tga .tif .tiff "
    ".ts .vob .vvc .webm .webp .wmv";

bool starts_with_any(InputFile& file, std::span<const std::string_view> signatures) {
  return std::ranges::any_of(signatures, [&](std::string_view signature) {
    return std::ranges::equal(signature, file.peek(signature.size()), [](char wanted, char byte) {
      return wanted == '.' || wanted == byte;
    });
  });
}

constexpr std::size_t kTsPacket = 188;

/// A flat picture may have the sync byte everywhere too, but no counter that rises.
bool starts_as_mpeg_ts(InputFile& file, std::size_t lead) {
  constexpr std::size_t kPackets = 8;
  const std::size_t pitch = kTsPacket + lead;
  const std::string_view bytes = file.peek(kPackets * pitch);
  if (bytes.size() < kPackets * pitch) return false;
  bool counts = false;
  for (std::size_t at = lead; at < bytes.size(); at += pitch) {
    if (bytes[at] != 'G') return false;
    counts |= at > lead && bytes[at + 2] == bytes[at + 2 - pitch] &&
              ((bytes[at + 3] - bytes[at + 3 - pitch]) & 15) == 1;
  }
  return counts;
}

/// Whether the adaptation field pads the packet, as it does where a frame's bytes end.
bool is_padded(std::string_view packet) {
  const auto length = static_cast<unsigned char>(packet[4]);
  if ((packet[3] & 0x20) == 0 || length > kTsPacket - 5) return false;
  return length <= 1 || packet[4 + length] == '\xff';
}

std::size_t big_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

/// Takes the next box of an ISO media file off `bytes`, and returns its type and its contents.
std::pair<std::string_view, std::string_view> take_box(std::string_view& bytes) {
  const std::size_t size = bytes.size() < 8 ? 0 : big_endian(bytes.substr(0, 4));
  const std::string_view box = bytes.substr(0, size);
  bytes.remove_prefix(size < 8 ? bytes.size() : box.size());
  if (size < 8) return {};
  return {box.substr(4, 4), box.substr(8)};
}

std::string_view find_box(std::string_view bytes, std::string_view wanted) {
  while (!bytes.empty()) {
    if (const auto [type, contents] = take_box(bytes); type == wanted) return contents;
  }
  return {};
}

std::string_view after(std::string_view bytes, std::size_t count) {
  return bytes.substr(std::min(count, bytes.size()));
}

}  // namespace

bool states_its_format(InputFile& file) {
  if (starts_with_any(file, kSureSignatures)) return true;
  const std::string extension = extension_of(file.path());
  if (is_raw(file.path())) return false;
  return std::ranges::count(split(kExtensions, ' '), extension) > 0 ||
         starts_with_any(file, kLikelySignatures) || starts_as_pgm(file) ||
         starts_as_mpeg_ts(file, 0) || starts_as_mpeg_ts(file, 4);
}

bool is_tiled(InputFile& file) {
  constexpr std::size_t kIndexBytes = 1 << 18;
  if (!starts_with_any(file, std::span(kSureSignatures).first(1))) return false;
  // These boxes start with a version, which sets the width of their numbers, and with flags.
  const std::string_view meta = after(find_box(file.peek(kIndexBytes), "meta"), 4);
  const std::size_t primary = big_endian(after(find_box(meta, "pitm"), 4));
  std::string_view items = find_box(meta, "iinf");
  items = after(items, items.starts_with('\0') ? 6 : 8);
  while (!items.empty()) {
    const std::string_view item = take_box(items).second;
    const std::size_t width = item.starts_with('\3') ? 4 : 2;
    const std::string_view type = after(item, 6 + width).substr(0, 4);
    if ((type == "grid" || type == "iovl") && big_endian(item.substr(4, width)) == primary) {
      return true;
    }
  }
  return false;
}

TsEnding ts_ending(const std::string& path, int pid) {
  constexpr std::size_t kPacketsSeen = 8192;
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return TsEnding::whole;
  InputFile file(path);
  const std::size_t lead = starts_as_mpeg_ts(file, 4) ? 4 : 0;
  const std::size_t pitch = kTsPacket + lead, packets = file.remaining().value_or(0) / pitch;
  file.seek((packets - std::min(packets, kPacketsSeen)) * pitch);
  const std::string tail = file.read_rest();
  bool padded = false;
  bool pads_frames = false;  // Some muxers pad inside the frame's own bytes.
  for (std::size_t at = 0; at + pitch <= tail.size(); at += pitch) {
    const std::string_view packet = std::string_view(tail).substr(at + lead, kTsPacket);
    if (packet[0] != 'G') return TsEnding::whole;
    const bool has_payload = (packet[3] & 0x10) != 0, starts_frame = (packet[1] & 0x40) != 0;
    if (!has_payload || std::cmp_not_equal(big_endian(packet.substr(1, 2)) & 0x1fff, pid)) continue;
    pads_frames |= starts_frame && padded;
    padded = is_padded(packet);
  }
  if (pads_frames && !padded) return TsEnding::inside_frame;
  return tail.size() % pitch == 0 ? TsEnding::whole : TsEnding::between_frames;
}

}  // namespace mvfield::io
