#include "kernels/gpu/batch.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace mvfield::kernels::gpu {
namespace {

using search::Job;
using search::Tally;

/// The most workgroups that a launch may have along z.
constexpr std::size_t kMostJobs = 65535;
/// Matches start on a line of the cache, so that the bus carries whole lines.
constexpr std::size_t kTallyRoom = 128;

static_assert(sizeof(Match) % 8 == 0 && sizeof(Tally) % 8 == 0, "downloads copy 8 bytes at a time");
static_assert(sizeof(ScoreRequest) == sizeof(Candidate) &&
              offsetof(ScoreRequest, vector) == offsetof(Candidate, vector));

Copy copy_of(const void* from, void* to, std::size_t bytes) {
  return {static_cast<const std::uint64_t*>(from), static_cast<std::uint64_t*>(to), bytes / 8};
}

search::FramePlanes planes_of(const FrameStore* store) {
  return store != nullptr ? static_cast<const GpuFrame*>(store)->planes() : search::FramePlanes{};
}

std::span<const std::uint16_t> entries_of(const search::CostTable& table) {
  return {table.entries, table.entries != nullptr ? table.last + std::size_t{1} : 0};
}

std::size_t room_for(const Task& task) {
  return 2 * Parcel::room_for<Tally>({&task.tally, 1}) + sizeof(Job) +
         Parcel::room_for(task.predictors) + Parcel::room_for(task.lambdas) +
         Parcel::room_for(task.hint_starts) + Parcel::room_for(task.hints) +
         Parcel::room_for(entries_of(task.costs));
}

Job job_for(const Task& task, Parcel& parcel) {
  const auto* field = static_cast<const GpuField*>(task.field);
  return {.frame = planes_of(task.frame),
          .references = {planes_of(task.references[0]), planes_of(task.references[1])},
          .region = task.region,
          .seeded = task.seeded,
          .matches = field != nullptr ? field->working_matches() : nullptr,
          .tally = parcel.add<Tally>({&task.tally, 1}),
          .predictors = parcel.add(task.predictors),
          .lambdas = parcel.add(task.lambdas),
          .hint_starts = parcel.add(task.hint_starts),
          .hints = parcel.add(task.hints),
          .costs = {parcel.add(entries_of(task.costs)), task.costs.last, task.costs.greatest},
          .weighted = task.tally.weights[0] != Weight{} || task.tally.weights[1] != Weight{}};
}

void copy_all(const Queue& queue, std::span<const Copy> copies) {
  while (!copies.empty()) {
    const std::size_t count = std::min<std::size_t>(copies.size(), CopyLaunch::kCapacity);
    CopyLaunch launch{};
    std::ranges::copy(copies.first(count), launch.copies);
    queue.launch(Kernel::copy, {CopyLaunch::kGroups, 1, static_cast<int>(count)}, launch);
    copies = copies.subspan(count);
  }
}

/// The end of the run of jobs that are like the first.
template <class Iterator>
Iterator gather_alike(Iterator first, Iterator end) {
  return std::partition(first + 1, end, [&](const Job& job) { return are_alike(*first, job); });
}

}  // namespace

Pipeline::Pipeline(const Setup& made_for, std::unique_ptr<Runtime> vendor)
    : setup(made_for),
      runtime(std::move(vendor)),
      layout(setup),
      workers(setup.execution.threads),
      uploader(*runtime, workers),
      deriver(*runtime, setup, layout, uploader.stream()),
      downloads(*runtime, true) {}

GpuField::GpuField(Runtime& runtime, const search::Plan& plan, bool downloads)
    : plan_(plan),
      device_(runtime, Memory::device),
      host_(runtime, Memory::pinned),
      downloaded_matches_(downloads ? plan.output_matches : 0) {
  device_.reserve(plan.total_matches * sizeof(Match));
  host_.reserve(kTallyRoom + downloaded_matches_ * sizeof(Match));
}

const Tally& GpuField::tally() const { return *reinterpret_cast<const Tally*>(host_.data()); }

const Match* GpuField::matches() const {
  return reinterpret_cast<const Match*>(host_.data() + kTallyRoom);
}

Match* GpuField::working_matches() const { return reinterpret_cast<Match*>(device_.data()); }

void GpuField::list_downloads(const Job& job, std::vector<Copy>& copies) const {
  copies.push_back(copy_of(job.tally, host_.data(), sizeof(Tally)));
  const auto add = [&](std::size_t first, std::size_t count) {
    copies.push_back(copy_of(job.matches + first, host_.data() + kTallyRoom + first * sizeof(Match),
                             count * sizeof(Match)));
  };
  const Size picture = plan_.rules.picture;
  const bool whole = job.region == Rect{0, 0, picture.width, picture.height};
  if (whole || downloaded_matches_ == 0) return add(0, downloaded_matches_);
  for (const search::Output& output : plan_.outputs) {
    const auto count = std::size_t(search::grid_of(picture, output.shape, job.region).count());
    add(output.slot, count);
    if (output.intra_slot >= 0) add(output.intra_slot, count);
  }
}

void Parcel::open(std::size_t bytes) {
  // Growing makes the whole device wait, so it should be rare.
  const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(bytes, 64 << 10));
  pinned_.reserve(capacity);
  device_.reserve(capacity);
  used_ = 0;
}

void* Parcel::add_bytes(std::span<const std::byte> bytes) {
  std::memcpy(pinned_.data() + used_, bytes.data(), bytes.size());
  return device_.data() + std::exchange(used_, used_ + room_for(bytes));
}

void Parcel::send(const Queue& queue) const {
  queue.runtime.copy(device_.data(), {pinned_.data(), used_}, queue.stream);
}

GpuBatch::GpuBatch(Pipeline& pipeline)
    : pipeline_(pipeline),
      stream_(*pipeline.runtime),
      event_(*pipeline.runtime),
      queue_{*pipeline.runtime, stream_},
      parcel_(*pipeline.runtime),
      scratch_(*pipeline.runtime),
      scores_(*pipeline.runtime, Memory::device) {}

/// Puts `work` between the frames and the caller's stream. If it fails, none of it is left running.
template <class Work>
void GpuBatch::enqueue(std::span<const Task> tasks, const Work& work) {
  auto* const callers = static_cast<Stream>(pipeline_.setup.execution.stream);
  try {
    parcel_.send(queue_);
    if (callers != nullptr) queue_.follow(callers, event_);
    pipeline_.deriver.derive(tasks, stream_);
    work();
    if (callers != nullptr) Queue{queue_.runtime, callers}.follow(stream_, event_);
  } catch (...) {
    wait_quietly<Stream>(queue_.runtime, stream_);
    wait_quietly<Stream>(queue_.runtime, pipeline_.downloads);
    throw;
  }
}

/// Fills `jobs_` in the order of the tasks, and `sorted_` by cohort. Returns the device's
/// `sorted_`.
const Job* GpuBatch::pack(std::span<const Task> tasks, std::size_t spare_bytes) {
  std::size_t bytes = spare_bytes;
  for (const Task& task : tasks) bytes += room_for(task);
  parcel_.open(bytes);
  jobs_.clear();
  for (const Task& task : tasks) jobs_.push_back(job_for(task, parcel_));
  sorted_ = jobs_;
  for (auto job = sorted_.begin(); job != sorted_.end();) job = gather_alike(job, sorted_.end());
  return parcel_.add<Job>(sorted_);
}

void GpuBatch::copy_given(const search::Plan& plan, std::span<const Task> tasks) {
  copies_.clear();
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    for (int side = 0; side < 2 && !tasks[i].given[side].empty(); ++side) {
      copies_.push_back(copy_of(tasks[i].given_on_device[side],
                                jobs_[i].matches + plan.outputs[side].slot,
                                tasks[i].given[side].size_bytes()));
    }
  }
  copy_all(queue_, copies_);
}

void GpuBatch::search(const search::Plan& plan, const Job* jobs) {
  for (std::size_t first = 0, end = 0; first < sorted_.size(); first = end) {
    const std::size_t limit = std::min(first + kMostJobs, sorted_.size());
    while (end < limit && are_alike(sorted_[first], sorted_[end])) ++end;
    const Cohort cohort{&sorted_[first], jobs + first, static_cast<int>(end - first)};
    run_plan(queue_, plan, pipeline_.layout, cohort, scratch_);
  }
}

void GpuBatch::download(std::span<const Task> tasks) {
  const Queue downloads{queue_.runtime, pipeline_.downloads};
  downloads.follow(stream_, event_);
  copies_.clear();
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    static_cast<const GpuField*>(tasks[i].field)->list_downloads(jobs_[i], copies_);
  }
  copy_all(downloads, copies_);
  queue_.follow(downloads.stream, event_);
}

void GpuBatch::start(const search::Plan& plan, std::span<const Task> tasks) {
  const Job* jobs = pack(tasks, 0);
  enqueue(tasks, [&] {
    copy_given(plan, tasks);
    search(plan, jobs);
    download(tasks);
  });
}

void GpuBatch::finish() { queue_.runtime.wait(stream_); }

void GpuBatch::score(const Task& task, const Scoring& scoring) {
  const search::Plan& plan = scoring.plan;
  const std::span<const Candidate> candidates = scoring.candidates;
  const std::span<Match> matches = scoring.matches;
  const Job* jobs =
      pack({&task, 1}, Parcel::room_for(candidates) + Parcel::room_for(scoring.others));
  auto* results = reinterpret_cast<Match*>(scores_.reserve(std::bit_ceil(matches.size_bytes())));
  const ScoreLaunch launch{
      launch_for(plan.rules, plan.scoring, pipeline_.layout, {sorted_.data(), jobs, 1}),
      reinterpret_cast<const ScoreRequest*>(parcel_.add(candidates)), parcel_.add(scoring.others),
      results, pipeline_.layout.filtered_for};
  enqueue({&task, 1}, [&] {
    queue_.launch(pipeline_.setup.deep() ? Kernel::score_deep : Kernel::score_bytes,
                  {static_cast<int>(candidates.size())}, launch);
    finish();  // A copy to pageable memory would hold up other threads while it waits.
    queue_.runtime.copy(matches.data(), {results, matches.size_bytes()}, stream_);
  });
  finish();
}

}  // namespace mvfield::kernels::gpu
