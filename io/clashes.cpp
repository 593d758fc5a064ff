#include "io/clashes.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "io/numbered.hpp"
#include "io/output_file.hpp"
#include "io/text.hpp"

namespace mvfield::io {
namespace {

/// Regular files by device and inode, which sees through every kind of link.
using FileSet = std::set<std::pair<dev_t, ino_t>>;

/// `stream` is the descriptor that "-" stands for.
FileSet files_of(std::span<const std::string> names, int stream) {
  FileSet files;
  const auto add = [&](const std::string& path) {
    struct stat status {};
    const bool exists = (path == "-" ? fstat(stream, &status) : stat(path.c_str(), &status)) == 0;
    if (exists && S_ISREG(status.st_mode)) files.emplace(status.st_dev, status.st_ino);
  };
  for (const std::string& name : names) {
    add(name);
    for (const NumberedPath& match : matching_files(name)) add(match.path);
  }
  return files;
}

bool touches(const std::string& output, const FileSet& inputs) {
  return std::ranges::any_of(files_of({&output, 1}, STDOUT_FILENO),
                             [&](const auto& file) { return inputs.contains(file); });
}

std::string full_name(const std::string& path) {
  namespace fs = std::filesystem;
  if (is_standard_output(path)) return "-";
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : resolved.string();
}

void check_named_once(const std::string& output, std::span<const std::string> outputs) {
  if (output.empty()) reject("an output has an empty name; name a file, or - for standard output");
  const std::string name = full_name(output);
  const auto clashes = [&](const std::string& other) {
    const std::string other_name = full_name(other);
    return share_a_name(name, other_name) || share_a_name(partial_of(name), other_name);
  };
  if (name != kNullDevice && std::ranges::count_if(outputs, clashes) > 1) {
    reject("{} is named for two outputs; give each its own file", output);
  }
}

}  // namespace

void check_clashes(std::span<const std::string> inputs, std::span<const std::string> outputs,
                   std::span<const std::string> replaceable) {
  const FileSet kept = files_of(inputs, STDIN_FILENO);
  const FileSet kept_for_now = files_of(replaceable, STDIN_FILENO);
  for (const std::string& output : outputs) {
    check_named_once(output, outputs);
    for (const std::string& path : {output, partial_of(output)}) {
      const bool by_renaming = path == output && !is_written_in_place(path);
      if (touches(path, kept) || (!by_renaming && touches(path, kept_for_now))) {
        reject("{} is both an input and an output; write to another file",
               path == "-" ? "standard output" : path);
      }
    }
  }
}

void check_playlist_clashes(const std::string& playlist, std::span<const std::string> outputs) {
  constexpr std::array kNeverVideo{".csv", ".flo", ".json", ".jsonl", ".mvf", ".npy"};
  for (const std::string& output : outputs) {
    if (is_written_in_place(output) || std::ranges::count(kNeverVideo, extension_of(output)) > 0) {
      continue;
    }
    for (const std::string& path : {output, partial_of(output)}) {
      if (files_of({&path, 1}, STDOUT_FILENO).empty()) continue;
      reject("{} exists, and the playlist {} may name it; write to a new file, or remove it first",
             path, playlist);
    }
  }
}

}  // namespace mvfield::io
