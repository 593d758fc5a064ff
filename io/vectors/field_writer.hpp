// Writes fields as .csv, .npy, .flo or .mvf, with what each search read.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/files/ordered_work.hpp"
#include "io/video/image.hpp"
#include "mvfield/estimator.hpp"
#include "mvfield/field.hpp"
#include "mvfield/settings.hpp"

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

/// Takes those that are not yet known, of the luma, the mask, and the chroma if `chroma` is set.
void take_fingerprints(std::span<const Image> images, bool chroma);
std::uint32_t fingerprint(const Image& image, bool chroma);
/// 0 if there are none.
std::uint32_t fingerprint(std::span<const Hint> hints);

struct PairField {
  std::int64_t reference = 0;
  Field field{};
};

/// Everything found for one frame.
struct FrameFields {
  std::int64_t frame = 0;
  std::vector<PairField> pairs{};
  Field joint{};    ///< If set, the joint refinement of the first two pairs.
  Origin origin{};  ///< Only .mvf keeps it.
};

struct FrameRows;

/// What the fields hold, which decides a file's columns and rows.
struct FieldLayout {
  Settings settings{};
  bool joint = false;
  bool all_partitions = false;      ///< Every shape's blocks, and not just the cheapest split.
  bool several_references = false;  ///< A frame's number is not enough to name a pair.

  /// The blocks of a whole picture: with partitions, the roots.
  Grid grid(Size picture) const;
};

class FieldWriter {
 public:
  virtual ~FieldWriter() = default;

  /// Any thread may encode any frame. The endings append to the partial file, which is valid after
  /// each, and must run in order.
  virtual Ending encode(const FrameFields& fields) = 0;
  /// The same for a frame that was read from an .mvf file.
  virtual Ending encode(const FrameRows& frame) = 0;
  void write(const FrameFields& fields) { encode(fields)(); }
  void write(const FrameRows& frame) { encode(frame)(); }
  /// Completes the partial file. All outputs finish before any commits, so a failure replaces none.
  virtual void finish() = 0;
  /// Gives the file its name.
  virtual void commit() = 0;
};

/// Throws InvalidArgument unless the extension names a format. A stream without one gets CSV.
void check_field_path(const std::string& path);
bool is_mvf_path(const std::string& path);

/// Only .mvf keeps `source`.
std::unique_ptr<FieldWriter> create_field_writer(const std::string& path, const FieldLayout& layout,
                                                 const Source& source = {});

std::unique_ptr<FieldWriter> write_flo(const std::string& path, const FieldLayout& layout);

}  // namespace mvfield::io
