#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "mvfield/estimator.hpp"

namespace mvfield::io {

class InputFile;
class MvfReader;

/// Hints from an .mvf file, which is read as needed by one thread at a time, or from a CSV file
/// with the columns mvx and mvy, in pixels. Without x, y, w and h a hint covers the picture,
/// without `frame` it is for every frame, and without `ref` every reference.
class HintFile {
 public:
  HintFile() = default;
  explicit HintFile(const std::string& path);

  /// A pair's hints, in the order of the file.
  std::vector<Hint> find(std::int64_t frame, std::int64_t reference) const;
  /// Reads a pair's now, and keeps them.
  void hold(std::int64_t frame, std::int64_t reference);

 private:
  void load_csv(InputFile file);

  std::shared_ptr<MvfReader> stored_;
  bool by_frame_ = false;
  bool by_reference_ = false;
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<Hint>> hints_;
};

}  // namespace mvfield::io
