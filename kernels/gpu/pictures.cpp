#include "kernels/gpu/pictures.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "kernels/gpu/picture_launches.hpp"

namespace mvfield::kernels::gpu {
namespace {

Groups tiling(Size size, std::size_t planes = 1) {
  return {search::divide_up(size.width, kFillColumns), search::divide_up(size.height, kFillRows),
          static_cast<int>(planes)};
}

std::size_t stored_bytes(const Component& plane) {
  return static_cast<std::size_t>(plane.row_bytes()) * plane.size.height;
}

std::size_t plain_bytes(const Component& plane) {
  return static_cast<std::size_t>(plane.size.width) * plane.size.height * plane.bytes;
}

/// A driver copies no rows that lie bottom-up, except one by one.
void pack_rows(const Queue& queue, const Component& from, void* to) {
  const auto bytes = static_cast<std::size_t>(from.row_bytes());
  const int rows = from.stride > 0 ? from.size.height : 1;
  for (int y = 0; y < from.size.height; y += rows) {
    queue.runtime.copy(
        static_cast<std::byte*>(to) + y * bytes,
        {from.row(y), bytes, static_cast<std::size_t>(rows), static_cast<std::size_t>(from.stride)},
        queue.stream);
  }
}

/// Only the driver's copies reach the host's memory and other contexts', so the kernel works
/// between two of them.
void unpack(const Queue& queue, const PlaneCopy& copy, std::byte* scratch) {
  PlaneCopy launch{copy.from, scratch + stored_bytes(copy.from)};
  launch.from.data = scratch;
  launch.from.stride = copy.from.row_bytes();
  pack_rows(queue, copy.from, scratch);
  queue.launch(Kernel::unpack, tiling(copy.from.size), launch);
  queue.runtime.copy(copy.to, {launch.to, plain_bytes(copy.from)}, queue.stream);
}

std::size_t vector_bytes(const Neighbourhood& around) {
  return sizeof(Vector) * around.count * around.block_count();
}

template <class T>
const T* upload(const Queue& queue, const T* values, std::size_t bytes, void* to) {
  if (bytes > 0) queue.runtime.copy(to, {values, bytes}, queue.stream);
  return static_cast<const T*>(to);
}

/// Calls visit(index of the first, run) on runs of at most `most`.
template <class T, class Visit>
void in_runs(std::span<const T> all, std::size_t most, const Visit& visit) {
  for (std::size_t first = 0; first < all.size(); first += most) {
    visit(first, all.subspan(first, std::min(most, all.size() - first)));
  }
}

}  // namespace

/// Calls work(queue, scratch), and waits. If it fails, none of it is left running.
template <class Work>
void GpuPlaneKernels::at_a_desk(std::size_t scratch_bytes, const Work& work) {
  const auto desk = desks_.take([&] { return Desk(runtime_); });
  try {
    desk->queue.follow(callers_, desk->event);
    // Growing makes the whole device wait, so it should be rare.
    work(desk->queue, desk->scratch.reserve(std::bit_ceil(std::max(scratch_bytes, 4UL << 20))));
  } catch (...) {
    wait_quietly<Stream>(runtime_, desk->stream);
    throw;
  }
  runtime_.wait(desk->queue.stream);
}

/// Calls work(queue, where the results go on the device), and brings them to the host. The spare
/// bytes follow the results.
template <class T, class Work>
void GpuPlaneKernels::fetch(std::span<T> results, const Work& work, std::size_t spare_bytes) {
  if (results.empty()) return;
  at_a_desk(results.size_bytes() + spare_bytes, [&](const Queue& queue, std::byte* scratch) {
    work(queue, reinterpret_cast<T*>(scratch));
    // A copy to pageable memory would hold up other threads' calls while it waits for the kernel.
    runtime_.wait(queue.stream);
    runtime_.copy(results.data(), {scratch, results.size_bytes()}, queue.stream);
  });
}

void GpuPlaneKernels::copy(std::span<const PlaneCopy> copies) {
  std::size_t room = 0;
  for (const auto& [from, to] : copies) {
    if (!from.is_plain()) room = std::max(room, stored_bytes(from) + plain_bytes(from));
  }
  at_a_desk(room, [&](const Queue& queue, std::byte* scratch) {
    for (const PlaneCopy& copy : copies) {
      copy.from.is_plain() ? pack_rows(queue, copy.from, copy.to) : unpack(queue, copy, scratch);
    }
  });
}

void GpuPlaneKernels::digest(std::span<const Digest::Input> inputs,
                             std::span<std::uint32_t> digests) {
  fetch(digests, [&](const Queue& queue, std::uint32_t* results) {
    in_runs(inputs, DigestLaunch::kCapacity, [&](std::size_t first, auto run) {
      DigestLaunch launch{.digests = results + first};
      std::ranges::copy(run, launch.inputs);
      queue.launch(Kernel::digest, {static_cast<int>(run.size())}, launch);
    });
  });
}

std::uint64_t GpuPlaneKernels::squared_error(const Component& first, const Component& second) {
  std::vector<std::uint64_t> rows(first.size.height);
  fetch(std::span(rows), [&](const Queue& queue, std::uint64_t* results) {
    queue.launch(Kernel::squared_error, {first.size.height}, ErrorLaunch{first, second, results});
  });
  return std::reduce(rows.begin(), rows.end());
}

void GpuPlaneKernels::sum_squares(std::span<const Component> planes, int side,
                                  std::span<std::uint32_t> sums) {
  fetch(sums, [&](const Queue& queue, std::uint32_t* results) {
    const Size squares{planes[0].size.width / side, planes[0].size.height / side};
    in_runs(planes, SquaresLaunch::kCapacity, [&](std::size_t first, auto run) {
      SquaresLaunch launch{{}, side, squares, results + first * squares.width * squares.height};
      std::ranges::copy(run, launch.planes);
      queue.launch(Kernel::sum_squares, tiling(squares, run.size()), launch);
    });
  });
}

void GpuPlaneKernels::compensate(std::span<const Compensation> components,
                                 std::span<const Vector> vectors) {
  at_a_desk(vectors.size_bytes(), [&](const Queue& queue, std::byte* scratch) {
    runtime_.copy(scratch, {vectors.data(), vectors.size_bytes()}, queue.stream);
    for (const Compensation& component : components) {
      queue.launch(Kernel::compensate, tiling(component.to.size),
                   CompensateLaunch{component, reinterpret_cast<const Vector*>(scratch)});
    }
  });
}

void GpuPlaneKernels::blend(std::span<const Blend> planes) {
  const Neighbourhood& around = planes[0].around;
  const std::size_t bytes = vector_bytes(around),
                    tuning_bytes = sizeof(BlendTuning) * around.block_count();
  at_a_desk(bytes + planes.size() * tuning_bytes, [&](const Queue& queue, std::byte* scratch) {
    const Vector* vectors = upload(queue, around.vectors, bytes, scratch);
    for (std::byte* next = scratch + bytes; Blend plane : planes) {
      plane.around.vectors = vectors;
      plane.tunings = upload(queue, plane.tunings, tuning_bytes, next);
      next += tuning_bytes;
      queue.launch(Kernel::blend,
                   {search::divide_up(plane.to.size.width, kBlendedSide),
                    search::divide_up(plane.to.size.height, kBlendedSide)},
                   plane);
    }
  });
}

void GpuPlaneKernels::probe(std::span<const Probing> planes, std::span<NoiseProbe> probes) {
  const Neighbourhood& around = planes[0].around;
  const auto launch = [&](const Queue& queue, NoiseProbe* next) {
    const Vector* vectors =
        upload(queue, around.vectors, vector_bytes(around), next + probes.size());
    for (Probing plane : planes) {
      plane.around.vectors = vectors;
      queue.launch(Kernel::probe_noise, {search::divide_up(plane.count(), kProbesInAGroup)},
                   ProbeLaunch{plane, next});
      next += plane.count();
    }
  };
  fetch(probes, launch, vector_bytes(around));
}

}  // namespace mvfield::kernels::gpu
