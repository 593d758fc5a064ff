#pragma once

#include <cstdint>
#include <string>

#include "io/input_file.hpp"
#include "io/mvf/header.hpp"
#include "io/mvf/record.hpp"
#include "io/rows.hpp"

namespace mvfield::io {

bool starts_as_mvf(InputFile& file);

/// Reads the frames of an .mvf file in any order.
class MvfReader {
 public:
  /// A file that is cut off is refused, unless its name ends with .partial. Such a file gives its
  /// frames up to the first that is not sound.
  explicit MvfReader(const std::string& path) : MvfReader(InputFile(path)) {}
  explicit MvfReader(InputFile file);

  const std::string& path() const { return file_.path(); }
  const MvfHeader& header() const { return header_; }
  const mvf::Index& index() const { return index_; }
  bool finished() const { return finished_; }

  /// It holds every frame from first() up to end(), also those that have no rows.
  std::int64_t first() const { return index_.first; }
  std::int64_t end() const { return index_.first + index_.count; }
  bool holds(std::int64_t frame) const { return frame >= first() && frame < end(); }

  /// Each throws if the frame is absent or damaged.
  FrameRows read(std::int64_t frame);
  Origin origin(std::int64_t frame);
  /// The frame as it is stored, for MvfWriter::copy().
  std::string body(std::int64_t frame);

 private:
  void scan();
  void go_to(std::int64_t frame);
  [[noreturn]] void fail_as_damaged(std::int64_t frame);

  InputFile file_;
  MvfHeader header_;
  mvf::Index index_;
  bool finished_ = false;
  std::int64_t next_ = -1;  ///< The frame at the file's position, if that is known.
};

}  // namespace mvfield::io
