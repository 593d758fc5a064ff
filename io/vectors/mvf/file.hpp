// Reads and writes .mvf files.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/files/input_file.hpp"
#include "io/files/output_file.hpp"
#include "io/vectors/field_writer.hpp"
#include "io/vectors/mvf/frame.hpp"
#include "io/vectors/mvf/header.hpp"
#include "io/vectors/mvf/record.hpp"
#include "io/vectors/rows.hpp"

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

/// Takes every frame in turn, also those that have no pair.
class MvfWriter final : public FieldWriter {
 public:
  MvfWriter(const std::string& path, const MvfHeader& header);
  /// Goes on after the frames of `earlier`, which PATH.partial must hold.
  MvfWriter(const std::string& path, const MvfReader& earlier);

  Ending encode(const FrameFields& fields) override;
  Ending encode(const FrameRows& frame) override;
  /// Adds a frame from a file with the same header.
  void copy(std::int64_t frame, std::string_view body);
  void finish() override;
  void commit() override { file_.commit(); }

 private:
  void append(std::int64_t frame, const std::string& record);

  FieldLayout layout_;
  OutputFile file_;
  mvf::Index index_;
};

/// What a file with this header starts with.
std::string mvf_start(const MvfHeader& header);

}  // namespace mvfield::io
