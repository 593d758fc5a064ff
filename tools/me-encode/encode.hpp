// The whole job, as the command line asks for it: read, plan, propagate, filter, decide, code,
// write.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/video/damage.hpp"
#include "mvfield/estimator.hpp"
#include "mvfield/picture.hpp"
#include "mvfield/settings.hpp"

namespace mvfield::encode {

/// The last two spoil the vectors, to show that x265 depends on them.
enum class Vectors : std::uint8_t { searched, zero, random };

inline constexpr int kLongestLookahead = 250;
inline constexpr int kMostKilobits = 800'000;  ///< That of HEVC's highest level.

struct Request {
  std::string input;
  std::optional<Size> size;
  std::string pixel_format;
  bool network = false;
  io::OnDamage damage = io::OnDamage::error;
  std::int64_t start = 0;
  std::optional<std::int64_t> frames;

  std::string output;
  std::string reconstruction;
  std::optional<int> depth;
  bool video_only = false;
  bool json = false;

  std::string preset = "medium";
  std::string tune;
  /// x265's, by name. Those that our own options stand for come first.
  std::vector<std::pair<std::string, std::string>> parameters;
  std::optional<int> lookahead;
  std::optional<bool> prefilter;  ///< Empty leaves it to the tune.
  Vectors vectors = Vectors::searched;
  Execution execution;

  std::vector<std::string> files_written() const {
    return reconstruction.empty() ? std::vector{output} : std::vector{output, reconstruction};
  }
};

/// Nothing, if it only asks for the help or the version. Throws InvalidArgument.
std::optional<Request> parse_command_line(int argc, const char* const* argv);

struct Summary {
  std::int64_t frames = 0;
  std::int64_t key_frames = 0;
  std::int64_t b_frames = 0;
  std::int64_t weighted_frames = 0;
  std::int64_t filtered_frames = 0;
  std::size_t bytes = 0;  ///< Of HEVC, without any container.
  double kilobits_per_second = 0;
  double seconds = 0;  ///< That the job took.
  BackendInfo backend;
  std::vector<std::string> notes{};  ///< What was assumed of the input, or lost of it.
};

Summary encode(const Request& request);

}  // namespace mvfield::encode
