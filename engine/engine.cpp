#include "engine/engine.hpp"

#include "engine/backends.hpp"
#include "engine/checks.hpp"
#include "engine/predict/block_predictor.hpp"
#include "engine/state.hpp"
#include "mvfield/error.hpp"
#include "mvfield/options.hpp"
#include "search/rules/stage.hpp"
#include "search/text.hpp"

namespace mvfield::detail {
namespace {

void report_choice(const Core& core) {
  const Log log = core.setup.execution.log;
  if (log.write == nullptr) return;
  const BackendInfo& info = core.info;
  const std::string choice = text("{} ({}) on {}{}{}", name_of(info.backend), info.instructions,
                                  info.device, info.reason.empty() ? "" : ": ", info.reason);
  log(kLogInfo, choice.c_str());
  for (const std::string& warning : {info.warning, core.executor->slow_path()}) {
    if (!warning.empty()) log(kLogWarning, warning.c_str());
  }
}

std::shared_ptr<const Core> make_core(const Format& format, const Settings& settings,
                                      const Execution& execution, const ExecutorFactory& factory) {
  auto core = std::make_shared<Core>();
  core->settings = resolved(settings);
  check_execution(execution, core->settings);
  core->setup = {format, execution, search::make_plan(format, core->settings),
                 search::make_joint_plan(format, core->settings)};
  core->source_rules = source_rules(format, core->settings);
  ChosenBackend chosen =
      factory ? ChosenBackend{factory(core->setup), {}} : choose_backend(core->setup);
  core->executor = std::move(chosen.executor);
  core->info = core->executor->info();
  core->info.reason = std::move(chosen.reason);
  core->info.warning = std::move(chosen.warning);
  report_choice(*core);
  return core;
}

template <class T>
std::span<const T> keep(const char* what, std::span<const T> given, const Grid& grid,
                        std::vector<T>& copy) {
  if (!given.empty()) check_count(what, given.size(), static_cast<std::size_t>(grid.count()));
  copy.assign(given.begin(), given.end());
  return copy;
}

search::CostTable keep(std::span<const std::uint16_t> costs, std::vector<std::uint16_t>& copy) {
  if (costs.empty()) return {};
  constexpr std::size_t kFurthest = std::size_t{2} * kMaxRange * search::kWholePixel;
  const auto used = costs.first(std::min(costs.size(), kFurthest + 1));
  copy.assign(used.begin(), used.end());
  std::uint16_t greatest = 0;
  for (const std::uint16_t cost : used) greatest = std::max(greatest, cost);
  return {copy.data(), static_cast<int>(copy.size()) - 1, greatest};
}

/// For the search backwards.
Weight inverse_of(Weight weight, int peak) {
  const int scale = std::max(weight.scale, 17);
  return {(64 * 64 + scale / 2) / scale,
          std::clamp(-64 * weight.offset / scale, -4 * peak, 4 * peak)};
}

/// The rows of a reference that the prediction of a block may read.
int rows_read(Rect area, Vector vector) {
  return area.bottom() + std::max(vector.y >> 2, 0) + search::kTapsAfter;
}

/// Checks the caller's blocks, and returns the rows of the references that they may read.
template <class Block>
[[gnu::flatten]] int checked_rows(std::span<const Block> blocks, Weight weight,
                                  const SecondReference* second, const search::Rules& rules) {
  int rows = 1;
  const auto take = [&](Rect area, Vector vector) {
    check_block(area, vector, rules);
    rows = std::max(rows, rows_read(area, vector));
  };
  check_weight(weight, rules);
  for (const Block& block : blocks) take(block.area, block.vector);
  if (second != nullptr) {
    check_weight(second->weight, rules);
    check_count("second vectors", second->vectors.size(), blocks.size());
    for (std::size_t i = 0; i < blocks.size(); ++i) take(blocks[i].area, second->vectors[i]);
  }
  return std::min(rows, rules.picture.height);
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
  if (frame.state_->core != core_ && frame.state_->core->setup.format != core_->setup.format) {
    reject("a frame comes from an estimator of another format; prepare it with this one");
  }
  return *frame.state_;
}

/// Another estimator's frame is searched as it is if it has all that this one needs. Otherwise this
/// one prepares it again, once.
kernels::FrameStore* Engine::store_of(const Frame& frame) {
  FrameState& state = state_of(frame);
  if (state.core == core_ || core_->executor->can_search(*state.store)) return state.store.get();
  const std::lock_guard lock(state.mutex);
  auto twin = std::ranges::find(state.twins, core_, [](const Frame& f) { return f.state_->core; });
  if (twin == state.twins.end()) twin = state.twins.insert(twin, begin_frame(state.picture));
  extend_frame(*twin, state.rows);
  return twin->state_->store.get();
}

Frame Engine::begin_frame(const PictureView& picture) {
  check_picture(picture, core_->setup.format, core_->setup.uses_chroma());
  Frame frame;
  frame.state_ = frames_.take([&] { return FrameState{core_, core_->executor->make_frame()}; });
  frame.state_->picture = picture;
  frame.state_->rows = 0;
  frame.state_->serial = next_serial();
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

kernels::Task Engine::task_for(const Frame& frame, const Frame& reference, Rect region, int rows) {
  kernels::Task task;
  task.region = region;
  task.rows = std::min(ready_rows(frame, rows), ready_rows(reference, rows));
  task.frame = store_of(frame);
  task.references[0] = store_of(reference);
  task.serials[0] = reference.state_->serial;
  return task;
}

void Engine::add_second(kernels::Task& task, const Frame& reference, int rows) {
  task.rows = std::min(task.rows, ready_rows(reference, rows));
  task.references[1] = store_of(reference);
  task.serials[1] = reference.state_->serial;
}

std::shared_ptr<Submission> Engine::begin_submission() {
  return submissions_.take([&] { return Submission{core_, core_->executor->make_batch()}; });
}

std::shared_ptr<FieldState> Engine::begin_field(bool joint, Rect region) {
  const search::Plan& plan = joint ? core_->setup.joint_plan : core_->setup.plan;
  auto field = (joint ? joint_fields_ : fields_).take([&] {
    return FieldState{core_, core_->executor->make_field(plan), joint};
  });
  lay_out(*field, region);
  return field;
}

void Engine::lay_out(FieldState& field, Rect region) const {
  const search::Plan& plan = field.joint ? core_->setup.joint_plan : core_->setup.plan;
  field.finished = false;
  field.region = region;
  field.layers.resize(plan.outputs.size());
  for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
    LayerState& layer = field.layers[i];
    layer.field = &field;
    layer.output = plan.outputs[i];
    layer.grid = search::grid_of(plan.rules.picture, layer.output.shape, region);
    layer.consistent.clear();
  }
}

Field Engine::field_of(std::span<const Match> matches, Weight weight) const {
  struct Given final : kernels::FieldStore {
    const search::Tally& tally() const override { return totals; }
    const Match* matches() const override { return all.data(); }
    search::Tally totals;
    std::vector<Match> all;
  };
  const search::Plan& plan = core_->setup.plan;
  check_weight(weight, plan.rules);
  auto store = std::make_unique<Given>();
  store->totals.weights[0] = weight;
  store->all.assign(matches.begin(), matches.end());
  store->all.resize(plan.output_matches);
  const auto field = std::make_shared<FieldState>();
  field->core = core_, field->store = std::move(store);
  lay_out(*field, aligned({}));
  const LayerState& last = field->layers.back();
  check_count("matches", matches.size(), last.output.slot + last.grid.count());
  field->finished = true;
  if (core_->settings.partitions) choose_split(*field);
  return Field(field);
}

std::shared_ptr<FieldState> Engine::add_pair(Submission& work, const Pair& pair) {
  const Rect region = aligned(pair.region);
  kernels::Task task =
      task_for(pair.frame, pair.reference, region, search::rows_needed(core_->setup.plan, region));
  check_pair(pair, core_->settings, core_->setup.plan.rules);
  auto field = begin_field(false, region);
  const Grid& grid = field->layers.front().grid;
  task.field = field->store.get();
  task.tally.weights[0] = pair.weight;
  task.predictors = keep("predictors", pair.predictors, grid, field->predictors);
  task.lambdas = keep("lambdas", pair.lambdas, grid, field->lambdas);
  task.costs = keep(pair.vector_costs, field->costs);
  const bool has_rate =
      core_->settings.lambda != 0 || !task.lambdas.empty() || !pair.vector_costs.empty();
  task.seeded = pair.predictors.empty() && has_rate;
  work.tasks.push_back(task);
  work.frames.insert(work.frames.end(), {pair.frame, pair.reference});
  work.fields.push_back(field);
  return field;
}

/// A GPU searches a pair sooner than one thread can sort a hint for each of its blocks.
void Engine::add_hints(Submission& work, std::span<const Pair> pairs) const {
  const auto sort = [&](int index) {
    kernels::Task& task = work.tasks[index];
    HintTable& table = work.fields[index]->hints;
    sort_hints(core_->setup.plan, task.region, pairs[index], table);
    task.hint_starts = table.starts;
    task.hints = table.vectors;
  };
  const auto is_hinted = [](const Pair& pair) { return pair.hints.size() + pair.seeds.size() > 0; };
  const int count = static_cast<int>(pairs.size());
  if (std::ranges::any_of(pairs, is_hinted)) return core_->executor->spread(count, std::ref(sort));
  for (int i = 0; i < count; ++i) sort(i);
}

Pending Engine::start(std::shared_ptr<Submission> work, const search::Plan& plan,
                      std::span<Field> fields) {
  work->batch->start(plan, work->tasks);
  for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = Field(work->fields[i]);
  return Pending(std::move(work));
}

Pending Engine::submit(std::span<const Pair> pairs, std::span<Field> fields) {
  check_count("fields", fields.size(), pairs.size());
  if (pairs.empty()) return {};
  auto work = begin_submission();
  for (const Pair& pair : pairs) add_pair(*work, pair);
  add_hints(*work, pairs);
  for (std::size_t i = 0; i < pairs.size() && core_->settings.consistency; ++i) {
    const Weight weight = inverse_of(pairs[i].weight, core_->setup.plan.rules.peak());
    auto backward = add_pair(
        *work, {.frame = pairs[i].reference, .reference = pairs[i].frame, .weight = weight});
    work->fields[i]->backward = std::move(backward);
  }
  return start(std::move(work), core_->setup.plan, fields);
}

void Engine::add_joint(Submission& work, const Joint& joint) {
  const FieldState& first = joint.first.state();
  const FieldState& second = joint.second.state();
  if (first.core != core_ || second.core != core_ || first.region != second.region) {
    reject("bi-prediction needs two fields of one region, both from this estimator");
  }
  check_rates(joint.lambdas, joint.vector_costs);
  const int rows = search::rows_needed(core_->setup.joint_plan, first.region);
  kernels::Task task = task_for(joint.frame, joint.first_reference, first.region, rows);
  add_second(task, joint.second_reference, rows);
  auto field = begin_field(true, first.region);
  task.field = field->store.get();
  for (int side = 0; const Field* given : {&joint.first, &joint.second}) {
    task.tally.weights[side] = given->weight();
    task.given[side] = given->matches();
    task.given_on_device[side++] = given->best().device_matches();
    work.given.push_back(*given);
  }
  task.lambdas = keep("lambdas", joint.lambdas, joint.first.grid(), field->lambdas);
  task.costs = keep(joint.vector_costs, field->costs);
  work.tasks.push_back(task);
  work.frames.insert(work.frames.end(),
                     {joint.frame, joint.first_reference, joint.second_reference});
  work.fields.push_back(field);
}

Pending Engine::submit(std::span<const Joint> joints, std::span<Field> fields) {
  check_count("fields", fields.size(), joints.size());
  if (joints.empty()) return {};
  if (core_->settings.partitions) {
    reject("bi-prediction needs blocks of one size; switch off partitions");
  }
  auto work = begin_submission();
  for (const Joint& joint : joints) add_joint(*work, joint);
  return start(std::move(work), core_->setup.joint_plan, fields);
}

void Engine::score(const Frame& frame, const Frame& reference,
                   std::span<const Candidate> candidates, std::span<Match> matches, Weight weight,
                   const SecondReference* second) {
  const search::Plan& plan = second != nullptr ? core_->setup.joint_plan : core_->setup.plan;
  check_count("matches", matches.size(), candidates.size());
  for (const Candidate& candidate : candidates) check_reach("predictor", candidate.predictor);
  const int rows = checked_rows(candidates, weight, second, plan.rules);
  kernels::Task task = task_for(frame, reference, aligned({}), rows);
  kernels::Scoring scoring{plan, candidates, {}, matches};
  task.tally.weights[0] = weight;
  if (second != nullptr) {
    add_second(task, second->frame, rows);
    task.tally.weights[1] = second->weight;
    scoring.others = second->vectors;
  }
  if (!candidates.empty()) core_->executor->score(task, scoring);
}

void Engine::predict(const Frame& reference, std::span<const Prediction> blocks, Weight weight,
                     const SecondReference* second) const {
  const int rows = checked_rows(blocks, weight, second, core_->setup.plan.rules);
  BlockPredictor predictor(*core_->executor, core_->setup.format, core_->source_rules,
                           core_->setup.plan.rules.depth);
  const auto add = [&](const Frame& frame, Weight by) {
    const FrameState& state = state_of(frame);
    check_on_host(state.picture);
    predictor.add_reference(state.picture, by, ready_rows(frame, rows), state.serial);
  };
  add(reference, weight);
  if (second != nullptr) add(second->frame, second->weight);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    predictor.predict(blocks[i], second != nullptr ? second->vectors[i] : Vector{});
  }
}

}  // namespace mvfield::detail
