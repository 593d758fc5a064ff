#include <string>

#include "engine/engine.hpp"
#include "kernels/backend.hpp"
#include "mvfield/buffer.hpp"
#include "mvfield/error.hpp"
#include "mvfield/estimator.hpp"
#include "search/rules/stage.hpp"

namespace mvfield {

void Pending::wait() {
  if (work_) std::exchange(work_, nullptr)->finish();
}

Pending& Pending::operator=(Pending&& other) noexcept {
  Pending taken(std::move(other));
  work_.swap(taken.work_);
  return *this;
}

Pending::~Pending() {
  try {
    wait();
  } catch (...) {  // Its fields stay unfinished, and say so when they are read.
  }
}

Estimator::Estimator(const Format& format, const Settings& settings, const Execution& execution)
    : engine_(std::make_shared<detail::Engine>(format, settings, execution)) {}

const Format& Estimator::format() const { return engine_->core().setup.format; }

const Settings& Estimator::settings() const { return engine_->core().settings; }

const BackendInfo& Estimator::backend() const {
  const BackendInfo* successor = engine_->core().executor->successor();
  return successor != nullptr ? *successor : engine_->core().info;
}

Grid Estimator::grid(Rect region) const {
  return search::grid_of(format().size, engine_->core().setup.plan.outputs.front().shape,
                         engine_->aligned(region));
}

int Estimator::batch_size() const { return engine_->core().executor->batch_size(); }

std::string Estimator::slow_path() const { return engine_->core().executor->slow_path(); }

Frame Estimator::prepare(const PictureView& picture) const {
  Frame frame = prepare_by_rows(picture);
  rows_ready(frame, format().size.height);
  return frame;
}

Frame Estimator::prepare_by_rows(const PictureView& picture) const {
  return engine_->begin_frame(picture);
}

void Estimator::rows_ready(const Frame& frame, int rows) const {
  engine_->extend_frame(frame, rows);
}

int Estimator::rows_needed(Rect region) const { return engine_->rows_needed(region); }

Field Estimator::estimate(const Pair& pair) const {
  Field field;
  estimate({&pair, 1}, {&field, 1});
  return field;
}

void Estimator::estimate(std::span<const Pair> pairs, std::span<Field> fields) const {
  submit(pairs, fields).wait();
}

Pending Estimator::submit(std::span<const Pair> pairs, std::span<Field> fields) const {
  return engine_->submit(pairs, fields);
}

Field Estimator::refine_jointly(const Joint& joint) const {
  Field field;
  engine_->submit(std::span(&joint, 1), {&field, 1}).wait();
  return field;
}

Pending Estimator::submit_jointly(std::span<const Joint> joints, std::span<Field> fields) const {
  return engine_->submit(joints, fields);
}

void Estimator::score(const Frame& frame, const Frame& reference,
                      std::span<const Candidate> candidates, std::span<Match> matches,
                      Weight weight) const {
  engine_->score(frame, reference, candidates, matches, weight, nullptr);
}

void Estimator::score(const Frame& frame, const Frame& reference,
                      std::span<const Candidate> candidates, std::span<Match> matches,
                      Weight weight, const SecondReference& second) const {
  engine_->score(frame, reference, candidates, matches, weight, &second);
}

Field Estimator::field_of(std::span<const Match> matches, Weight weight) const {
  return engine_->field_of(matches, weight);
}

void Estimator::predict(const Frame& reference, std::span<const Prediction> blocks,
                        Weight weight) const {
  engine_->predict(reference, blocks, weight, nullptr);
}

void Estimator::predict(const Frame& reference, std::span<const Prediction> blocks, Weight weight,
                        const SecondReference& second) const {
  engine_->predict(reference, blocks, weight, &second);
}

Buffer Estimator::allocate(std::size_t bytes, Memory memory) const {
  // The buffer keeps the back end alive.
  return Buffer({engine_->core().executor->allocate(bytes, memory).release(),
                 [engine = engine_](detail::Allocation* allocation) { delete allocation; }});
}

namespace {

void require_within(std::size_t offset, std::size_t count, std::size_t size) {
  if (offset <= size && count <= size - offset) return;
  throw InvalidArgument(std::to_string(count) + " bytes at offset " + std::to_string(offset) +
                        " do not fit a buffer of " + std::to_string(size));
}

}  // namespace

std::byte* Buffer::data() const { return memory_ ? memory_->bytes().data() : nullptr; }

std::size_t Buffer::size() const { return memory_ ? memory_->bytes().size() : 0; }

Memory Buffer::memory() const { return memory_ ? memory_->memory() : Memory::host; }

void Buffer::write(std::size_t offset, std::span<const std::byte> bytes) {
  require_within(offset, bytes.size(), size());
  if (!bytes.empty()) memory_->copy(data() + offset, bytes.data(), bytes.size());
}

void Buffer::read(std::size_t offset, std::span<std::byte> bytes) const {
  require_within(offset, bytes.size(), size());
  if (!bytes.empty()) memory_->copy(bytes.data(), data() + offset, bytes.size());
}

}  // namespace mvfield
