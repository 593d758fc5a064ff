#include "engine/engine.hpp"

#include "engine/backends.hpp"
#include "engine/checks.hpp"
#include "engine/state.hpp"
#include "mvfield/error.hpp"
#include "search/rules/stage.hpp"
#include "search/text.hpp"

namespace mvfield::detail {
namespace {

std::shared_ptr<const Core> make_core(const Format& format, const Settings& settings,
                                      const Execution& execution, const ExecutorFactory& factory) {
  auto core = std::make_shared<Core>();
  core->settings = resolved(settings);
  check_execution(execution, core->settings);
  core->setup = {format, execution, search::make_plan(format, core->settings),
                 search::make_joint_plan(format, core->settings)};
  ChosenBackend chosen =
      factory ? ChosenBackend{factory(core->setup), {}} : choose_backend(core->setup);
  core->executor = std::move(chosen.executor);
  core->info = core->executor->info();
  core->info.reason = std::move(chosen.reason);
  core->info.warning = std::move(chosen.warning);
  return core;
}

template <class T>
std::span<const T> keep(const char* what, std::span<const T> given, const Grid& grid,
                        std::vector<T>& copy) {
  if (!given.empty()) check_count(what, given.size(), static_cast<std::size_t>(grid.count()));
  copy.assign(given.begin(), given.end());
  return copy;
}

/// The area of a grid's blocks: a region from which the same grid follows.
Rect region_of(const Grid& grid) {
  const Rect first = grid.area(0);
  const Rect last = grid.area(grid.count() - 1);
  const auto end = [](int start, int edge, int step, int side) {
    return edge == side ? side : start + step;
  };
  return {first.x, first.y,
          end(last.x, last.right(), grid.step.width, grid.picture.width) - first.x,
          end(last.y, last.bottom(), grid.step.height, grid.picture.height) - first.y};
}

}  // namespace

void Submission::finish() {
  batch->finish();
  for (const auto& field : fields) field->finished = true;
  const bool splits = core->settings.partitions && !core->setup.execution.fields_on_device;
  if (!splits && !core->settings.consistency) return;
  // A GPU finds a field faster than one thread can decide its partitions.
  core->executor->spread(static_cast<int>(fields.size()), [this, splits](int index) {
    FieldState& field = *fields[index];
    if (field.backward) flag_consistent(field, *std::exchange(field.backward, nullptr));
    if (splits) choose_split(field);
  });
}

Engine::Engine(const Format& format, const Settings& settings, const Execution& execution,
               const ExecutorFactory& factory)
    : core_(make_core(format, settings, execution, factory)) {}

Estimator Engine::estimator_over(const ExecutorFactory& factory, const Format& format,
                                 const Settings& settings, const Execution& execution) {
  Estimator estimator;
  estimator.engine_ = std::make_shared<Engine>(format, settings, execution, factory);
  return estimator;
}

Rect Engine::aligned(Rect region) const {
  const Size picture = core_->setup.format.size;
  if (region == Rect{}) return {0, 0, picture.width, picture.height};
  check_inside("region", region, picture);
  return region_of(search::grid_of(picture, core_->setup.plan.outputs.front().shape, region));
}

int Engine::rows_needed(Rect region) const {
  const int forwards = search::rows_needed(core_->setup.plan, aligned(region));
  // The search backwards covers the whole picture.
  return core_->settings.consistency ? core_->setup.format.size.height : forwards;
}

FrameState& Engine::state_of(const Frame& frame) const {
  if (!frame) throw InvalidArgument("a frame is empty; get one from Estimator::prepare()");
  if (frame.state_->core != core_) {
    throw InvalidArgument("a frame belongs to another estimator; prepare it with this one");
  }
  return *frame.state_;
}

Frame Engine::begin_frame(const PictureView& picture) {
  check_picture(picture, core_->setup.format, core_->setup.uses_chroma());
  Frame frame;
  frame.state_ = frames_.take([&] { return FrameState{core_, core_->executor->make_frame()}; });
  frame.state_->picture = picture;
  frame.state_->rows = 0;
  return frame;
}

void Engine::extend_frame(const Frame& frame, int rows) const {
  FrameState& state = state_of(frame);
  const int before = state.rows;
  const int height = core_->setup.format.size.height;
  if (rows < before || rows > height) {
    reject("{} rows cannot be ready; give {} to {}", rows, before, height);
  }
  if (rows == before) return;
  state.store->prepare(state.picture, before, rows);
  state.rows = rows;
}

int Engine::ready_rows(const Frame& frame, int needed) const {
  const int rows = state_of(frame).rows;
  if (rows >= needed) return rows;
  reject("the search reads {} rows of a frame that has {} ready; wait for more, or limit the range",
         needed, rows);
}

kernels::Task Engine::task_for(const Frame& frame, const Frame& reference, Rect region,
                               int rows) const {
  kernels::Task task;
  task.frame = state_of(frame).store.get();
  task.references[0] = state_of(reference).store.get();
  task.region = region;
  task.rows = std::min(ready_rows(frame, rows), ready_rows(reference, rows));
  return task;
}

std::shared_ptr<Submission> Engine::begin_submission() {
  return submissions_.take([&] { return Submission{core_, core_->executor->make_batch()}; });
}

std::shared_ptr<FieldState> Engine::begin_field(bool joint, Rect region) {
  const search::Plan& plan = joint ? core_->setup.joint_plan : core_->setup.plan;
  auto field = (joint ? joint_fields_ : fields_).take([&] {
    return FieldState{core_, core_->executor->make_field(plan), joint};
  });
  field->finished = false;
  field->region = region;
  field->layers.resize(plan.outputs.size());
  for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
    LayerState& layer = field->layers[i];
    layer.field = field.get();
    layer.output = plan.outputs[i];
    layer.grid = search::grid_of(plan.rules.picture, layer.output.shape, region);
    layer.consistent.clear();
  }
  return field;
}

std::shared_ptr<FieldState> Engine::add_pair(Submission& work, const Pair& pair) {
  const Rect region = aligned(pair.region);
  kernels::Task task =
      task_for(pair.frame, pair.reference, region, search::rows_needed(core_->setup.plan, region));
  auto field = begin_field(false, region);
  const Grid& grid = field->layers.front().grid;
  for (const Vector predictor : pair.predictors) check_reach("predictor", predictor);
  sort_hints(core_->setup.plan, region, pair.hints, field->hints);

  task.field = field->store.get();
  task.predictors = keep("predictors", pair.predictors, grid, field->predictors);
  task.lambdas = keep("lambdas", pair.lambdas, grid, field->lambdas);
  task.hint_starts = field->hints.starts;
  task.hints = field->hints.vectors;
  task.seeded = pair.predictors.empty() && (core_->settings.lambda != 0 || !pair.lambdas.empty());
  work.tasks.push_back(task);
  work.frames.insert(work.frames.end(), {pair.frame, pair.reference});
  work.fields.push_back(field);
  return field;
}

Pending Engine::submit(std::span<const Pair> pairs, std::span<Field> fields) {
  check_count("fields", fields.size(), pairs.size());
  if (pairs.empty()) return {};
  auto work = begin_submission();
  for (const Pair& pair : pairs) add_pair(*work, pair);
  for (std::size_t i = 0; i < pairs.size() && core_->settings.consistency; ++i) {
    auto backward = add_pair(*work, {pairs[i].reference, pairs[i].frame});
    work->fields[i]->backward = std::move(backward);
  }
  work->batch->start(core_->setup.plan, work->tasks);
  for (std::size_t i = 0; i < pairs.size(); ++i) fields[i] = Field(work->fields[i]);
  return Pending(std::move(work));
}

Field Engine::refine_jointly(const Joint& joint) {
  if (core_->settings.partitions) {
    throw InvalidArgument("bi-prediction needs blocks of one size; switch off partitions");
  }
  const FieldState& first = joint.first.state();
  const FieldState& second = joint.second.state();
  if (first.core != core_ || second.core != core_ || first.region != second.region) {
    throw InvalidArgument("bi-prediction needs two fields of one region, both from this estimator");
  }
  const search::Plan& plan = core_->setup.joint_plan;
  const int rows = search::rows_needed(plan, first.region);
  kernels::Task task = task_for(joint.frame, joint.first_reference, first.region, rows);
  auto field = begin_field(true, first.region);
  task.references[1] = state_of(joint.second_reference).store.get();
  task.rows = std::min(task.rows, ready_rows(joint.second_reference, rows));
  task.field = field->store.get();
  task.tally = {0, {joint.first.weight(), joint.second.weight()}};
  task.given[0] = joint.first.matches();
  task.given[1] = joint.second.matches();
  task.lambdas = keep("lambdas", joint.lambdas, joint.first.grid(), field->lambdas);

  auto work = begin_submission();
  work->tasks.push_back(task);
  work->fields.push_back(field);
  work->batch->start(plan, work->tasks);
  work->finish();
  return Field(std::move(field));
}

void Engine::score(const Frame& frame, const Frame& reference,
                   std::span<const Candidate> candidates, std::span<Match> matches,
                   Weight weight) const {
  const search::Rules& rules = core_->setup.plan.rules;
  check_count("matches", matches.size(), candidates.size());
  check_weight(weight, rules);
  int rows = 1;
  for (const Candidate& candidate : candidates) {
    check_candidate(candidate, rules);
    const int reach = std::max(candidate.vector.y >> 2, 0) + search::kTapsAfter;
    rows = std::max(rows, candidate.area.bottom() + reach);
  }
  kernels::Task task =
      task_for(frame, reference, aligned({}), std::min(rows, rules.picture.height));
  task.tally.weights[0] = weight;
  if (!candidates.empty()) core_->executor->score(task, candidates, matches);
}

}  // namespace mvfield::detail
