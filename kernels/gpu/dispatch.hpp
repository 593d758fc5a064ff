// Turns the stages of a plan into launches.
#pragma once

#include "kernels/gpu/frame.hpp"
#include "kernels/gpu/resources.hpp"

namespace mvfield::kernels::gpu {

/// Jobs that one launch can serve. They lie side by side in device memory.
struct Cohort {
  const search::Job* first;  ///< The host's copy.
  const search::Job* jobs;
  int count;
};

/// Device memory that nothing else on a queue needs any more.
struct Scratch {
  explicit Scratch(Runtime& runtime)
      : tables(runtime, Memory::device), planes(runtime, Memory::device) {}

  Storage tables;  ///< For one stage at a time.
  Storage planes;  ///< WeightedPlanes.
};

/// Whether two jobs may be in one Cohort.
bool are_alike(const search::Job& a, const search::Job& b);

StageLaunch launch_for(const search::Rules& rules, const search::Stage& stage,
                       const FrameLayout& layout, const Cohort& cohort);

void run_plan(const Queue& queue, const search::Plan& plan, const FrameLayout& layout,
              const Cohort& cohort, Scratch& scratch);

}  // namespace mvfield::kernels::gpu
