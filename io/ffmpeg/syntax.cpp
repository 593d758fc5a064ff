#include "io/ffmpeg/syntax.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace mvfield::io::ffmpeg {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kStartCode = "\0\0\1"sv;
/// No codec has numbers for more, so only a damaged stream gets here.
constexpr std::size_t kMostHeaders = 512;

/// Every frame of these stands alone.
constexpr std::array kIntraCodecs{AV_CODEC_ID_DNXHD,   AV_CODEC_ID_DVVIDEO,  AV_CODEC_ID_FFVHUFF,
                                  AV_CODEC_ID_HUFFYUV, AV_CODEC_ID_JPEG2000, AV_CODEC_ID_MJPEG,
                                  AV_CODEC_ID_PNG,     AV_CODEC_ID_PRORES,   AV_CODEC_ID_TIFF,
                                  AV_CODEC_ID_UTVIDEO, AV_CODEC_ID_V210};

int byte_at(std::string_view bytes, std::size_t index) {
  return index < bytes.size() ? static_cast<std::uint8_t>(bytes[index]) : 0;
}

/// The bits of a NAL unit, without the bytes that escape start codes. Past the end they are 0.
class Bits {
 public:
  explicit Bits(std::string_view bytes) : bytes_(bytes) {}

  bool ended() const { return next_ >= bytes_.size(); }

  unsigned get(int count) {
    unsigned value = 0;
    for (; count > 0; --count) {
      if (left_ == 0) load();
      value = value << 1 | (byte_ >> --left_ & 1U);
    }
    return value;
  }

  unsigned exp_golomb() {
    int zeros = 0;
    while (zeros < 31 && get(1) == 0) ++zeros;
    return (1U << zeros) - 1 + get(zeros);
  }

 private:
  void load() {
    if (zeros_ >= 2 && byte_at(bytes_, next_) == 3) ++next_, zeros_ = 0;
    byte_ = byte_at(bytes_, next_++);
    zeros_ = byte_ == 0 ? zeros_ + 1 : 0;
    left_ = 8;
  }

  std::string_view bytes_;
  std::size_t next_ = 0;
  unsigned byte_ = 0;
  int left_ = 0;
  int zeros_ = 0;
};

/// Where the next start code ends, or npos. Coded data is full of zeros, so this looks for the 1.
std::size_t after_start_code(std::string_view bytes, std::size_t from) {
  for (std::size_t at = from + 1; (at = bytes.find('\1', at + 1)) != std::string_view::npos;) {
    if (bytes[at - 1] == 0 && bytes[at - 2] == 0) return at + 1;
  }
  return std::string_view::npos;
}

/// Whether H.264's messages promise that all pictures from this one on are exact.
bool recovers_at_once(std::string_view messages) {
  constexpr unsigned kRecoveryPoint = 6;
  Bits bits(messages);
  const auto number = [&] {
    unsigned sum = 0;
    for (unsigned byte = 255; byte == 255; sum += byte) byte = bits.get(8);
    return sum;
  };
  while (!bits.ended()) {
    const unsigned type = number();
    unsigned size = number();
    if (type == kRecoveryPoint) return bits.exp_golomb() == 0 && bits.get(1) == 1;
    for (; size > 0 && !bits.ended(); --size) bits.get(8);
  }
  return false;
}

/// `sps` starts with the profile.
bool lacks_chroma(std::string_view sps) {
  constexpr unsigned kHigh = 100;
  Bits bits(sps);
  const unsigned profile = bits.get(8);
  bits.get(16);
  bits.exp_golomb();
  return profile >= kHigh && bits.exp_golomb() == 0;
}

unsigned hevc_sps_number(Bits bits) {
  constexpr int kProfileBits = 88;
  bits.get(4);
  const unsigned sub_layers = bits.get(3);
  bits.get(1 + kProfileBits + 8);
  int optional = 0;
  for (unsigned i = 0; i < 8 && sub_layers > 0; ++i) {
    const unsigned present = bits.get(2);
    if (i < sub_layers)
      optional += ((present & 2) != 0 ? kProfileBits : 0) + (present % 2 != 0 ? 8 : 0);
  }
  bits.get(optional);
  return bits.exp_golomb();
}

Coding vp9_coding(std::string_view bytes) {
  const int first = byte_at(bytes, 0);
  const int flags = (first & 0x30) == 0x30 ? first << 1 : first;  // Profile 3 has a bit more.
  const bool repeats = (flags & 8) != 0, inter = (flags & 4) != 0, shown = (flags & 2) != 0;
  const bool superframe = (byte_at(bytes, bytes.size() - 1) & 0xe0) == 0xc0;
  return {.entry = !repeats && !inter && shown ? Entry::closed : Entry::none,
          .pictures = repeats || shown || superframe ? 1 : 0};
}

/// A packet is a temporal unit, which shows one frame.
Coding av1_coding(std::string_view bytes) {
  constexpr int kSequenceHeader = 1, kFrameHeader = 3, kFrame = 6, kShownKeyFrame = 1;
  bool sequence = false;
  for (std::size_t at = 0; at < bytes.size() && (bytes[at] & 2) != 0;) {
    const int type = byte_at(bytes, at) >> 3 & 15;
    at += (bytes[at] & 4) != 0 ? 2 : 1;
    std::size_t size = 0;
    for (int shift = 0, more = 1; more != 0 && shift < 35; shift += 7) {
      size |= std::size_t(byte_at(bytes, at) & 0x7f) << shift;
      more = byte_at(bytes, at++) >> 7;
    }
    const bool key = sequence && byte_at(bytes, at) >> 4 == kShownKeyFrame;
    if (type == kFrameHeader || type == kFrame) return {key ? Entry::closed : Entry::none, 1};
    sequence |= type == kSequenceHeader;
    at += size;
  }
  return {.irregular = true};
}

/// The range coder's first decision, at even odds, says whether it is a key frame.
Coding ffv1_coding(std::string_view bytes) {
  return {(byte_at(bytes, 0) << 8 | byte_at(bytes, 1)) >= 0x7f80 ? Entry::closed : Entry::none, 1};
}

}  // namespace

Syntax::Syntax(const AVCodecParameters& stream) : codec_(stream.codec_id) {
  const std::string_view extra(reinterpret_cast<const char*>(stream.extradata),
                               stream.extradata_size);
  if (codec_ == AV_CODEC_ID_H264 && byte_at(extra, 0) == 1) {
    constexpr std::size_t kFirstSps = 9;
    length_bytes_ = byte_at(extra, 4) % 4 + 1;
    monochrome_ = extra.size() > kFirstSps && lacks_chroma(extra.substr(kFirstSps));
  } else if (codec_ == AV_CODEC_ID_H264) {
    read_h264(extra);
  }
  if (codec_ == AV_CODEC_ID_HEVC && extra.size() > 22 && !extra.starts_with(kStartCode) &&
      !extra.starts_with("\0\0\0"sv)) {
    length_bytes_ = byte_at(extra, 21) % 4 + 1;
  }
}

bool Syntax::knows_codec() const {
  constexpr std::array kParsed{AV_CODEC_ID_AV1,  AV_CODEC_ID_FFV1,       AV_CODEC_ID_H264,
                               AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG1VIDEO, AV_CODEC_ID_MPEG2VIDEO,
                               AV_CODEC_ID_VP9};
  return std::ranges::count(kParsed, codec_) + std::ranges::count(kIntraCodecs, codec_) > 0;
}

template <class Visit>
void Syntax::for_each_unit(std::string_view bytes, Visit visit) {
  constexpr std::size_t kEnd = std::string_view::npos;
  if (length_bytes_ == 0) {
    for (std::size_t at = after_start_code(bytes, 0), next = 0; at != kEnd; at = next) {
      next = after_start_code(bytes, at);
      visit(bytes.substr(at, next == kEnd ? kEnd : next - kStartCode.size() - at));
    }
    return;
  }
  while (std::ssize(bytes) > length_bytes_ && !lost_) {
    std::size_t size = 0;
    for (int i = 0; i < length_bytes_; ++i) size = size << 8 | byte_at(bytes, i);
    bytes.remove_prefix(length_bytes_);
    lost_ = size > bytes.size();
    visit(bytes.substr(0, size));
    bytes.remove_prefix(std::min(size, bytes.size()));
  }
}

Coding Syntax::read_h264(std::string_view bytes) {
  enum : std::uint8_t { kSlice = 1, kIdr = 5, kSei = 6, kSps = 7, kPps = 8 };
  Coding coding;
  bool recovers = false;
  for_each_unit(bytes, [&](std::string_view unit) {
    if (unit.size() < 2) return;
    const int type = unit[0] & 31;
    Bits bits(unit.substr(1));
    if (type == kSps) monochrome_ = lacks_chroma(unit.substr(1));
    if (type == kSps) bits.get(24);
    if (type == kSps || type == kPps) headers_[{type, bits.exp_golomb()}] = unit;
    if (type == kSei) recovers |= recovers_at_once(unit.substr(1));
    // FFmpeg works round the faults of old releases of x264, which name themselves only once.
    if (type == kSei && unit.find("x264 - core") != std::string_view::npos) {
      headers_[{kPps + 1, 0}] = unit;
    }
    if ((type != kSlice && type != kIdr) || bits.exp_golomb() != 0 || coding.pictures++ > 0) return;
    constexpr unsigned kIntraSlice = 2;
    if (recovers && bits.exp_golomb() % 5 == kIntraSlice) coding.entry = Entry::open;
    if (type == kIdr) coding.entry = Entry::closed;
  });
  return coding;
}

void Syntax::keep_hevc_header(int type, std::string_view unit) {
  enum : std::uint8_t { kVps = 32, kSps, kPps };
  Bits bits(unit.substr(2));
  if (type == kVps) headers_[{type, bits.get(4)}] = unit;
  if (type == kSps) headers_[{type, hevc_sps_number(bits)}] = unit;
  if (type != kPps) return;
  headers_[{type, bits.exp_golomb()}] = unit;
  bits.exp_golomb();
  lost_ |= bits.get(2) % 2 != 0;  // From now on, any slice may hide its picture.
}

Coding Syntax::read_hevc(std::string_view bytes) {
  enum : std::uint8_t {
    kLeading = 6,
    kLastLeading = 9,
    kBla = 16,
    kIdr = 19,
    kCra = 21,
    kEnd = 36
  };
  Coding coding;
  for_each_unit(bytes, [&](std::string_view unit) {
    const int type = byte_at(unit, 0) >> 1 & 63;
    const bool base_layer = byte_at(unit, 0) % 2 == 0 && byte_at(unit, 1) >> 3 == 0;
    if (unit.size() < 2 || !base_layer) return;
    keep_hevc_header(type, unit);
    coding.irregular |= type == kEnd || type == kEnd + 1;
    const bool first_slice = (byte_at(unit, 2) & 0x80) != 0;
    if (type > kCra || !first_slice || coding.pictures++ > 0) return;
    const bool drops_earlier_pictures = (byte_at(unit, 2) & 0x40) != 0;
    coding.may_lead = type >= kLeading && type <= kLastLeading;
    coding.irregular |= type >= kBla && (type < kIdr || drops_earlier_pictures);
    if (type >= kIdr) coding.entry = type == kCra ? Entry::open : Entry::closed;
  });
  return coding;
}

Coding Syntax::read_mpeg(std::string_view bytes) {
  enum : std::uint8_t { kPicture = 0, kSequenceHeader = 0xb3 };
  enum : std::uint8_t { kIntra = 1, kBidirectional = 3 };
  Coding coding;
  bool sequence = false;
  for_each_unit(bytes, [&](std::string_view unit) {
    sequence |= byte_at(unit, 0) == kSequenceHeader;
    if (byte_at(unit, 0) != kPicture || coding.pictures > 0) return;
    const int type = byte_at(unit, 2) >> 3 & 7;
    coding = {sequence && type == kIntra ? Entry::open : Entry::none, 1, type == kBidirectional};
  });
  return coding;
}

Coding Syntax::read(const AVPacket& packet) {
  const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
  lost_ |= headers_.size() > kMostHeaders ||
           av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr;
  if (lost_ || !knows_codec()) return {.irregular = true};
  Coding coding{Entry::closed, 1};
  switch (codec_) {
    case AV_CODEC_ID_H264: coding = read_h264(bytes); break;
    case AV_CODEC_ID_HEVC: coding = read_hevc(bytes); break;
    case AV_CODEC_ID_MPEG1VIDEO:
    case AV_CODEC_ID_MPEG2VIDEO: coding = read_mpeg(bytes); break;
    case AV_CODEC_ID_VP9: coding = vp9_coding(bytes); break;
    case AV_CODEC_ID_AV1: coding = av1_coding(bytes); break;
    case AV_CODEC_ID_FFV1: coding = ffv1_coding(bytes); break;
    default: break;
  }
  coding.irregular |= lost_;
  const bool usable = (packet.flags & (AV_PKT_FLAG_KEY | AV_PKT_FLAG_CORRUPT)) == AV_PKT_FLAG_KEY;
  if (coding.irregular || !usable) coding.entry = Entry::none;
  return coding;
}

std::string Syntax::headers() const {
  std::string bytes;
  for (const auto& [key, unit] : headers_) {
    if (length_bytes_ == 0) bytes += kStartCode;
    for (int i = length_bytes_ - 1; i >= 0; --i) bytes += static_cast<char>(unit.size() >> 8 * i);
    bytes += unit;
  }
  return bytes;
}

}  // namespace mvfield::io::ffmpeg
