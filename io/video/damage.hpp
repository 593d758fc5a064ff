// What counts as damage to a video, and what becomes of it. Nothing here calls FFmpeg, so me-cli
// and Python, which each have their own, follow one set of rules.
#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/video/signatures.hpp"
#include "mvfield/error.hpp"

namespace mvfield::io {

enum class OnDamage : std::uint8_t {
  error,
  stop,     ///< The video ends with the last frame that is surely true.
  conceal,  ///< The decoder patches up what it can, as in FFmpeg's own program.
};

inline constexpr const char* kDamageChoices = "error|stop|conceal";
inline constexpr const char* kDamageHelp =
    "At damage: fail, keep the frames before it, or go on as FFmpeg does (default: error)";

/// Throws InvalidArgument.
OnDamage parse_on_damage(std::string_view word);

/// A reader can go no further, and the frames that it gave are sound.
class Damage : public Error {
 public:
  /// `doubt` is a cure for the case that the file is whole, but was read in the wrong way.
  explicit Damage(const std::string& cause, std::string doubt = "")
      : Error(cause), doubt_(std::move(doubt)) {}

  /// The note for a run that ends here, after so many frames. Throws Error if it may not.
  std::string excuse(OnDamage policy, std::int64_t frames) const;

 private:
  std::string doubt_;
};

/// A line of FFmpeg's log, with its level there.
using LogLine = std::pair<int, std::string>;

struct StreamFacts {
  std::string file;
  std::string container;  ///< As FFmpeg names them.
  std::string codec;
  int id = 0;  ///< Of the stream in its container.
  bool reorders = false;
  bool wrapped = false;                ///< The decoder is another project's, such as dav1d.
  std::vector<LogLine> opening_log{};  ///< The demuxer's.
  /// If the decoder may hold back more frames than the stream reorders: how many it seemed to need.
  std::optional<int> probed_delay{};
};

struct PacketFacts {
  std::optional<std::int64_t> pts;
  std::optional<std::int64_t> dts;
  bool key = false;
  bool corrupt = false;
  bool empty = false;
};

/// Follows a stream's packets into the decoder, and its frames out. Threads decode far ahead, and
/// frames are not shown in the order of their packets, so all damage is traced to its packet.
///
/// Whenever the decoder needs input, add packets while wants_packet(), and then do with the oldest
/// what next_turn() says. Report each frame before it is used.
class DamageWatch {
 public:
  enum class Action : std::uint8_t { send, skip, drain };

  struct Turn {
    Action action = Action::drain;
    std::int64_t packet = 0;
    std::int64_t pts = 0;  ///< To send it with. If it has none, one that is_made_up().
  };

  DamageWatch(StreamFacts stream, OnDamage policy);

  /// For a file that is entered at this key frame, before any packet is added.
  void start_at(std::int64_t packet, std::int64_t frame);

  bool wants_packet() const;
  /// `log` is what the demuxer said as it read.
  void add_packet(const PacketFacts& packet, const std::vector<LogLine>& log);
  /// `error` is "" at an ordinary end.
  void end_packets(const std::string& error, const std::vector<LogLine>& log);
  Turn next_turn();

  /// The one function that any thread may call.
  void hear_decoder(std::int64_t packet, const LogLine& line);
  /// These throw Damage where the video must end. `delay` is the decoder's has_b_frames.
  void decoder_failed(const std::string& why, std::int64_t last_sent);
  void add_frame(std::optional<std::int64_t> pts, bool flagged, int delay);
  void end_frames();

  std::vector<std::string> notes() const;

  static bool is_made_up(std::int64_t pts) { return pts < kMadeUp / 2; }

 private:
  static constexpr std::int64_t kMadeUp = std::numeric_limits<std::int64_t>::min() / 2;
  static constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

  struct Packet : PacketFacts {
    std::int64_t index = 0;
    std::int64_t step = 0;    ///< From the decoding time before its own, or 0 if that is unknown.
    std::string complaint{};  ///< An error that the decoder logged, which may be harmless.
  };

  bool flags_damage() const { return stream_.reorders && stream_.codec != "hevc"; }
  void hear_demuxer(const std::vector<LogLine>& log, bool opening);
  bool is_join() const;
  void mark(std::int64_t packet, const std::string& why);
  Packet retire(std::optional<std::int64_t> pts);
  bool is_next(const Packet& source, std::int64_t damaged, int delay) const;
  void note_concealment(const Packet& source);
  [[noreturn]] void give_up(const std::string& why) const;

  StreamFacts stream_;
  OnDamage policy_;
  bool conceals_;
  bool resyncs_;  ///< The demuxer passes over what it cannot read.
  TsEnding ts_ending_;
  mutable std::mutex mutex_;

  // From the demuxer.
  std::deque<Packet> unsent_;
  std::int64_t packets_ = 0;
  std::optional<std::int64_t> last_dts_;
  std::int64_t last_step_ = 0;
  std::int64_t first_key_ = kNever;
  std::string hole_;    ///< Why packets are missing, at a place that only their times can tell.
  std::string ending_;  ///< Why the end, when it comes, is not the true one.
  bool ended_ = false;
  std::int64_t joins_ = 0;

  // From the decoder.
  std::deque<Packet> pending_;                  ///< Sent, with no frame out yet.
  std::map<std::int64_t, std::string> damage_;  ///< By packet.
  bool out_of_memory_ = false;
  std::int64_t frames_ = 0;
  int deepest_reordering_ = 0;
  std::optional<std::int64_t> last_pts_;
  std::int64_t period_ = kNever;                ///< The least time from a frame to the next.
  std::optional<std::int64_t> spreading_from_;  ///< Damage that no key frame has ended yet.
  std::vector<std::pair<std::int64_t, std::int64_t>> concealed_;  ///< Spans of frames.
  std::string first_concealed_;
};

}  // namespace mvfield::io
