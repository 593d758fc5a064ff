#include "tools/me-cli/request.hpp"

#include <algorithm>
#include <climits>

#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/video/video.hpp"

namespace mvfield::cli {
namespace {

using io::reject;

constexpr std::size_t kMostReferences = 16;

void check_paths(const Request& request) {
  std::vector inputs = request.parts;
  inputs.insert(inputs.end(), {request.input, request.reference, request.mask});
  if (std::ranges::count(inputs, "-") + (request.hints == "-" ? 1 : 0) > 1) {
    reject("standard input can feed only one input; name a file for the others");
  }
  // A field may refine its own hints, which are replaced only once it is complete.
  const std::span hints(&request.hints, 1);
  io::check_clashes(inputs, request.files_written(), hints);
  if (request.writes_video()) io::check_clashes(hints, request.outputs);
  if (!request.stats.empty()) io::check_clashes(hints, {&request.stats, 1});
}

}  // namespace

std::string Request::first_mvf() const {
  const auto found = std::ranges::find_if(outputs, io::is_mvf_path);
  return found == outputs.end() ? "" : *found;
}

std::vector<std::string> Request::files_written() const {
  std::vector files = outputs;
  if (!stats.empty()) files.push_back(stats);
  return files;
}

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
  if (request.filters()) TemporalFilter(request.temporal, request.execution).finish();
  if (request.reference.empty() && std::ranges::count(request.offsets, 0) > 0) {
    reject("--refs has 0, which matches a frame with itself; drop it, or give --reference");
  }
  if (request.joint && request.offsets.size() < 2) {
    reject("--bi needs two references; add, for example, --refs=-1,1");
  }
  if (request.joint && request.settings.partitions) {
    reject("--bi needs one block size for both references; drop --bi or --partitions");
  }
  if (request.resume && request.first_mvf().empty()) {
    reject("--resume needs an .mvf output, which records the job; add -o NAME.mvf to every run");
  }
  if (!request.pixel_format.empty()) io::check_pixel_format(request.pixel_format);
  if (!request.writes_video()) {
    std::ranges::for_each(request.outputs, io::check_field_path);
  }
  check_paths(request);
}

}  // namespace mvfield::cli
