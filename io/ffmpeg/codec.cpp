#include "io/ffmpeg/codec.hpp"

#include <cstring>

#include "io/ffmpeg/nvdec.hpp"
#include "io/files/text.hpp"

namespace mvfield::io::ffmpeg {
namespace {

Owned<AVFrame> copy_of(const AVFrame& frame) {
  auto copy = own(av_frame_clone(&frame));
  check_resources(av_frame_make_writable(copy.get()));
  return copy;
}

Owned<AVPacket> with_headers(const AVPacket& packet, const std::string& headers) {
  auto joined = own(av_packet_alloc());
  check_resources(av_new_packet(joined.get(), static_cast<int>(headers.size()) + packet.size));
  check_resources(av_packet_copy_props(joined.get(), &packet));
  std::ranges::copy(headers, joined->data);
  std::memcpy(joined->data + headers.size(), packet.data, packet.size);
  return joined;
}

/// The Codec that is sending a packet on this thread. NVDEC's have no threads of their own.
thread_local Codec* sender = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

Codec::Codec(const CodecSetup& setup, int threads)
    : setup_(setup), importer_(setup.options), context_(own(avcodec_alloc_context3(&setup.codec))) {
  AVCodecContext& context = *context_;
  int status = avcodec_parameters_to_context(&context, setup.parameters.get());
  context.err_recognition |= AV_EF_CRCCHECK;
  context.thread_count = threads;
  context.pkt_timebase = setup.time_base;
  // Without the first, a crop on the left is rounded. Without the second, MPEG-era decoders vary
  // with the processor.
  context.flags |= AV_CODEC_FLAG_UNALIGNED | AV_CODEC_FLAG_BITEXACT;
  if (setup.options.damage != OnDamage::conceal && may_reorder_further(*setup.parameters)) {
    context.strict_std_compliance = FF_COMPLIANCE_STRICT;
  }
  if (setup.cuda != nullptr) {
    context.hw_device_ctx = own(av_buffer_ref(setup.cuda)).release();
    context.err_recognition &= ~AV_EF_CRCCHECK;  // It would read the pixels from the host.
    context.get_format = pick_format;
    context.get_buffer2 = get_buffer;
  }
  if (status >= 0) status = avcodec_open2(&context, &setup.codec, nullptr);
  if (status >= 0) return;
  check_resources(status);
  fail("{} is damaged in its header, or of a kind that FFmpeg cannot decode ({}); check the file",
       setup.name, explain(status));
}

/// If NVDEC cannot start, FFmpeg logs errors and asks again. Those are no damage, so the log is not
/// heard from now until the decoder needs a buffer.
AVPixelFormat Codec::pick_format(AVCodecContext* context, const AVPixelFormat* formats) {
  context->opaque = nullptr;
  const bool exact = !sender->monochrome_ &&
                     nvdec_is_exact(context->codec_id, context->profile, context->sw_pix_fmt);
  for (; formats[1] != AV_PIX_FMT_NONE; ++formats) {
    if (*formats == AV_PIX_FMT_CUDA && exact) return *formats;
  }
  sender->refusal_ = exact ? explain(AVERROR(ENOSYS)) : "it is of a profile that NVDEC lacks";
  return *formats;
}

int Codec::get_buffer(AVCodecContext* context, AVFrame* frame, int flags) {
  context->opaque = &sender->sent_[sender->tickets_ - 1];
  return avcodec_default_get_buffer2(context, frame, flags);
}

std::int64_t Codec::first_heard(const Coded& entry, AVCodecID codec) {
  constexpr int kMostReferences = 16;
  const bool complains = codec == AV_CODEC_ID_H264 && entry.coding.entry == Entry::open;
  return entry.index + (complains ? kMostReferences : 0);
}

/// A closed entry resets a decoder by itself, which saves making a new one on the GPU.
void Codec::enter(const Coded& entry) {
  leading_ = entry.coding.entry == Entry::open;
  if (std::exchange(draining_, false) || (leading_ && tickets_ > 0)) {
    avcodec_flush_buffers(context_.get());
  }
  first_ticket_ = tickets_;
  first_heard_ = first_heard(entry, setup_.codec.id);
  recovering_ = first_heard_ > entry.index;
  entering_ = true;
}

void Codec::finish() {
  if (setup_.cuda == nullptr) avcodec_flush_buffers(context_.get());
}

int Codec::send(const Coded* coded) {
  draining_ = coded == nullptr;
  if (draining_) return avcodec_send_packet(context_.get(), nullptr);
  const Owned<AVPacket> packet = std::exchange(entering_, false)
                                     ? with_headers(*coded->packet, coded->headers)
                                     : own(av_packet_clone(coded->packet.get()));
  monochrome_ = coded->monochrome;
  packet->pts = tickets_++;
  PacketTag& sent = sent_[packet->pts];
  sent.pts = coded->pts;
  sent.packet = coded->index;
  sent.watch = leading_ || coded->index < first_heard_ ? nullptr : &setup_.watch;
  if (setup_.codec.wrapper_name == nullptr) context_->opaque = &sent;
  // H.264's decoder trusts no picture until it has given out the entry's. If the stream ends soon
  // after that, it would drop those that it still holds.
  constexpr int kLongestDelay = 64;
  const bool unsure = recovering_ && packet->pts - first_ticket_ < kLongestDelay;
  context_->flags = (context_->flags & ~AV_CODEC_FLAG_OUTPUT_CORRUPT) |
                    (unsure ? AV_CODEC_FLAG_OUTPUT_CORRUPT : 0);
  explain(0);  // An older error is not this packet's.
  return avcodec_send_packet(context_.get(), packet.get());
}

std::optional<Decoded> Codec::next(const Source& source) {
  sender = this;
  for (;;) {
    auto frame = own(av_frame_alloc());
    int status = avcodec_receive_frame(context_.get(), frame.get());
    if (status >= 0) {
      if (std::optional<Decoded> decoded = take(std::move(frame))) return decoded;
      continue;
    }
    if (status == AVERROR(EAGAIN)) status = send(source().get());
    const bool overdue = status == AVERROR_EOF || tickets_ - first_ticket_ > PacketTags::kCount / 2;
    if (overdue && std::exchange(leading_, false)) {
      return Decoded{.failure = "a key frame gives no picture", .packet = last_sent()};
    }
    if (status == AVERROR_EOF) return std::nullopt;
    check_resources(status);
    if (status < 0 && !leading_) return Decoded{.failure = explain(status), .packet = last_sent()};
  }
}

std::optional<Decoded> Codec::take(Owned<AVFrame> frame) {
  const bool ticketed = frame->pts >= 0 && frame->pts < tickets_;
  if (ticketed && frame->pts < first_ticket_) return std::nullopt;
  if (leading_ && frame->pts != first_ticket_) return std::nullopt;
  leading_ = false;
  const PacketTag& sent = sent_[ticketed ? frame->pts : tickets_ - 1];
  Decoded decoded{.facts = own(av_frame_alloc()),
                  .packet = sent.packet,
                  .delay = context_->has_b_frames,
                  .drained = draining_,
                  .by_nvdec = frame->format == AV_PIX_FMT_CUDA};
  check_resources(av_frame_copy_props(decoded.facts.get(), frame.get()));
  decoded.facts->pts = ticketed ? sent.pts : AV_NOPTS_VALUE;
  decoded.facts->format = decoded.by_nvdec ? context_->sw_pix_fmt : frame->format;
  try {
    decoded.image = import(std::move(frame));
  } catch (const Error&) {
    decoded.unusable = std::current_exception();
  }
  return decoded;
}

/// NVDEC has few surfaces, so each frame is copied out of its own.
Image Codec::import(Owned<AVFrame> frame) {
  const ReadOptions& options = setup_.options;
  if (frame->format == AV_PIX_FMT_CUDA) {
    const auto [format, view] = surface_of(*frame, options.chroma);
    return options.gpu->keep(format, view);
  }
  // HEVC's decoder leaves what it could not decode as it was in a buffer from its pool. Which one
  // that is must not depend on how long we hold our frames, so we hold copies.
  if (options.damage == OnDamage::conceal) frame = copy_of(*frame);
  Image image = importer_.import(std::move(frame));
  if (setup_.cuda == nullptr) return image;
  if (!options.gpu->is_required()) return options.gpu->keep(image.format, image.view);
  fail("NVDEC cannot decode all of {} ({}); use --decoder auto or cpu", setup_.name, refusal_);
}

}  // namespace mvfield::io::ffmpeg
