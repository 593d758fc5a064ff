// What becomes of finished jobs: vector files, predicted or drawn pictures, statistics and PSNR.
// Frames are worked on side by side, and only written in order.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "io/files/output_file.hpp"
#include "io/vectors/field_writer.hpp"
#include "io/video/video.hpp"
#include "mvfield/analysis.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/pictures.hpp"

namespace mvfield::cli {

/// Measures the first predicted frame, and every Nth after it.
class PsnrMeter {
 public:
  /// 0 measures none.
  explicit PsnrMeter(int every) : every_(every) {}

  /// Counts a predicted frame, and says whether to add() it. One thread may call each.
  bool take_turn() { return every_ > 0 && seen_++ % every_ == 0; }
  void add(const Errors& errors);
  std::optional<Psnr> result() const;

 private:
  int every_;
  std::int64_t seen_ = 0;
  std::int64_t frames_ = 0;
  Errors sum_;
};

/// Everything that a request makes of finished jobs: its files, and the PSNR.
class Outputs {
 public:
  /// It leaves the output `resumed` alone, for the caller to add().
  Outputs(const Request& request, const Estimator& estimator, const io::VideoInfo& info,
          int psnr_every, const std::string& resumed = "");

  /// Before any write().
  void add(std::unique_ptr<io::FieldWriter> writer) { fields_.push_back(std::move(writer)); }
  /// Works on them in the background, and throws what earlier work has.
  void write(std::vector<Job> jobs);
  /// For a frame whose rows an earlier run stored. Only the statistics need its job.
  void replay(const io::FrameRows& rows, const Job* job);
  /// Returns notes on what the pictures' files could not hold.
  std::vector<std::string> commit();
  /// After commit().
  std::optional<Psnr> psnr() const { return psnr_.result(); }
  std::optional<std::int64_t> cuts() const { return stats_ ? std::optional(cuts_) : std::nullopt; }

 private:
  io::Ending work_on(std::span<Job> jobs, const std::vector<bool>& measured);
  io::Ending work_on(const Job& job, bool measured, const FrameStats& stats);
  std::vector<FrameStats> analyse(std::span<const Job> jobs);
  SceneAnalyser analyser_for(const io::Image& frame);
  std::string line_for(const Job& job, const FrameStats& stats) const;
  void append(const std::string& line, bool is_cut);

  const Request& request_;
  io::VideoInfo info_;
  Execution execution_;  ///< For the statistics.
  std::size_t share_;    ///< The most jobs that a thread takes at a time.
  std::vector<std::unique_ptr<io::FieldWriter>> fields_;
  std::vector<std::unique_ptr<io::VideoWriter>> videos_;
  std::optional<io::OutputFile> stats_;
  std::int64_t cuts_ = 0;
  std::mutex analyser_mutex_;
  std::optional<SceneAnalyser> analyser_;
  Format analysed_format_;
  Painter painter_;
  PsnrMeter psnr_;
  io::OrderedWork work_;  ///< It uses all the above.
};

}  // namespace mvfield::cli
