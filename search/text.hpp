// Formatted text and errors, for every layer. All of fmt's code is compiled once, in text.cpp, so
// that no other file pays for it and no program needs a shared libfmt.
#pragma once

#include <fmt/core.h>

#include <string>

#include "mvfield/error.hpp"

namespace mvfield::detail {

std::string format_text(fmt::string_view pattern, fmt::format_args arguments);

template <typename... Args>
std::string text(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
#if FMT_VERSION >= 110000  // Release 12.2 deprecates the conversion, and 9 has nothing else.
  return format_text(pattern.get(), fmt::make_format_args(arguments...));
#else
  return format_text(pattern, fmt::make_format_args(arguments...));
#endif
}

/// Reports a fault in a file or in the system.
template <typename... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  throw Error(text<Args...>(pattern, arguments...));
}

/// Reports a fault in what the caller asked for.
template <typename... Args>
[[noreturn]] void reject(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  throw InvalidArgument(text<Args...>(pattern, arguments...));
}

}  // namespace mvfield::detail
