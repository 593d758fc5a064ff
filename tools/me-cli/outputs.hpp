// What becomes of finished jobs: vector files, predicted or drawn pictures, statistics and PSNR.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "io/files/output_file.hpp"
#include "io/vectors/field_writer.hpp"
#include "io/video/video.hpp"
#include "mvfield/analysis.hpp"
#include "tools/me-cli/commands.hpp"

namespace mvfield::cli {

/// Measures the first predicted frame, and every Nth after it.
class PsnrMeter {
 public:
  /// 0 measures none.
  explicit PsnrMeter(int every) : every_(every) {}

  /// Counts a predicted frame, and says whether to add() it.
  bool take_turn() { return every_ > 0 && seen_++ % every_ == 0; }
  void add(const Job& job, const io::Image& prediction);
  std::optional<Psnr> result() const;

 private:
  int every_;
  std::int64_t seen_ = 0;
  std::int64_t frames_ = 0;
  double samples_ = 0;
  double compensated_ = 0;  ///< Squared errors, as fractions of the squared peak.
  double uncompensated_ = 0;
};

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
  /// Returns notes on what the pictures' files could not hold.
  std::vector<std::string> commit();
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
