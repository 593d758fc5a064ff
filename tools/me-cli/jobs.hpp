// Pairs each frame with its references.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "io/vectors/field_writer.hpp"
#include "io/video/image.hpp"
#include "tools/me-cli/clips.hpp"

namespace mvfield::cli {

struct Picture {
  io::Image image;
  std::int64_t number = 0;
  std::int64_t last_job = 0;  ///< No later frame's search uses it.
};
using SharedPicture = std::shared_ptr<const Picture>;

/// The work for one frame, and then its result.
struct Job {
  SharedPicture frame;
  SharedPicture previous{};                 ///< Only with --stats, and not for frame 0.
  std::vector<SharedPicture> references{};  ///< Those that can be searched, in the order asked for.
  int misfits = 0;                          ///< References that have another size.
  io::FrameFields fields{};                 ///< A pair for each of `references`.
};

/// Holds the pictures of a clip that are still needed.
class Window {
 public:
  /// A picture is last searched by the frame `lifetime` after it.
  Window(Clip clip, std::int64_t lifetime);

  /// Null if the clip has no such frame.
  SharedPicture at(std::int64_t number);
  void drop_before(std::int64_t number);
  /// The number of frames up to the last that was read.
  std::int64_t length_so_far() const { return next_; }

 private:
  std::unique_ptr<io::VideoReader> reader_;
  std::int64_t lifetime_;
  std::int64_t next_;
  std::deque<SharedPicture> pictures_;
};

class JobSource {
 public:
  /// Throws if the input has no frame to start at.
  JobSource(const Request& request, Clips clips);

  /// The format of the first frame.
  const Format& format() const { return format_; }
  std::optional<Job> next();

 private:
  void add_reference(Job& job, const SharedPicture& reference) const;

  const Request& request_;
  int least_offset_;
  Window input_;
  std::optional<Window> reference_;
  std::int64_t next_;
  Format format_;
};

}  // namespace mvfield::cli
