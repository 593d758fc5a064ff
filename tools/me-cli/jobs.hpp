// Reads the part of each input that a request needs, and searches it. Every command does so through
// Jobs, so `bench` times what `estimate` runs.
#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "io/vectors/field_writer.hpp"
#include "io/vectors/hints.hpp"
#include "io/video/video.hpp"
#include "mvfield/sequence.hpp"
#include "tools/me-cli/request.hpp"

namespace mvfield::cli {

struct Clip {
  std::unique_ptr<io::VideoReader> reader;
  /// The number of the frame that it gives next or, if it ended earlier, its length.
  std::int64_t next = 0;
};

struct Clips {
  Clip input;
  Clip reference;                        ///< Without a reader if the input is its own reference.
  std::optional<Estimator> estimator{};  ///< If their frames are on its GPU.
};

/// Each clip is read ahead on a thread of its own, and ends after the last frame that is needed.
Clips open_clips(const Request& request);

/// The clip's next frame. Its tag is the io::Image, which it owns.
std::optional<SequenceFrame> read_from(Clip& clip);

/// Throws if the input ended before the request's first frame.
void check_start(const Request& request, const Clip& input);

/// Prints the back end's warning, if it has one.
void warn_of(const BackendInfo& backend);

/// What the user should know of how the clips are read.
std::vector<std::string> notes_on(const Clips& clips);

/// How many frames the request will search, or 0 if that cannot be told.
std::int64_t expected_frames(const Request& request, const io::VideoInfo& info);

io::HintFile load_hints(const Request& request);

/// A finished frame, in the terms of the files that it goes to.
struct Job {
  io::Image frame;
  /// Only with --stats: the frames round it that SceneAnalyser asks for, each list nearest first.
  std::vector<io::Image> earlier{};
  std::vector<io::Image> later{};
  std::vector<io::Image> references{};  ///< Those that were searched, in the order asked for.
  std::vector<Size> misfits{};          ///< Of the references that have another size.
  io::FrameFields fields{};             ///< A pair for each of `references`.
};

/// Fills in those of the pictures, which only .mvf files need.
void add_fingerprints(std::span<Job> jobs, bool chroma);

struct JobOptions {
  Execution execution;
  std::optional<Estimator> estimator{};  ///< See SequenceOptions.
  std::int64_t done = 0;                 ///< So many jobs come first without their fields.
};

class Jobs {
 public:
  /// Reads up to the first frame, and throws if there is none.
  Jobs(const Request& request, const io::HintFile& hints, Clips clips, const JobOptions& options);

  /// Those of the first frame.
  const Format& format() const { return format_; }
  const Estimator& estimator() const { return first_estimator_.value(); }
  /// Those on the clips, and one if the settings are slow on this back end.
  std::vector<std::string> notes() const;
  io::Decoding decoding() const { return clips_.input.reader->decoding(); }

  /// The next few jobs, and none at the end. Those before a fault come before it is thrown.
  std::vector<Job> take(std::size_t most = SIZE_MAX);

 private:
  bool is_asked_for(std::int64_t number) const;
  void feed();
  void feed_reference();
  void feed_or_stop();
  std::optional<Job> next_job();
  Job job_of(FrameResult& result) const;
  void warn_of_fallback(const Estimator& estimator);

  const Request& request_;
  const io::HintFile& hints_;
  Clips clips_;
  std::int64_t first_searched_;
  Sequence sequence_;
  std::deque<FrameResult> waiting_;  ///< For the frames after them.
  std::optional<Estimator> first_estimator_;
  Format format_;
  bool ended_ = false;
  std::exception_ptr bad_input_;  ///< Thrown once the sequence has no more results.
  std::exception_ptr failure_;    ///< Of a search or a job. No later job is given.
  bool warned_ = false;
};

}  // namespace mvfield::cli
