#pragma once

#include <deque>
#include <vector>

#include "mvfield/mvfield.h"
#include "mvfield/options.hpp"

namespace mvfield::detail {

/// An option table, with strings that end in a null.
class OptionInfos {
 public:
  explicit OptionInfos(std::span<const Option> table) {
    for (const Option& option : table) {
      infos_.push_back({keep(option.name), static_cast<int>(option.type),
                        option.group == OptionGroup::search, keep(option.values),
                        keep(option.fallback), keep(option.help)});
    }
  }

  const mvfield_option_info* at(std::size_t index) const {
    return index < infos_.size() ? &infos_[index] : nullptr;
  }

 private:
  const char* keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }

  std::deque<std::string> texts_;
  std::vector<mvfield_option_info> infos_;
};

}  // namespace mvfield::detail
