#include "io/video/damage.hpp"

#include <algorithm>
#include <array>
#include <new>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

constexpr int kErrorLevel = 16;
/// No packet waits longer than this for its frame, and no frame is shown so long after a later one.
constexpr std::int64_t kLongestWait = 64;
/// More than any number of threads has in hand.
constexpr std::int64_t kMostPending = 8192;
/// The pictures after a key frame that may still refer to those before it.
constexpr std::int64_t kLongestOpenGop = 16;
/// Opening a file reads no further than this.
constexpr std::int64_t kPacketsProbed = 256;
/// A parser ends a frame when it sees the next. So the packet that gets the flag for a break in
/// MPEG-TS comes this far before the first one after the break. A playlist may parse twice.
constexpr std::size_t kFlagLead = 2;
constexpr std::size_t kPlaylistFlagLead = 3;
constexpr const char* kMissingSegment = "a segment cannot be opened";

bool contains(std::string_view words, std::string_view part) {
  return words.find(part) != std::string_view::npos;
}

/// H.264's decoder finds a start by itself, even without a key frame, and for rarer codecs some
/// containers flag none.
bool needs_key_frame(std::string_view codec) {
  constexpr std::array kCodecs{"av1",    "hevc", "mpeg1video", "mpeg2video", "mpeg4",
                               "theora", "vc1",  "vp8",        "vp9",        "vvc"};
  return std::ranges::count(kCodecs, codec) > 0;
}

/// Whether a step in time passes over a frame. Times are rounded, so it must be by a margin.
bool skips(std::int64_t step, std::int64_t usual) {
  return usual > 0 && step > usual && step - usual > usual / 2;
}

/// A damaged file may hold any times, so this wraps round.
std::int64_t since(std::int64_t before, std::int64_t now) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(now) -
                                   static_cast<std::uint64_t>(before));
}

}  // namespace

OnDamage parse_on_damage(std::string_view word) {
  return static_cast<OnDamage>(parse_choice("--damage", kDamageChoices, word));
}

std::string Damage::excuse(OnDamage policy, std::int64_t frames) const {
  if (policy == OnDamage::error) {
    fail(
        "{}; {}add --damage stop to keep the frames before it, or --damage conceal to go on as "
        "FFmpeg does",
        what(), doubt_.empty() ? "" : doubt_ + "; or ");
  }
  if (frames == 0) fail("{}; {}", what(), doubt_.empty() ? "there is no frame to keep" : doubt_);
  return text("{}; kept {}", what(), describe_frames(0, frames));
}

DamageWatch::DamageWatch(StreamFacts stream, OnDamage policy)
    : stream_(std::move(stream)),
      policy_(policy),
      conceals_(policy == OnDamage::conceal),
      resyncs_(stream_.container.starts_with("matroska") || stream_.container == "nut" ||
               stream_.container == "ogg"),
      ts_ending_(stream_.container == "mpegts" ? ts_ending(stream_.file, stream_.id)
                                               : TsEnding::whole) {
  hear_demuxer(stream_.opening_log, true);
}

/// Some demuxers pass over what they cannot read, or meet a truncated file with an ordinary end,
/// and tell only the log.
void DamageWatch::hear_demuxer(const std::vector<LogLine>& log, bool opening) {
  for (const auto& [level, line] : log) {
    if (line.starts_with("Failed to open segment 0 ")) {
      damage_.emplace(0, kMissingSegment);
    } else if (line.starts_with("Failed to open segment")) {
      hole_ = kMissingSegment;
    } else if (line.starts_with("File ended prematurely")) {
      ending_ = line;
    } else if (resyncs_ && level <= kErrorLevel) {
      if (opening) hole_ = line;
      // What spoilt this header may have begun in the packet before it.
      if (!opening) mark(std::max(packets_ - 1, first_key_), line);
    }
  }
}

void DamageWatch::start_at(std::int64_t packet, std::int64_t frame) {
  packets_ = packet;
  frames_ = frame;
  first_key_ = 0;
}

bool DamageWatch::wants_packet() const {
  if (ended_) return false;
  // In these, what follows a packet may tell that it is damaged.
  const std::size_t least = resyncs_ || ts_ending_ != TsEnding::whole ? 2 : 1;
  return unsent_.size() < least || (unsent_.front().corrupt && unsent_.size() <= kPlaylistFlagLead);
}

void DamageWatch::add_packet(const PacketFacts& packet, const std::vector<LogLine>& log) {
  const std::scoped_lock lock(mutex_);
  if (packet.key && !packet.empty) first_key_ = std::min(first_key_, packets_);
  hear_demuxer(log, false);
  const std::int64_t step = packet.dts && last_dts_ ? since(*last_dts_, *packet.dts) : 0;
  const bool segment = hole_ == kMissingSegment;
  if (!hole_.empty() && (step < 0 || skips(step, last_step_))) {
    // Matroska stores no decoding times, and those that FFmpeg infers show a gap late.
    const int lag = !segment && stream_.reorders ? 2 : 0;
    mark(std::max(packets_ - lag, first_key_), std::exchange(hole_, ""));
  }
  if (!segment && packets_ > kPacketsProbed) hole_.clear();
  last_dts_ = packet.dts;
  last_step_ = step;
  unsent_.push_back({packet, packets_++, step});
}

void DamageWatch::end_packets(const std::string& error, const std::vector<LogLine>& log) {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  hear_demuxer(log, false);
  if (!error.empty()) ending_ = error;
  for (const auto& [level, line] : log) {
    if (level <= kErrorLevel) ending_ = line;
  }
  if (hole_ == kMissingSegment) ending_ = hole_;
  if (!ending_.empty()) damage_.emplace(packets_, ending_);
  // This is only likely, and FFmpeg finds no fault with it, so it is no error.
  if (ts_ending_ == TsEnding::whole || policy_ == OnDamage::error) return;
  mark(packets_ - (ts_ending_ == TsEnding::inside_frame ? 1 : 0), "the recording lacks its end");
}

/// MPEG-TS numbers its packets, and a break in the count is flagged as damage. Where segments or
/// recordings are joined, the break comes just before a key frame, and the time runs on or leaps.
bool DamageWatch::is_join() const {
  constexpr std::int64_t kLeastLeap = 10;
  const std::size_t furthest = stream_.container == "mpegts" ? kFlagLead : kPlaylistFlagLead;
  for (std::size_t lead = kFlagLead; lead <= furthest && lead < unsent_.size(); ++lead) {
    if (!unsent_[lead].key) continue;
    const std::int64_t usual = std::max(unsent_[0].step, unsent_[1].step);
    const std::int64_t step = unsent_[lead].step;
    return !skips(step, usual) || step / kLeastLeap >= usual;
  }
  return false;
}

DamageWatch::Turn DamageWatch::next_turn() {
  const std::scoped_lock lock(mutex_);
  if (unsent_.empty()) return {};
  Packet packet = unsent_.front();
  if (packet.corrupt && is_join()) {
    ++joins_;
  } else if (packet.corrupt) {
    const bool segment = hole_ == kMissingSegment ||
                         (!damage_.empty() && damage_.rbegin()->second == kMissingSegment);
    const std::string why = segment ? kMissingSegment : "a packet is incomplete";
    mark(packet.index, why);
    if (unsent_.size() > 1) mark(packet.index + 1, why);  // The flag may have come early.
  }
  if (!conceals_ && !damage_.empty() && damage_.begin()->first <= packet.index) return {};
  unsent_.pop_front();
  const bool too_early = packet.index < first_key_ && needs_key_frame(stream_.codec);
  if (packet.empty || too_early) return {Action::skip};
  if (!packet.pts) packet.pts = kMadeUp + packet.index;
  if (std::ssize(pending_) > kMostPending) pending_.pop_front();
  pending_.push_back(packet);
  return {Action::send, packet.index, *packet.pts};
}

void DamageWatch::mark(std::int64_t packet, const std::string& why) {
  if (packet >= first_key_) damage_.emplace(packet, why);
}

/// Many decoders return a damaged frame as if it were sound, and tell only the log. H.264 and the
/// MPEG codecs before it say when they conceal, and also log errors on sound streams, such as one
/// that starts with an open GOP. Other projects' decoders return their faults.
void DamageWatch::hear_decoder(std::int64_t packet, const LogLine& line) {
  const auto& [level, words] = line;
  const bool conceals = words.starts_with("concealing");
  // JPEG's metadata, and the start of every H.261 stream.
  const bool harmless =
      words.starts_with("unable to decode APP fields") || words.starts_with("warning:");
  if (stream_.wrapped || words.empty() || harmless || (level > kErrorLevel && !conceals)) return;
  const std::scoped_lock lock(mutex_);
  out_of_memory_ |= contains(words, "not allocate") || words.starts_with("get_buffer() failed");
  // Past the start, a reference is missing only if a whole frame was lost.
  const bool lost =
      packet - kLongestOpenGop > first_key_ && (contains(words, "reference picture missing") ||
                                                words.starts_with("Missing reference picture"));
  if (conceals || lost || !flags_damage()) return mark(packet, words);
  const auto source = std::ranges::find(pending_, packet, &Packet::index);
  if (source != pending_.end() && source->complaint.empty()) source->complaint = words;
}

void DamageWatch::decoder_failed(const std::string& why, std::int64_t last_sent) {
  const std::scoped_lock lock(mutex_);
  if (out_of_memory_) throw std::bad_alloc();
  if (frames_ == 0 && first_key_ > 0) return;
  // Concealment runs on one thread, so the packet that failed is the last.
  if (conceals_ && !pending_.empty()) return mark(last_sent, why);
  for (const Packet& packet : pending_) {
    if (!packet.complaint.empty()) mark(packet.index, packet.complaint);
  }
  if (damage_.empty() || damage_.begin()->first > last_sent) give_up(why);
}

/// Finds a frame's packet, and forgets those that will give none.
DamageWatch::Packet DamageWatch::retire(std::optional<std::int64_t> pts) {
  const auto found = std::ranges::find(pending_, pts, &Packet::pts);
  if (found == pending_.end()) return {{}, first_key_ == kNever ? frames_ : first_key_ + frames_};
  Packet source = std::move(*found);
  const auto later = pending_.erase(found);
  const auto is_lost = [&](const Packet& other) {
    const bool overtaken = !is_made_up(*other.pts) && other.pts < source.pts;
    return other.index < source.index - (overtaken ? 0 : kLongestWait);
  };
  const auto kept = std::remove_if(pending_.begin(), later, is_lost);
  deepest_reordering_ = std::max(deepest_reordering_, static_cast<int>(kept - pending_.begin()));
  pending_.erase(kept, later);
  return source;
}

/// Whether a frame from before the damage is the next to be shown. A decoder that has lost packets
/// gives out the later pictures that it holds, in their place.
bool DamageWatch::is_next(const Packet& source, std::int64_t damaged, int delay) const {
  if (source.index >= damaged) return false;
  if (frames_ == 0 || source.index + kLongestWait < damaged) return true;
  // As many sound pictures wait behind it as a decoder holds back before it is sure of the order.
  const auto is_sound = [&](const Packet& other) { return other.index < damaged; };
  if (std::ranges::count_if(pending_, is_sound) >= delay) return true;
  if (!last_pts_ || !source.pts || is_made_up(*source.pts) || period_ == kNever) return false;
  return !skips(since(*last_pts_, *source.pts), period_);
}

void DamageWatch::add_frame(std::optional<std::int64_t> pts, bool flagged, int delay) {
  const std::scoped_lock lock(mutex_);
  if (out_of_memory_) throw std::bad_alloc();
  const Packet source = retire(pts);
  if (first_key_ == kNever) first_key_ = source.index;
  if (stream_.probed_delay) {
    delay = std::min(delay, std::max(*stream_.probed_delay, deepest_reordering_));
  }
  if (flagged) damage_.emplace(source.index, "part of the picture is missing");
  if (conceals_) {
    note_concealment(source);
  } else if (!damage_.empty() && !is_next(source, damage_.begin()->first, delay)) {
    give_up(damage_.begin()->second);
  }
  if (pts && is_made_up(*pts)) pts.reset();
  if (pts && last_pts_ && since(*last_pts_, *pts) > 0) {
    period_ = std::min(period_, since(*last_pts_, *pts));
  }
  last_pts_ = pts;
  ++frames_;
}

/// Damage spreads to every frame that is predicted from it, up to the next key frame.
void DamageWatch::note_concealment(const Packet& source) {
  bool met = false;
  for (; !damage_.empty() && damage_.begin()->first <= source.index; met = true) {
    const auto first = damage_.extract(damage_.begin());
    spreading_from_ = std::max(spreading_from_.value_or(0), first.key());
    if (first_concealed_.empty()) first_concealed_ = first.mapped();
  }
  if (source.key && spreading_from_ < source.index) spreading_from_.reset();
  if (!met && !spreading_from_) return;
  if (concealed_.empty() || concealed_.back().second != frames_)
    concealed_.emplace_back(frames_, 0);
  concealed_.back().second = frames_ + 1;
}

void DamageWatch::end_frames() {
  const std::scoped_lock lock(mutex_);
  if (out_of_memory_) throw std::bad_alloc();
  if (!damage_.empty()) give_up(damage_.begin()->second);
  if (frames_ == 0 && packets_ > 0 && first_key_ > 0) {
    fail("{} has no key frame to start decoding from; get more of the recording", stream_.file);
  }
}

void DamageWatch::give_up(const std::string& why) const {
  throw Damage(text("{} is damaged or truncated at frame {} ({})", stream_.file, frames_, why));
}

std::vector<std::string> DamageWatch::notes() const {
  constexpr std::size_t kMostSpans = 100;
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> notes;
  if (first_key_ > 0 && frames_ > 0) {
    notes.push_back(text("{} starts between key frames; the pictures before the first are left out",
                         stream_.file));
  }
  if (ts_ending_ != TsEnding::whole && policy_ == OnDamage::error && ended_) {
    notes.push_back(
        text("{} seems to lack its end, so its last frames may be wrong; --damage stop "
             "leaves them out",
             stream_.file));
  }
  if (joins_ > 0) {
    notes.push_back(text("took {} for parts that were joined: its packet count breaks before {}",
                         stream_.file,
                         joins_ == 1 ? "a key frame" : text("{} key frames", joins_)));
  }
  if (concealed_.empty()) return notes;
  std::string spans;
  for (std::size_t i = 0; i < std::min(concealed_.size(), kMostSpans); ++i) {
    spans += (i == 0 ? "" : ", ") + describe_frames(concealed_[i].first, concealed_[i].second);
  }
  if (concealed_.size() > kMostSpans) {
    spans += text(" and {} more spans, to frame {}", concealed_.size() - kMostSpans,
                  concealed_.back().second - 1);
  }
  notes.push_back(text("{} is damaged ({}); concealed at {}, where frames may also be missing",
                       stream_.file, first_concealed_, spans));
  return notes;
}

}  // namespace mvfield::io
