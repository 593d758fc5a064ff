#include "io/ffmpeg/spans.hpp"

#include <algorithm>

namespace mvfield::io::ffmpeg {
namespace {

constexpr std::int64_t kMostPacketsAhead = 4096;
constexpr std::size_t kMostBytesAhead = 256 << 20;
/// No decoder holds back more frames than this, with its threads.
constexpr std::int64_t kLongestDelay = 64;

/// Thrown through a worker that is no longer needed.
struct Stopped {};

/// FFmpeg keeps all the planes of a frame, though we may want only its luma.
std::size_t room_of(const Decoded& decoded) {
  constexpr std::size_t kOverhead = 4 << 10;
  const Format& format = decoded.image.format;
  if (!decoded.facts || decoded.by_nvdec) return kOverhead + packed_bytes(format);
  const int stored = av_image_get_buffer_size(static_cast<AVPixelFormat>(decoded.facts->format),
                                              format.size.width, format.size.height, 1);
  return kOverhead + std::max<std::size_t>(std::max(stored, 0), packed_bytes(format));
}

/// Whether a packet's frame is the first of the span that starts at `entry`, or a later one. The
/// leading pictures of a closed entry belong to that span.
bool is_past(const Coded& entry, std::int64_t packet) {
  return entry.coding.entry == Entry::closed ? packet >= entry.index : packet == entry.index;
}

}  // namespace

SpanDecoder::SpanDecoder(const CodecSetup& setup, Demuxer& demuxer, const SpanLimits& limits,
                         bool entered)
    : setup_(setup),
      demuxer_(demuxer),
      limits_(limits),
      entered_(entered),
      workers_(limits.decoders) {}

SpanDecoder::~SpanDecoder() {
  Lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  for (Worker& worker : workers_) worker.woken.notify_one();
  for (Worker& worker : workers_) {
    if (worker.thread.joinable()) worker.thread.join();
  }
}

bool SpanDecoder::has_room(std::int64_t wanted) const {
  // A decoder that ends its span finds the next one ready.
  return !ended_ && std::ssize(spans_) <= limits_.decoders + 2 &&
         last_read_ - last_given_ < std::min(wanted, kMostPacketsAhead) &&
         packet_bytes_ < kMostBytesAhead;
}

void SpanDecoder::begin_span(const std::shared_ptr<const Coded>& entry) {
  const std::int64_t number = spans();
  if (number < limits_.decoders)
    worker_of(number).thread = std::thread([=, this] { work(number); });
  Span* before = spans_.empty() ? nullptr : &spans_.back();
  spans_.push_back({entry, read_, read_});
  if (before != nullptr) before->after = &spans_.back();
  worker_of(number).woken.notify_one();
}

void SpanDecoder::feed(Lock& lock) {
  lock.unlock();
  const std::shared_ptr<const Coded> coded = demuxer_.next();
  lock.lock();
  ended_ = !coded;
  if (coded) {
    // A key frame that an edit list hides could not show where one span ends and the next begins.
    const bool usable = coded->coding.entry != Entry::none && !coded->is_hidden();
    if (read_ == 0 || (usable && read_ - spans_.back().first >= limits_.least_packets)) {
      begin_span(coded);
    }
    if (read_ == 0) last_given_ = coded->index;
    last_read_ = coded->index;
    Span& last = spans_.back();
    if (read_++ - last.first < kLongestDelay) last.dts.push_back(coded->packet->dts);
    packets_.push_back(coded);
    packet_bytes_ += coded->packet->size;
  }
  for (std::int64_t number = first_span_; Span& span : spans_) {
    if (std::exchange(span.starved, false)) worker_of(number).woken.notify_one();
    ++number;
  }
}

/// Reads ahead meanwhile. Past the limits, it reads only what this span cannot do without.
void SpanDecoder::await(Lock& lock, const Span& span, std::int64_t wanted) {
  for (;;) {
    const bool ready = span.done || !span.frames.empty();
    if (has_room(wanted) || (!ready && span.starved)) {
      feed(lock);
    } else if (ready) {
      return;
    } else {
      awaited_ = &span;
      progress_.wait(lock);
    }
  }
}

Decoded SpanDecoder::hand_out(Span& span) {
  Decoded decoded = std::move(span.frames.front());
  span.frames.pop_front();
  // One decoder would have given it out at a packet of the next span, with that one's time.
  std::deque<std::int64_t>& times = spans_[span.after != nullptr ? 1 : 0].dts;
  if (decoded.drained && span.after != nullptr && decoded.facts->pkt_dts == AV_NOPTS_VALUE &&
      !times.empty()) {
    decoded.facts->pkt_dts = times.front();
    times.pop_front();
  }
  Worker& worker = worker_of(first_span_);
  worker.waiting_bytes -= room_of(decoded);
  worker.woken.notify_one();
  last_given_ = std::max(last_given_, decoded.packet);
  const std::int64_t needed = std::min(span.cursor, span.after ? span.after->first : read_);
  for (; read_ - std::ssize(packets_) < needed; packets_.pop_front()) {
    packet_bytes_ -= packets_.front()->packet->size;
  }
  return decoded;
}

std::optional<Decoded> SpanDecoder::next(std::int64_t wanted) {
  Lock lock(mutex_);
  if (read_ == 0 && !ended_) feed(lock);
  for (; !spans_.empty(); spans_.pop_front(), ++first_span_) {
    Span& span = spans_.front();
    await(lock, span, wanted);
    if (span.frames.empty() && span.failure) std::rethrow_exception(span.failure);
    if (span.frames.empty()) continue;
    // It would also have met any damage in those packets first.
    if (span.frames.front().drained && span.after != nullptr) await(lock, *span.after, wanted);
    return hand_out(span);
  }
  return std::nullopt;
}

void SpanDecoder::work(std::int64_t first_span) {
  Worker& worker = worker_of(first_span);
  std::unique_ptr<Codec> codec;
  for (std::int64_t number = first_span;; number += limits_.decoders) {
    Lock lock(mutex_);
    worker.woken.wait(lock, [&] { return stopping_ || number < spans(); });
    if (stopping_) return;
    Span& span = spans_[number - first_span_];
    lock.unlock();
    std::exception_ptr failure;
    try {
      if (!codec) codec = std::make_unique<Codec>(setup_, limits_.threads);
      if (number > 0 || entered_) codec->enter(*span.entry);
      decode(*codec, span, worker);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    span.failure = failure;
    span.done = true;
    progress_.notify_one();
  }
}

void SpanDecoder::decode(Codec& codec, Span& span, Worker& worker) {
  const Codec::Source source = [&] { return packet_for(span, worker); };
  const auto next_entry = [&] {
    const Lock lock(mutex_);
    return span.after != nullptr ? span.after->entry : nullptr;
  };
  while (std::optional<Decoded> decoded = codec.next(source)) {
    const std::shared_ptr<const Coded> entry = next_entry();
    if (entry && decoded->facts && is_past(*entry, decoded->packet)) {
      const std::int64_t heard = Codec::first_heard(*entry, setup_.codec.id);
      while (codec.last_sent() + 1 < heard && codec.next(source)) {
      }
      return codec.finish();
    }
    deliver(std::move(*decoded), span, worker);
  }
}

/// NVDEC is never drained, because FFmpeg would then make a new decoder.
std::shared_ptr<const Coded> SpanDecoder::packet_for(Span& span, Worker& worker) {
  Lock lock(mutex_);
  while (span.cursor == read_ && !ended_ && !stopping_) {
    span.starved = true;
    progress_.notify_one();
    worker.woken.wait(lock);
  }
  if (stopping_) throw Stopped();
  const bool at_closed_entry = span.after != nullptr && span.cursor == span.after->first &&
                               span.after->entry->coding.entry == Entry::closed;
  if (span.cursor == read_ || (at_closed_entry && setup_.cuda == nullptr)) return nullptr;
  return packets_[packets_.size() - (read_ - span.cursor++)];
}

void SpanDecoder::deliver(Decoded decoded, Span& span, Worker& worker) {
  Lock lock(mutex_);
  worker.woken.wait(lock,
                    [&] { return stopping_ || worker.waiting_bytes < limits_.waiting_bytes; });
  if (stopping_) throw Stopped();
  worker.waiting_bytes += room_of(decoded);
  span.frames.push_back(std::move(decoded));
  if (awaited_ == &span) progress_.notify_one();
}

}  // namespace mvfield::io::ffmpeg
