// Words in files, in names and in messages.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "search/text.hpp"

namespace mvfield::io {

using detail::fail;
using detail::reject;
using detail::text;

/// What errno means.
std::string system_reason();

/// The start of a file's text, made safe for a one-line message.
std::string printable(std::string_view bytes);
/// Text in any script, with control codes and bytes that are not UTF-8 spelled as in \x1b, so that
/// a file's name can neither break a line nor steer a terminal.
std::string one_line(std::string_view words);
/// Such as "frames 3 to 9", for those from `first` up to `end`.
std::string describe_frames(std::int64_t first, std::int64_t end);

/// With commas between them.
std::string listed(const std::vector<std::string>& words);

std::string lower_case(std::string_view word);
/// A path's extension in lower case, with its dot.
std::string extension_of(std::string_view path);
std::string_view trimmed(std::string_view word);
std::vector<std::string_view> split(std::string_view line, char separator);

/// Empty unless the whole word is a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view word);

/// The same for a finite number, with a decimal point or comma.
std::optional<double> parse_number(std::string_view entry);

/// The place of `word` among `choices`, which have bars between them. Throws InvalidArgument.
int parse_choice(std::string_view option, std::string_view choices, std::string_view word);

}  // namespace mvfield::io
