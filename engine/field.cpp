#include "mvfield/field.hpp"

#include <algorithm>

#include "engine/checks.hpp"
#include "engine/state.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace {

void require_finished(const detail::FieldState& field) {
  if (!field.finished)
    throw InvalidArgument("the field is not finished; call Pending::wait() first");
}

const Match* host_matches(const detail::FieldState& field) {
  require_finished(field);
  if (field.core->setup.execution.fields_on_device) {
    throw InvalidArgument("the field was left on the device; read device_matches() instead");
  }
  return field.store->matches();
}

void require_index(const char* what, int index, int count) {
  if (index >= 0 && index < count) return;
  detail::reject("there is no {} {}; the field has {}", what, index, count);
}

}  // namespace

const Grid& Layer::grid() const { return state_->grid; }

std::span<const Match> Layer::matches() const {
  return {host_matches(*state_->field) + state_->output.slot,
          static_cast<std::size_t>(state_->grid.count())};
}

void Layer::copy_vectors(std::span<Vector> vectors) const {
  detail::check_count("vectors", vectors.size(), matches().size());
  std::ranges::transform(matches(), vectors.begin(), &Match::vector);
}

const Match* Layer::device_matches() const {
  const Match* all = state_->field->store->device_matches();
  return all != nullptr ? all + state_->output.slot : nullptr;
}

Block Layer::block(int index) const {
  require_index("block", index, grid().count());
  const Match* all = host_matches(*state_->field) + index;
  const search::Output& output = state_->output;
  return {grid().area(index), all[output.slot],
          output.intra_slot >= 0 ? all[output.intra_slot].cost : 0,
          !state_->consistent.empty() && state_->consistent[index] != 0};
}

const detail::FieldState& Field::state() const {
  if (!state_) throw InvalidArgument("the field is empty; get one from Estimator::estimate()");
  return *state_;
}

const Settings& Field::settings() const { return state().core->settings; }

int Field::layer_count() const { return static_cast<int>(state().layers.size()); }

Layer Field::layer(int index) const {
  require_index("layer", index, layer_count());
  return Layer(state().layers[index]);
}

bool Field::is_joint() const { return state().joint; }

std::uint64_t Field::margin(int block) const {
  if (state().joint || settings().candidates < 2) {
    throw InvalidArgument("the field has no runner-up; ask for two candidates or more");
  }
  const std::uint64_t second = layer(1).block(block).match.cost;
  return second == kNoCost ? kNoCost : second - matches()[block].cost;
}

std::span<const Block> Field::split() const {
  host_matches(state());
  return state().split;
}

Weight Field::weight(int reference) const {
  require_index("reference", reference, state().joint ? 2 : 1);
  require_finished(state());
  return state().store->tally().weights[reference];
}

std::uint64_t Field::candidates_scored() const {
  require_finished(state());
  return state().store->tally().scored;
}

int Field::skipped_hints() const { return state().hints.skipped; }

Layer detail::uniform_layer(const Field& field) {
  return field.layer(field.settings().partitions ? field.layer_count() - 4 : 0);
}

}  // namespace mvfield
