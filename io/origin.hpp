// What a frame's search read, in brief: enough to tell later whether an input is still the same.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "mvfield/estimator.hpp"

namespace mvfield::io {

/// The inputs of a whole run. Only the last part of each path is recorded, so that machines which
/// mount a file in different places still write the same bytes.
struct Source {
  std::string input{};
  std::string reference{};  ///< Empty if the input is its own reference.
  std::string mask{};
  std::string hints{};
  std::vector<int> offsets{-1};  ///< From a frame's number to its references'.
};

struct Origin {
  /// One for each pair.
  struct Link {
    std::int64_t reference = 0;
    std::uint32_t samples = 0;  ///< The reference's fingerprint.
    std::uint32_t hints = 0;
    friend bool operator==(const Link&, const Link&) = default;
  };

  Size size{};
  int depth = 8;
  std::uint32_t samples = 0;  ///< The frame's fingerprint.
  std::vector<Link> links{};
  friend bool operator==(const Origin&, const Origin&) = default;
};

/// Of the luma, the mask, and the chroma if `chroma` is set, all in host memory. Files keep
/// fingerprints, so these functions must never change.
std::uint32_t fingerprint(const Format& format, const PictureView& picture, bool chroma);
/// 0 if there are none.
std::uint32_t fingerprint(std::span<const Hint> hints);

}  // namespace mvfield::io
