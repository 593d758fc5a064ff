// The pictures that a finished job predicts, and how good they are.
#pragma once

#include <cstdint>
#include <optional>

#include "io/video/image.hpp"
#include "tools/me-cli/jobs.hpp"
#include "tools/me-cli/results.hpp"

namespace mvfield::cli {

/// The joint prediction if there is one, or else that from the first reference, which must exist.
/// Without `chroma`, those planes are left unspecified.
io::Image predict(const Job& job, bool chroma, io::BufferPool& pool);

/// The frame minus its prediction, plus half scale, clipped.
io::Image residual(const io::Image& frame, const io::Image& prediction, io::BufferPool& pool);

/// Measures the first predicted frame, and every Nth after it.
class PsnrMeter {
 public:
  /// 0 measures none.
  explicit PsnrMeter(int every) : every_(every) {}

  /// Counts a predicted frame, and says whether to add() it.
  bool take_turn() { return every_ > 0 && seen_++ % every_ == 0; }
  void add(const Job& job, const io::Image& prediction);
  std::optional<Psnr> result() const;

 private:
  int every_;
  std::int64_t seen_ = 0;
  std::int64_t frames_ = 0;
  double samples_ = 0;
  double compensated_ = 0;  ///< Squared errors, as fractions of the squared peak.
  double uncompensated_ = 0;
};

}  // namespace mvfield::cli
