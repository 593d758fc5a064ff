// The command line, as plain data.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mvfield/picture.hpp"
#include "mvfield/settings.hpp"

namespace mvfield::encode {

/// The last two spoil the vectors, to show that x265 depends on them.
enum class Vectors : std::uint8_t { searched, zero, random };

struct Request {
  std::string input;
  std::optional<Size> size;
  std::string pixel_format;
  bool network = false;
  std::int64_t start = 0;
  std::optional<std::int64_t> frames;

  std::string output;
  std::string reconstruction;
  bool json = false;

  std::string preset = "medium";
  std::string tune;
  double crf = 28;
  std::optional<int> key_interval;
  std::optional<int> lookahead;
  Vectors vectors = Vectors::searched;
  Execution execution;

  std::vector<std::string> files_written() const {
    return reconstruction.empty() ? std::vector{output} : std::vector{output, reconstruction};
  }
};

/// Nothing, if it only asks for the help or the version. Throws InvalidArgument.
std::optional<Request> parse_command_line(int argc, const char* const* argv);

}  // namespace mvfield::encode
