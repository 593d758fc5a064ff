// The frames of a video, on their way in from C and back out.
#pragma once

#include "engine/c/boundary.hpp"
#include "mvfield/sequence.h"
#include "mvfield/sequence.hpp"

namespace mvfield::detail {

/// The caller's pixels, which go back to it with this.
struct Loan {
  void (*release)(void*) = nullptr;
  void* tag = nullptr;

  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (release != nullptr) release(tag);
  }
};

/// Calls push(the frame).
template <class Push>
void lend(const mvfield_sequence_frame* frame, const Push& push) {
  const mvfield_sequence_frame given = read_struct(frame, "frame");
  const auto loan = given.release != nullptr ? std::make_shared<Loan>() : nullptr;
  push(SequenceFrame{format_of(given.format), picture_of(given.picture, "picture"), loan, given.tag,
                     given.number, given.skip_search != 0, given.rgb_step});
  if (!loan) return;
  // Only now, so that a frame that is refused stays the caller's.
  loan->release = given.release;
  loan->tag = given.tag;
}

/// It cannot move, since its parts point at each other.
struct DescribedFrame {
  mvfield_format format{};
  mvfield_picture picture{};
  mvfield_sequence_frame frame{};

  explicit DescribedFrame(const SequenceFrame& given) {
    const auto plane = [](PlaneView view) { return mvfield_plane{view.data, view.stride}; };
    const auto& [size, depth, chroma, interleaved, high_aligned] = given.format;
    const auto& [planes, mask, memory] = given.picture;
    format = {sizeof format, size.width,  size.height, depth, static_cast<int>(chroma),
              interleaved,   high_aligned};
    picture = {sizeof picture,
               static_cast<int>(memory),
               {plane(planes[0]), plane(planes[1]), plane(planes[2])},
               plane(mask)};
    frame = {.struct_size = sizeof frame,
             .format = &format,
             .picture = &picture,
             .tag = given.tag,
             .number = given.number,
             .skip_search = given.skip_search};
  }
  DescribedFrame(const DescribedFrame&) = delete;
  DescribedFrame& operator=(const DescribedFrame&) = delete;
  ~DescribedFrame() = default;
};

}  // namespace mvfield::detail
