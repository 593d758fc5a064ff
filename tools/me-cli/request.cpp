#include "tools/me-cli/request.hpp"

#include <algorithm>
#include <climits>
#include <filesystem>

#include "io/text.hpp"

namespace mvfield::cli {
namespace {

using io::reject;

constexpr std::size_t kMostReferences = 16;

bool same_file(const std::string& first, const std::string& second) {
  namespace fs = std::filesystem;
  if (first == "-" || second == "-") return first == second;
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(first, error), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(second, error), error);
}

void check_paths(const Request& request) {
  const std::vector inputs{request.input, request.reference, request.mask, request.hints};
  if (std::ranges::count(inputs, "-") > 1) {
    reject("standard input can feed only one input; name a file for the others");
  }
  std::vector outputs = request.outputs;
  if (!request.stats.empty()) outputs.push_back(request.stats);
  for (const std::string& output : outputs) {
    if (output.empty())
      reject("an output has an empty name; name a file, or - for standard output");
    const auto is_output = [&](const std::string& path) { return same_file(path, output); };
    if (std::ranges::count_if(outputs, is_output) > 1) {
      reject("{} is named for two outputs; give each its own file", output);
    }
    // Hints are read whole before anything is written, so a field may replace its own hints.
    if (output != "-" && std::any_of(inputs.begin(), inputs.end() - 1, is_output)) {
      reject("{} is both an input and an output; write to another file", output);
    }
  }
}

}  // namespace

std::vector<int> parse_offsets(const std::string& list) {
  std::vector<int> offsets;
  for (const std::string_view word : io::split(list, ',')) {
    const auto offset = io::parse_integer(io::trimmed(word));
    if (!offset || *offset < -INT_MAX || *offset > INT_MAX) {
      reject("--refs has '{}', which is not a frame offset; give a list such as --refs=-1,1",
             io::printable(word));
    }
    if (std::ranges::count(offsets, *offset) > 0) reject("--refs has {} twice; drop one", *offset);
    offsets.push_back(static_cast<int>(*offset));
  }
  if (offsets.size() > kMostReferences) {
    reject("--refs has {} offsets; give at most {}", offsets.size(), kMostReferences);
  }
  return offsets;
}

void check(const Request& request) {
  resolved(request.settings);
  if (request.reference.empty() && std::ranges::count(request.offsets, 0) > 0) {
    reject("--refs has 0, which matches a frame with itself; drop it, or give --reference");
  }
  if (request.joint && request.offsets.size() < 2) {
    reject("--bi needs two references; add, for example, --refs=-1,1");
  }
  if (request.joint && request.settings.partitions) {
    reject("--bi needs one block size for both references; drop --bi or --partitions");
  }
  if (!request.writes_video()) {
    std::ranges::for_each(request.outputs, io::check_field_path);
  }
  check_paths(request);
}

}  // namespace mvfield::cli
