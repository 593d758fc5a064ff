// The option table: Settings and Execution by name, for command lines and other text front ends.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "mvfield/settings.hpp"

namespace mvfield {

enum class OptionType : std::uint8_t { flag, integer, choice, size, interval, number };

enum class OptionGroup : std::uint8_t { search, machine, drawing };

struct Option {
  std::string_view name;  ///< As on the command line, without the dashes.
  OptionType type;
  OptionGroup group;
  std::string values;         ///< What it accepts, such as "0..2048" or "sad|ssd|satd".
  std::string_view fallback;  ///< What applies when it is not given.
  std::string_view help;
};

std::span<const Option> options();

/// Parses one option. A flag takes "1", "0", "true" or "false". Throws InvalidArgument.
void set_option(Settings& settings, Execution& execution, std::string_view name,
                std::string_view value);

/// An option's value as set_option() reads it, or "" if it is left to the preset.
std::string get_option(const Settings& settings, const Execution& execution, std::string_view name);

/// A null character follows it.
std::string_view name_of(Backend backend);

}  // namespace mvfield
