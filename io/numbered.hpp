// Names such as frame%d.png and frame%04d.png. In these, and in no others, %% is a percent sign.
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

}  // namespace mvfield::io
