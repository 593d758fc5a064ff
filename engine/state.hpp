// What stands behind the public handles.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include "kernels/backend.hpp"

namespace mvfield::detail {

/// Whatever an estimator made keeps this alive, and so may outlive the estimator.
struct Core {
  Settings settings;
  kernels::Setup setup;
  std::unique_ptr<kernels::Executor> executor;
  BackendInfo info;
  search::Rules source_rules;  ///< For predictions, which keep all the caller's bits.
};

/// For kernels::Prediction::Source::serial.
inline std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> serials;
  return ++serials;
}

struct FrameState {
  std::shared_ptr<const Core> core;
  std::unique_ptr<kernels::FrameStore> store;
  PictureView picture{};
  std::atomic<int> rows = 0;
  std::uint64_t serial = 0;  ///< As kernels::Prediction::Source::serial.
  std::mutex mutex{};
  std::vector<Frame> twins{};  ///< The same picture, for estimators that cannot use `store`.

  void recycle() {
    twins.clear();
    store->release();
  }
};

struct LayerState {
  const FieldState* field = nullptr;
  search::Output output{};
  Grid grid;
  std::vector<std::uint8_t> consistent;
};

/// Hints sorted by block, as search::Job wants them.
struct HintTable {
  std::vector<int> starts;
  std::vector<Vector> vectors;
  int skipped = 0;

  // Room to work in.
  struct Entry {
    int block;
    Vector vector;
  };
  std::vector<Entry> entries;
  std::vector<Hint> seeds;
  std::vector<std::uint8_t> refused;
  std::vector<int> centres_before[2];
};

/// The cheapest way to cover a square of a tree.
struct SquareChoice {
  std::uint64_t cost;
  int shape;
};

struct FieldState {
  std::shared_ptr<const Core> core;
  std::unique_ptr<kernels::FieldStore> store;
  bool joint = false;
  Rect region{};
  std::atomic<bool> finished = false;
  std::vector<LayerState> layers{};
  std::vector<Block> split{};
  std::array<std::vector<SquareChoice>, 3> choices{};  ///< From which `split` follows, by level.
  std::shared_ptr<FieldState> backward{};              ///< Until the consistency flags are set.

  // Copies of the caller's inputs, for the back end to read in its own time.
  std::vector<Vector> predictors{};
  std::vector<std::uint16_t> lambdas{};
  std::vector<std::uint16_t> costs{};
  HintTable hints{};

  void recycle() { backward.reset(); }
};

struct Submission {
  std::shared_ptr<const Core> core;
  std::unique_ptr<kernels::Batch> batch;
  std::vector<kernels::Task> tasks{};
  std::vector<Frame> frames{};
  std::vector<Field> given{};  ///< What joint tasks start from.
  std::vector<std::shared_ptr<FieldState>> fields{};

  void finish();
  void recycle() {
    tasks.clear();
    frames.clear();
    given.clear();
    fields.clear();
  }
};

/// Gives each block of each output the hints and seeds that cover its centre and that it may take.
void sort_hints(const search::Plan& plan, Rect region, const Pair& pair, HintTable& table);

/// The field's blocks of one size: with partitions, those of 16x16.
Layer uniform_layer(const Field& field);

/// Flags each block whose match, searched backwards, leads to about where the block is.
void flag_consistent(FieldState& forward, const FieldState& backward);

/// Picks the cheapest split of each tree. Of equal ones, that with the larger blocks wins.
void choose_split(FieldState& field);

}  // namespace mvfield::detail
