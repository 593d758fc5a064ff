// The pictures that a finished job gives. Any thread may ask for any job's.
#pragma once

#include "tools/me-cli/jobs.hpp"

namespace mvfield::cli {

/// Squared errors of luma, as fractions of the squared peak.
struct Errors {
  double compensated = 0;
  double uncompensated = 0;
  double samples = 0;
};

class Painter {
 public:
  Painter(const Request& request, io::VideoInfo info) : request_(request), info_(std::move(info)) {}

  struct Work {
    io::Image picture;  ///< What `draw` or `compensate` writes, in host memory.
    Errors errors{};
  };

  /// A job that is `measured` must have a reference.
  Work paint(const Job& job, bool measured);

 private:
  io::Image predict(const Job& job, bool chroma);
  io::Image residual(const io::Image& frame, const io::Image& prediction);
  io::Image drawn(const Job& job);

  const Request& request_;
  io::VideoInfo info_;
  io::BufferPool pictures_;
  io::BufferPool lumas_;
};

}  // namespace mvfield::cli
