// Writes fields as .csv, .npy or .flo.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "mvfield/field.hpp"
#include "mvfield/settings.hpp"

namespace mvfield::io {

struct PairField {
  std::int64_t reference = 0;
  Field field{};
};

/// Everything found for one frame.
struct FrameFields {
  std::int64_t frame = 0;
  std::vector<PairField> pairs{};
  Field joint{};  ///< If set, the joint refinement of the first two pairs.
};

/// What the fields hold, which decides a file's columns and rows.
struct FieldLayout {
  Settings settings{};
  bool joint = false;
  bool all_partitions = false;      ///< Every shape's blocks, and not just the cheapest split.
  bool several_references = false;  ///< A frame's number is not enough to name a pair.
};

class FieldWriter {
 public:
  virtual ~FieldWriter() = default;

  /// The partial file is valid after each call.
  virtual void write(const FrameFields& fields) = 0;
  /// Completes the partial file. All outputs finish before any commits, so a failure replaces none.
  virtual void finish() = 0;
  /// Gives the file its name.
  virtual void commit() = 0;
};

/// Throws InvalidArgument unless the extension names a format. "-" is CSV on standard output.
void check_field_path(const std::string& path);

std::unique_ptr<FieldWriter> create_field_writer(const std::string& path,
                                                 const FieldLayout& layout);

}  // namespace mvfield::io
