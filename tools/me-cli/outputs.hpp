#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "io/files/output_file.hpp"
#include "io/vectors/field_writer.hpp"
#include "io/video/video.hpp"
#include "mvfield/analysis.hpp"
#include "tools/me-cli/prediction.hpp"

namespace mvfield::cli {

/// Everything that a request makes of finished jobs: its files, and the PSNR.
class Outputs {
 public:
  /// It leaves the output `resumed` alone, for the caller to add().
  Outputs(const Request& request, const Estimator& estimator, const io::VideoInfo& info,
          int psnr_every, const std::string& resumed = "");

  void add(std::unique_ptr<io::FieldWriter> writer) { fields_.push_back(std::move(writer)); }
  void write(const Job& job);
  /// For a job that was not searched, because an earlier run stored its rows.
  void replay(const Job& job, const io::FrameRows& rows);
  void commit();
  std::optional<Psnr> psnr() const { return psnr_.result(); }

 private:
  /// What `draw` or `compensate` writes for a job. Measures the PSNR on the way.
  io::Image picture_of(const Job& job);
  FrameStats analyse(const Job& job);

  const Request& request_;
  io::VideoInfo info_;
  Execution execution_;
  std::vector<std::unique_ptr<io::FieldWriter>> fields_;
  std::vector<std::unique_ptr<io::VideoWriter>> videos_;
  std::optional<io::OutputFile> stats_;
  std::optional<SceneAnalyser> analyser_;
  Format analysed_format_;
  PsnrMeter psnr_;
  io::BufferPool pool_;
};

}  // namespace mvfield::cli
