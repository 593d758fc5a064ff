// Runs plans on the host: pairs side by side, and the patches of each stage side by side.
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <fstream>

#include "kernels/host/blender.hpp"
#include "kernels/host/frame.hpp"

namespace mvfield::kernels {
namespace {

using search::StageView;

class HostField final : public FieldStore {
 public:
  explicit HostField(const search::Plan& plan) : matches_(plan.total_matches) {}

  const search::Tally& tally() const override { return tally_; }
  const Match* matches() const override { return matches_.data(); }

  void attach(search::Job& job, const search::Plan& plan, const Task& task) {
    tally_ = task.tally;
    job.tally = &tally_;
    job.matches = matches_.data();
    for (int side = 0; side < 2 && !task.given[side].empty(); ++side) {
      std::ranges::copy(task.given[side], job.matches + plan.outputs[side].slot);
    }
  }

 private:
  search::Tally tally_;
  std::vector<Match> matches_;
};

class HostAllocation final : public detail::Allocation {
 public:
  explicit HostAllocation(std::size_t bytes) : bytes_(bytes) {}

  std::span<std::byte> bytes() override { return bytes_; }
  Memory memory() const override { return Memory::host; }
  void copy(std::byte* to, const std::byte* from, std::size_t count) override {
    std::copy_n(from, count, to);
  }

 private:
  std::vector<std::byte> bytes_;
};

template <class T>
const T* data_or_null(std::span<const T> values) {
  return values.empty() ? nullptr : values.data();
}

search::Job job_for(const Task& task) {
  const auto planes = [&](FrameStore* store) {
    return store != nullptr ? static_cast<HostFrame*>(store)->planes(task.rows)
                            : search::FramePlanes{};
  };
  return {.frame = planes(task.frame),
          .references = {planes(task.references[0]), planes(task.references[1])},
          .region = task.region,
          .seeded = task.seeded,
          .predictors = data_or_null(task.predictors),
          .lambdas = data_or_null(task.lambdas),
          .hint_starts = data_or_null(task.hint_starts),
          .hints = task.hints.data(),
          .costs = task.costs};
}

std::uint64_t next_job_serial() {
  static std::atomic<std::uint64_t> serial;
  return ++serial;
}

class HostBatch final : public Batch {
 public:
  HostBatch(const HostKernels& kernels, Workers& workers) : kernels_(kernels), workers_(workers) {
    if (workers.count() > 1) group_.emplace();
  }
  HostBatch(const HostBatch&) = delete;
  HostBatch& operator=(const HostBatch&) = delete;
  ~HostBatch() noexcept override {}  // NOLINT(modernize-use-equals-default): ~task_group may throw.

  void start(const search::Plan& plan, std::span<const Task> tasks) override {
    if (!group_) {
      for (const Task& task : tasks) run(plan, task);
      return;
    }
    unfinished_ = static_cast<int>(tasks.size());
    workers_.add_pairs(unfinished_);
    try {
      workers_.enter([&] {
        for (const Task& task : tasks) {
          group_->run([this, &plan, &task] {
            run(plan, task);
            --unfinished_;
            workers_.add_pairs(-1);
          });
        }
      });
    } catch (...) {
      finish();  // The pairs that did start use frames that the caller is about to drop.
      throw;
    }
  }

  void finish() override {
    if (!group_) return;
    try {
      workers_.enter([&] { group_->wait(); });
    } catch (...) {
      workers_.add_pairs(-unfinished_.exchange(0));
      throw;
    }
    workers_.add_pairs(-unfinished_.exchange(0));
  }

 private:
  void run(const search::Plan& plan, const Task& task) const {
    search::Job job = job_for(task);
    static_cast<HostField*>(task.field)->attach(job, plan, task);
    const std::uint64_t serial = next_job_serial();
    const auto search = [&](const StageView& view, Rect patches) {
      return kernels_.search({view, patches, serial, task.serials});
    };
    if (plan.stages.front().kind == search::StageKind::joint) {
      job.tally->scored += run_turns(plan, job, search);
      return;
    }
    for (std::size_t i = 0; i < plan.stages.size(); ++i) {
      const search::Stage& stage = plan.stages[i];
      if (!search::runs(stage, job)) continue;
      const StageView view(plan.rules, stage, job);
      if (stage.kind == search::StageKind::weigh) {
        job.tally->weights[0] = kernels_.weigh(view);
        continue;
      }
      job.tally->scored += share_out(view, [&](Rect patches) { return search(view, patches); });
      if (stage.tree_stages > 0 && kernels_.fuses_tree(view)) i += stage.tree_stages - 1;
    }
  }

  /// No block of a joint plan reads another's, so a row of patches takes all its turns while its
  /// half pixels are in the cache.
  template <class Search>
  std::uint64_t run_turns(const search::Plan& plan, const search::Job& job, Search search) const {
    return share_out(StageView(plan.rules, plan.stages.front(), job), [&](Rect patches) {
      std::uint64_t scored = 0;
      for (int row = patches.y; row < patches.bottom(); ++row) {
        for (const search::Stage& turn : plan.stages) {
          scored += search(StageView(plan.rules, turn, job), {patches.x, row, patches.width, 1});
        }
      }
      return scored;
    });
  }

  /// Shares are runs of whole patch rows, cut into strips only when there are too few for the
  /// threads. Returns the sum of search(patches).
  template <class Search>
  std::uint64_t share_out(const StageView& view, Search search) const {
    const Size patches = search::patch_counts(view.grid, view.stage->patch);
    const int threads = workers_.threads_for_a_pair();
    if (threads == 1) return search({0, 0, patches.width, patches.height});
    const int strips = std::min(search::divide_up(threads, patches.height), patches.width);
    std::atomic<std::uint64_t> scored = 0;
    workers_.spread(strips * patches.height, 1, [&](int first, int end) {
      while (first < end) {
        const int strip = first / patches.height;
        const int row = first % patches.height;
        const int rows = std::min(end - first, patches.height - row);
        const int left = patches.width * strip / strips;
        const int right = patches.width * (strip + 1) / strips;
        scored += search({left, row, right - left, rows});
        first += rows;
      }
    });
    return scored;
  }

  const HostKernels& kernels_;
  Workers& workers_;
  std::optional<tbb::task_group> group_;
  std::atomic<int> unfinished_ = 0;  ///< Pairs that `workers_` still counts.
};

class HostExecutor final : public Executor {
 public:
  HostExecutor(const Setup& setup, std::unique_ptr<const HostKernels> kernels)
      : setup_(setup), kernels_(std::move(kernels)), workers_(setup.execution.threads) {}

  BackendInfo info() const override {
    return {kernels_->backend, processor_name(), kernels_->instructions, workers_.count(), {}};
  }
  /// Beyond this, the frames in flight take more memory than the threads' own pairs gain.
  int batch_size() const override { return std::min(workers_.count(), 32); }
  std::string slow_path() const override { return kernels_->slow_path(setup_.plan); }

  std::unique_ptr<FrameStore> make_frame() override {
    return std::make_unique<HostFrame>(setup_, *kernels_, workers_);
  }
  std::unique_ptr<FieldStore> make_field(const search::Plan& plan) override {
    return std::make_unique<HostField>(plan);
  }
  std::unique_ptr<Batch> make_batch() override {
    return std::make_unique<HostBatch>(*kernels_, workers_);
  }
  std::unique_ptr<detail::Allocation> allocate(std::size_t bytes, Memory /*memory*/) override {
    return std::make_unique<HostAllocation>(bytes);
  }

  bool can_search(const FrameStore& foreign) const override {
    const auto* frame = dynamic_cast<const HostFrame*>(&foreign);
    return frame != nullptr && frame->serves(setup_);
  }

  void score(const Task& task, const Scoring& scoring) override {
    search::Tally tally = task.tally;
    search::Job job = job_for(task);
    job.tally = &tally;
    const StageView view(scoring.plan.rules, scoring.plan.scoring, job);
    workers_.spread(static_cast<int>(scoring.candidates.size()), 1024, [&](int first, int end) {
      kernels_->score({view, {}, 0, task.serials}, scoring, first, end);
    });
  }

  void predict(const Prediction& prediction) const override { kernels_->predict(prediction); }
  BlendKernels& blend_kernels(Memory /*memory*/) override { return blender_; }

 private:
  const Setup& setup_;
  std::unique_ptr<const HostKernels> kernels_;
  Workers workers_;
  HostBlender blender_{*kernels_, workers_};
};

std::string read_processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace

std::string processor_name() {
  static const std::string name = read_processor_name();
  return name;
}

std::unique_ptr<Executor> make_host_executor(const Setup& setup,
                                             std::unique_ptr<const HostKernels> kernels) {
  return std::make_unique<HostExecutor>(setup, std::move(kernels));
}

}  // namespace mvfield::kernels
