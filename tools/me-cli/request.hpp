// What the command line asks for.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "io/vectors/field_writer.hpp"
#include "io/video/damage.hpp"
#include "io/video/nvdec.hpp"
#include "mvfield/draw.hpp"
#include "mvfield/picture.hpp"
#include "mvfield/temporal.hpp"

namespace mvfield::cli {

enum class Command : std::uint8_t {
  estimate,
  draw,
  compensate,
  bench,
  verify,
  convert,
  devices,
  denoise,
  prefilter
};

/// Beyond every video, and far enough from overflow to add offsets to.
inline constexpr std::int64_t kEndless = std::numeric_limits<std::int64_t>::max() / 4;

struct Request {
  Command command = Command::estimate;
  Settings settings;
  Execution execution;
  bool json = false;

  std::string input;
  std::string reference;           ///< Empty if the input is its own reference.
  std::vector<std::string> parts;  ///< For `convert`, in place of an input.
  std::optional<Size> size;
  std::string pixel_format;
  bool network = false;
  io::OnDamage damage = io::OnDamage::error;
  io::Decoder decoder = io::Decoder::automatic;
  std::int64_t start = 0;
  std::int64_t frames = kEndless;
  std::vector<int> offsets;  ///< From a frame's number to its references'.
  std::string hints;
  std::string mask;
  bool joint = false;
  int batch = 0;  ///< 0 leaves it to the back end.

  std::vector<std::string> outputs;
  bool resume = false;
  bool all_partitions = false;
  bool residual = false;
  std::string codec;  ///< Empty leaves it to the file's extension.
  Style style;
  std::string stats;
  std::optional<int> psnr_every;

  TemporalOptions temporal;
  bool video_only = false;

  Memory memory = Memory::host;
  bool latency = false;

  bool audit = false;
  int audit_blocks = 256;

  bool filters() const { return command == Command::denoise || command == Command::prefilter; }
  bool writes_video() const {
    return command == Command::draw || command == Command::compensate || filters();
  }
  io::FieldLayout layout() const { return {settings, joint, all_partitions, offsets.size() > 1}; }
  io::Source source() const { return {input, reference, mask, hints, offsets}; }
  /// The first .mvf output, or "".
  std::string first_mvf() const;
  /// The outputs and the statistics.
  std::vector<std::string> files_written() const;
};

/// Empty if the command line only asked for help, which is then printed. Throws InvalidArgument.
std::optional<Request> parse_command_line(int argc, const char* const* argv);

/// Parses such lists as "-1,1".
std::vector<int> parse_offsets(const std::string& list);

/// Throws InvalidArgument for options that conflict, before any file is touched.
void check(const Request& request);

}  // namespace mvfield::cli
