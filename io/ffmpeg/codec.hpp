// One of FFmpeg's decoders, which may enter a stream anywhere that its syntax allows.
#pragma once

#include <exception>
#include <functional>

#include "io/ffmpeg/demuxer.hpp"
#include "io/ffmpeg/pixels.hpp"

namespace mvfield::io::ffmpeg {

/// A frame, or a failure of the decoder.
struct Decoded {
  Owned<AVFrame> facts{};  ///< With no pixels. It is null for a failure.
  Image image{};
  std::exception_ptr unusable{};  ///< Why there is no image.
  std::string failure{};
  std::int64_t packet = 0;  ///< The frame's, or the last that was sent before the failure.
  int delay = 0;            ///< The decoder's has_b_frames.
  bool drained = false;     ///< It came out because the packets had ended.
  bool by_nvdec = false;
};

/// What the decoders of one stream have in common.
struct CodecSetup {
  std::string name;
  const ReadOptions& options;
  const AVCodec& codec;
  /// A copy, since the demuxer's may change while a thread reads them.
  Owned<AVCodecParameters> parameters;
  AVRational time_base;
  DamageWatch& watch;
  AVBufferRef* cuda = nullptr;  ///< Set for NVDEC.
};

class Codec {
 public:
  /// Gives the next packet, or null at the end.
  using Source = std::function<std::shared_ptr<const Coded>()>;

  Codec(const CodecSetup& setup, int threads);

  /// The next packet is this entry. Frames of earlier packets and its leading pictures are dropped.
  void enter(const Coded& entry);
  /// Nothing at the end.
  std::optional<Decoded> next(const Source& source);
  /// Drops what its threads are still decoding, and returns when their log has been heard.
  void finish();

  /// After an open entry, H.264's decoder complains of references that it does not need. Its log is
  /// ignored before this packet, so the decoder of the span before must go as far.
  static std::int64_t first_heard(const Coded& entry, AVCodecID codec);
  std::int64_t last_sent() { return sent_[tickets_ - 1].packet; }

 private:
  static AVPixelFormat pick_format(AVCodecContext* context, const AVPixelFormat* formats);
  static int get_buffer(AVCodecContext* context, AVFrame* frame, int flags);

  int send(const Coded* coded);
  std::optional<Decoded> take(Owned<AVFrame> frame);
  Image import(Owned<AVFrame> frame);

  const CodecSetup& setup_;
  Importer importer_;
  PacketTags
      sent_;  ///< By ticket, which stands in for a packet's time, as that need not be unique.
  Owned<AVCodecContext> context_;
  std::int64_t tickets_ = 0;
  std::int64_t first_ticket_ = 0;  ///< Of the entry.
  bool entering_ = false;          ///< The next packet needs its headers.
  bool leading_ = false;           ///< The frame of an open entry has yet to come.
  bool recovering_ = false;        ///< The entry is an open one of H.264.
  std::int64_t first_heard_ = 0;
  bool draining_ = false;
  bool monochrome_ = false;
  std::string refusal_;  ///< Why NVDEC left the frames to software.
};

}  // namespace mvfield::io::ffmpeg
