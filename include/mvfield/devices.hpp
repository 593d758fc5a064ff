#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mvfield/settings.hpp"
#include "mvfield/version.h"

namespace mvfield {

struct Device {
  Backend backend = Backend::cpu;
  int index = 0;  ///< The value for Execution::device.
  bool available = false;
  std::string name;
  std::string instructions;
  std::string problem;  ///< Why it is not available.
};

/// Every device of every back end. A back end without one has an entry that says why.
std::vector<Device> devices();

std::string_view version();

}  // namespace mvfield
