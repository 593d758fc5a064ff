#include "kernels/gpu/shortcuts.hpp"

#include <algorithm>

namespace mvfield::kernels::gpu {
namespace {

using search::divide_up;

/// Jobs take turns at their tables if these would need more memory.
constexpr std::size_t kMostTableBytes = std::size_t{512} << 20;

bool is_plain_scan(const StageLaunch& launch) {
  const search::Stage& stage = launch.stage;
  const auto [least, most] = stage.limits;
  const int reach = std::max({-least.x, -least.y, +most.x, +most.y});
  return stage.kind == search::StageKind::exhaustive && launch.rules.depth == 8 && !stage.chroma &&
         stage.other_slot < 0 && launch.view.costs.entries == nullptr &&
         stage.shape.block == stage.shape.step && stage.patch == Size{1, 1} &&
         reach <= kShortcutReach * search::kWholePixel;
}

/// The blocks whose sides are multiples of `side`.
Size blocks_without_remainder(const Grid& grid, int side) {
  const Rect last = grid.area(grid.count() - 1);
  return {grid.columns - (last.width % side != 0 ? 1 : 0),
          grid.rows - (last.height % side != 0 ? 1 : 0)};
}

/// How many blocks leave the fewest lanes idle. The second half of the range keeps workgroups busy
/// for long enough to repay their planning.
int blocks_for_group(int columns, int rows) {
  const int most = std::min(kColumnBlocks, kColumnRows / rows);
  const auto use = [&](int blocks) {
    return static_cast<double>(blocks * columns) / round_up(blocks * columns, kGroupThreads);
  };
  int best = most;
  for (int blocks = most - 1; 2 * blocks >= most; --blocks) {
    if (use(blocks) > use(best)) best = blocks;
  }
  return best;
}

/// A kernel that fills a table, and one that reads it.
struct TableScan {
  Kernel tabulate;
  int thread_rows;
  Kernel scan;
  Groups groups;
};

void run(const Queue& queue, const TableScan& kernels, ScanLaunch launch, int jobs,
         Storage& scratch) {
  const Size size = launch.table.size;
  const std::size_t bytes = sizeof(std::uint32_t) * size.width * size.height;
  const int at_once = static_cast<int>(std::clamp<std::size_t>(kMostTableBytes / bytes, 1, jobs));
  launch.table.words = reinterpret_cast<std::uint32_t*>(scratch.reserve(bytes * at_once));
  for (; jobs > 0; jobs -= at_once, launch.search.jobs += at_once) {
    const int count = std::min(jobs, at_once);
    queue.launch(kernels.tabulate,
                 {divide_up(size.width, 4 * kFillColumns),
                  divide_up(size.height, kernels.thread_rows * kFillRows), count},
                 launch);
    queue.launch(kernels.scan, {kernels.groups.x, kernels.groups.y, count}, launch);
    launch.search.weighted.first = launch.search.weighted.of(count);
  }
}

/// Rows of tables start on a line of the cache.
Size table_size(Size blocks, Size block, Size window) {
  return {round_up((blocks.width - 1) * block.width + window.width, 32),
          (blocks.height - 1) * block.height + window.height};
}

TableScan plan_columns(ScanLaunch& launch, Size block) {
  const search::Window& limits = launch.search.stage.limits;
  const int rows = column_turns(limits.rows(), block.height) * block.height + 1;
  launch.table.size =
      table_size(launch.blocks, block, {limits.columns() + block.width, rows + block.height - 1});
  launch.group_blocks = blocks_for_group(limits.columns(), rows);
  const Kernel wide = block.height == 8 ? Kernel::columns_sad16x8 : Kernel::columns_sad16;
  return {Kernel::tabulate_words,
          kWordRows,
          block.width == 8 ? Kernel::columns_sad8 : wide,
          {divide_up(launch.blocks.width * launch.blocks.height, launch.group_blocks)}};
}

TableScan plan_matrices(ScanLaunch& launch, Size block) {
  const search::Window& limits = launch.search.stage.limits;
  const auto [columns, rows] = launch.blocks;
  const Size read{
      matrix_tiles_across(limits.columns()) * kMatrixTile.width + 1,
      round_up(limits.rows(), kMatrixTile.height) - kMatrixTile.height + kMatrixReadRows};
  const Size size = table_size(launch.blocks, block, read);
  // An odd multiple of 64 puts the entries that neighbouring lanes read in different banks.
  launch.table.size = {round_up(size.width, 64) | 64, size.height};
  return {block.height == 8 ? Kernel::tabulate_energy16x8 : Kernel::tabulate_energy16,
          energy_rows(block.height),
          Kernel::matrix_ssd16,
          {divide_up(columns, kMatrixBlocks.width), divide_up(rows, kMatrixBlocks.height)}};
}

}  // namespace

Size scan_whole_blocks(const Queue& queue, const StageLaunch& launch, const search::Job& job,
                       int jobs, Storage& scratch) {
  const search::Stage& stage = launch.stage;
  const Grid& grid = launch.view.grid;
  // The top of a pyramid has too few blocks to repay two more launches.
  if (!is_plain_scan(launch) || stage.shape.level > 0) return {};
  const bool columns =
      stage.metric == Metric::sad && (grid.block == Size{8, 8} || grid.block == Size{16, 16});
  const bool matrices = stage.metric == Metric::ssd && grid.block == Size{16, 16} &&
                        job.lambdas == nullptr && stage.lambda <= kMatrixMostLambda;
  const auto scan_rows = [&](int first, Size blocks, Size block) {
    ScanLaunch scan{launch, blocks};
    scan.search.first_patch.row = first;
    const TableScan kernels = columns ? plan_columns(scan, block) : plan_matrices(scan, block);
    if (!queue.runtime.has(kernels.scan)) return false;
    run(queue, kernels, scan, jobs, scratch);
    return true;
  };
  const Size whole = blocks_without_remainder(grid, grid.block.width);
  if ((!columns && !matrices) || whole.width == 0 || whole.height == 0) return {};
  if (!scan_rows(0, whole, grid.block)) return {};
  const bool half_row = whole.height < grid.rows && grid.area(0, whole.height).height == 8 &&
                        scan_rows(whole.height, {whole.width, 1}, {16, 8});
  return {whole.width, whole.height + (half_row ? 1 : 0)};
}

Size scan_trees(const Queue& queue, const StageLaunch& launch, const search::Job& job, int jobs,
                std::span<const search::Stage> shapes) {
  if (!is_plain_scan(launch) || launch.stage.metric != Metric::sad ||
      launch.rules.edge == Edge::inside || !queue.runtime.has(Kernel::tree_sad)) {
    return {};
  }
  TreeLaunch trees{launch, blocks_without_remainder(launch.view.grid, 8)};
  for (int i = 0; i < search::kTreeShapes; ++i) {
    const Grid grid = search::grid_of(launch.rules.picture, shapes[i].shape, job.region);
    trees.layers[i] = {shapes[i].slot, grid.columns, grid.rows};
  }
  const int groups = divide_up(trees.blocks.width * trees.blocks.height, kTreesInGroup);
  queue.launch(Kernel::tree_sad, {groups, 1, jobs}, trees);
  return trees.blocks;
}

}  // namespace mvfield::kernels::gpu
