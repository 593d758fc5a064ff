// Numbered names, and paths that would have a job write over what it reads.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mvfield::io {

bool is_numbered(std::string_view path);

/// The numbers take the place of `%d`, with `_` between them.
std::string numbered_path(const std::string& pattern, std::span<const std::int64_t> numbers);

/// With every other percent sign doubled, as printf and FFmpeg want it.
std::string escaped_pattern(std::string_view pattern);

/// Whether two names, plain or numbered, can stand for one file.
bool share_a_name(const std::string& first, const std::string& second);

struct NumberedPath {
  std::int64_t number = 0;
  std::string path;
};

/// The files that exist and that one number gives, in order. None for a plain name.
std::vector<NumberedPath> matching_files(const std::string& pattern);

/// Throws InvalidArgument if an output, or its partial file, would be an input or another output,
/// under any name. "-" is a standard stream, a numbered name stands for all of its files, and an
/// empty input is none. A `replaceable` input may be replaced by an output that is complete.
void check_clashes(std::span<const std::string> inputs, std::span<const std::string> outputs,
                   std::span<const std::string> replaceable = {});

/// FFmpeg does not tell which files a playlist names. So this throws InvalidArgument if an output,
/// or its partial file, exists and could be one of them.
void check_playlist_clashes(const std::string& playlist, std::span<const std::string> outputs);

}  // namespace mvfield::io
