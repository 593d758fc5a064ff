#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/field_writer.hpp"
#include "io/mvf/frame.hpp"
#include "io/mvf/reader.hpp"
#include "io/output_file.hpp"

namespace mvfield::io {

/// Takes every frame in turn, also those that have no pair.
class MvfWriter final : public FieldWriter {
 public:
  MvfWriter(const std::string& path, const MvfHeader& header);
  /// Goes on after the frames of `earlier`, which PATH.partial must hold.
  MvfWriter(const std::string& path, const MvfReader& earlier);

  void write(const FrameFields& fields) override;
  void write(const FrameRows& frame) override;
  /// Adds a frame from a file with the same header.
  void copy(std::int64_t frame, std::string_view body);
  void finish() override;
  void commit() override { file_.commit(); }

 private:
  FieldLayout layout_;
  OutputFile file_;
  mvf::Index index_;
  mvf::FrameEncoder encoder_{layout_};
  FrameRows rows_;
};

/// What a file with this header starts with.
std::string mvf_start(const MvfHeader& header);

}  // namespace mvfield::io
