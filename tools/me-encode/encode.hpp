// The whole job: read, plan, propagate, decide, code, write.
#pragma once

#include "mvfield/estimator.hpp"
#include "tools/me-encode/request.hpp"

namespace mvfield::encode {

struct Summary {
  std::int64_t frames = 0;
  std::int64_t key_frames = 0;
  std::int64_t b_frames = 0;
  std::int64_t weighted_frames = 0;
  std::size_t bytes = 0;  ///< Of HEVC, without any container.
  double kilobits_per_second = 0;
  BackendInfo backend;
  std::vector<std::string> notes{};  ///< What was assumed about the input.
};

Summary encode(const Request& request);

}  // namespace mvfield::encode
