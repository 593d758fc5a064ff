// From planned groups to written frames: it sets each frame's rate, decides it, and has x265 code
// it.
#pragma once

#include "tools/me-encode/decide/decider.hpp"
#include "tools/me-encode/outputs.hpp"
#include "tools/me-encode/rate/control.hpp"

namespace mvfield::encode {

class Coder {
 public:
  Coder(const Request& request, X265& x265, MotionSearch& motion_search, const Format& format);

  const RateControl& rate_control() const { return control_; }

  /// `ahead` starts with the group's own pictures. `ends` says that no frame follows it.
  void code(Group group, std::span<const Forecast> ahead, bool ends);
  /// Writes the frame that x265 still has.
  void finish_frame();
  Summary commit();

 private:
  struct Started {
    Picture picture;
    Forecast forecast;
    double offset = 0;
  };

  void start_frame(Picture picture, std::span<const Forecast> ahead, bool ends);
  Coding fit_the_buffer(Scene& scene, Picture& picture, Coding coding);
  void add_rate_notes();

  X265& x265_;
  const Rules& rules_;
  MotionSearch& motion_search_;
  bool overlaps_;
  Decider decider_;
  RateControl control_;
  Outputs outputs_;
  std::optional<Started> started_;
  io::BufferPool pool_;
  std::int64_t starved_ = 0;  ///< Frames that did not fit the buffer at the highest QP.
  Summary summary_;
};

}  // namespace mvfield::encode
