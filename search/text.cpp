#define FMT_HEADER_ONLY

#include "search/text.hpp"

std::string mvfield::detail::format_text(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}
