#include "tools/me-cli/paths.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "io/numbered.hpp"
#include "io/output_file.hpp"
#include "io/text.hpp"

namespace mvfield::cli {
namespace {

/// Regular files by device and inode, which sees through every kind of link.
using FileSet = std::set<std::pair<dev_t, ino_t>>;

/// `stream` is the descriptor that "-" stands for. A numbered name adds each file that it matches.
void add_files(FileSet& files, const std::string& name, int stream) {
  std::vector paths{name};
  for (const io::NumberedPath& match : io::matching_files(name)) paths.push_back(match.path);
  for (const std::string& path : paths) {
    struct stat status {};
    const bool exists = (path == "-" ? fstat(stream, &status) : stat(path.c_str(), &status)) == 0;
    if (exists && S_ISREG(status.st_mode)) files.emplace(status.st_dev, status.st_ino);
  }
}

bool touches(const std::string& output, const FileSet& inputs) {
  FileSet files;
  add_files(files, output, STDOUT_FILENO);
  return std::ranges::any_of(files, [&](const auto& file) { return inputs.contains(file); });
}

bool same_name(const std::string& first, const std::string& second) {
  namespace fs = std::filesystem;
  if (first == "-" || second == "-") return first == second;
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(first, error), error);
  return !error && resolved == fs::weakly_canonical(fs::absolute(second, error), error);
}

void check_output(const std::string& output, const std::vector<std::string>& outputs,
                  const FileSet& inputs, const FileSet& hints, bool may_replace_hints) {
  if (output.empty()) {
    io::reject("an output has an empty name; name a file, or - for standard output");
  }
  const std::string partial = output + std::string(io::kPartialSuffix);
  const auto clashes = [&](const std::string& other) {
    return same_name(other, output) || same_name(other, partial);
  };
  if (std::ranges::count_if(outputs, clashes) > 1) {
    io::reject("{} is named for two outputs; give each its own file", output);
  }
  for (const std::string& path : {output, partial}) {
    const bool replaces = may_replace_hints && path == output && path != "-";
    if (touches(path, inputs) || (!replaces && touches(path, hints))) {
      io::reject("{} is both an input and an output; write to another file",
                 path == "-" ? "standard output" : path);
    }
  }
}

}  // namespace

void check_paths(const Request& request) {
  std::vector names = request.parts;
  names.insert(names.end(), {request.input, request.reference, request.mask});
  if (std::ranges::count(names, "-") + (request.hints == "-" ? 1 : 0) > 1) {
    io::reject("standard input can feed only one input; name a file for the others");
  }
  FileSet inputs;
  for (const std::string& name : names) add_files(inputs, name, STDIN_FILENO);
  FileSet hints;
  add_files(hints, request.hints, STDIN_FILENO);

  std::vector outputs = request.outputs;
  if (!request.stats.empty()) outputs.push_back(request.stats);
  for (const std::string& output : outputs) {
    // A field may refine its own hints, which are replaced only once it is complete.
    const bool field = !request.writes_video() && output != request.stats;
    check_output(output, outputs, inputs, hints, field);
  }
}

}  // namespace mvfield::cli
