#include <algorithm>
#include <deque>

#include "io/files/text.hpp"
#include "mvfield/devices.hpp"
#include "tools/me-cli/report.hpp"

namespace mvfield::cli {
namespace {

using io::text;

std::string describe(const Block& block) {
  const Match& match = block.match;
  return text(
      "vector ({}, {}), predictor ({}, {}), distortion {}, cost {}, intra {}, consistent {}",
      match.vector.x / 4.0, match.vector.y / 4.0, match.predictor.x / 4.0, match.predictor.y / 4.0,
      match.distortion, match.cost, block.intra_cost, block.consistent);
}

std::string difference(const Layer& found, const Layer& expected) {
  if (found.grid() != expected.grid()) return "the grids differ";
  for (int index = 0; index < expected.grid().count(); ++index) {
    const Block block = found.block(index);
    if (block == expected.block(index)) continue;
    return text("the {}x{} block at ({}, {}) has {}, and should have {}", block.area.width,
                block.area.height, block.area.x, block.area.y, describe(block),
                describe(expected.block(index)));
  }
  return "";
}

std::string difference(const Field& found, const Field& expected) {
  if (found.layer_count() != expected.layer_count()) return "the layer counts differ";
  if (found.weight() != expected.weight()) return "the weights differ";
  for (int layer = 0; layer < expected.layer_count(); ++layer) {
    const std::string what = difference(found.layer(layer), expected.layer(layer));
    if (!what.empty()) return text("in layer {}, {}", layer, what);
  }
  if (!std::ranges::equal(found.split(), expected.split())) return "the splits differ";
  if (found.skipped_hints() != expected.skipped_hints()) return "the skipped hints differ";
  return "";
}

/// Where `found` first departs from `expected`, or "" if they are the same in every bit.
std::string first_difference(const io::FrameFields& found, const io::FrameFields& expected) {
  for (std::size_t index = 0; index < expected.pairs.size(); ++index) {
    const io::PairField& pair = expected.pairs[index];
    const std::string what = difference(found.pairs.at(index).field, pair.field);
    if (!what.empty()) return text("frame {}, ref {}: {}", expected.frame, pair.reference, what);
  }
  const std::string what = expected.joint ? difference(found.joint, expected.joint) : "";
  return what.empty() ? "" : text("frame {}, joint: {}", expected.frame, what);
}

/// Gives several readers the frames of one clip, each of which is read once.
class SharedClip {
 public:
  explicit SharedClip(Clip& clip) : clip_(clip) {}

  /// Make every branch before any is read.
  Clip branch() {
    if (!clip_.reader) return {};
    return {std::make_unique<Branch>(*this, unread_.emplace_back()), clip_.next};
  }

 private:
  using Images = std::deque<io::Image>;

  class Branch final : public io::VideoReader {
   public:
    Branch(SharedClip& trunk, Images& unread) : trunk_(trunk), unread_(unread) {}

    std::optional<io::Image> read() override {
      if (unread_.empty()) trunk_.read_for_all();
      if (unread_.empty()) return std::nullopt;
      io::Image image = std::move(unread_.front());
      unread_.pop_front();
      return image;
    }

   private:
    SharedClip& trunk_;
    Images& unread_;
  };

  void read_for_all() {
    const std::optional<io::Image> image = clip_.reader->read();
    if (!image) return;
    for (Images& images : unread_) images.push_back(*image);
  }

  Clip& clip_;
  std::deque<Images> unread_;
};

/// The named back end, or else every device. The cpu back end also runs its portable kernels.
std::vector<Execution> executions_to_verify(const Execution& asked) {
  std::vector<Execution> executions;
  const auto add = [&](Backend backend, int device, Simd simd) {
    executions.push_back(
        {.backend = backend, .threads = asked.threads, .simd = simd, .device = device});
  };
  const bool named = asked.backend != Backend::automatic;
  if (named) add(asked.backend, asked.device, asked.simd);
  for (const Device& device : named ? std::vector<Device>() : devices()) {
    if (device.available && device.backend != Backend::reference) {
      add(device.backend, device.index, asked.simd);
    }
  }
  if ((!named || asked.backend == Backend::cpu) && asked.simd == Simd::automatic) {
    add(Backend::cpu, 0, Simd::portable);
  }
  return executions;
}

void judge(const Job& found, const Job& expected, Verdict& verdict) {
  std::string difference = first_difference(found.fields, expected.fields);
  if (!difference.empty() && verdict.differing_frames++ == 0) {
    verdict.first_difference = std::move(difference);
  }
}

/// Audits jobs of any format.
class Audits {
 public:
  explicit Audits(const Request& request) : request_(request) {}

  void add(const Job& job) {
    const io::Image& frame = job.frame;
    if (!auditor_ || frame.format != format_) {
      auditor_.emplace(frame.format, request_.settings, request_.execution);
      format_ = frame.format;
    }
    for (std::size_t pair = 0; pair < job.references.size(); ++pair) {
      total_ += auditor_->audit(frame.view, job.references[pair].view, job.fields.pairs[pair].field,
                                request_.audit_blocks);
    }
  }

  const Audit& total() const { return total_; }

 private:
  const Request& request_;
  std::optional<Auditor> auditor_;
  Format format_;
  Audit total_;
};

}  // namespace

VerifyResult verify(const Request& request) {
  const io::HintFile hints = load_hints(request);
  Clips clips = open_clips(request);
  Progress progress(expected_frames(request, clips.input.reader->info()));
  const std::vector<Execution> executions = executions_to_verify(request.execution);
  SharedClip input(clips.input), second(clips.reference);
  std::vector<Clips> branches(executions.size() + 1);
  for (Clips& branch : branches) branch = {input.branch(), second.branch()};

  Jobs reference(request, hints, std::move(branches.back()),
                 {{.backend = Backend::reference, .threads = request.execution.threads}});
  VerifyResult result{Run::of(reference, {}, 0)};
  std::deque<Jobs> contenders;
  for (std::size_t index = 0; index < executions.size(); ++index) {
    contenders.emplace_back(request, hints, std::move(branches[index]),
                            JobOptions{executions[index]});
    result.verdicts.push_back({contenders.back().estimator().backend()});
  }

  Audits audits(request);
  for (auto next = reference.take(1); !next.empty(); next = reference.take(1)) {
    for (std::size_t index = 0; index < contenders.size(); ++index) {
      judge(contenders[index].take(1).at(0), next[0], result.verdicts[index]);
    }
    result.run.tally.add(next[0]);
    if (request.audit) audits.add(next[0]);
    progress.show(result.run.tally.frames);
  }
  result.run.notes = notes_on(clips);
  result.run.decoding = clips.input.reader->decoding();
  if (result.run.tally.pairs == 0) {
    io::fail("there is no pair to verify; give two frames of one size, or check --refs");
  }
  if (request.audit) result.audit = audits.total();
  return result;
}

}  // namespace mvfield::cli
