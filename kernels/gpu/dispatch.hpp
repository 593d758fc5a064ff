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

/// Whether two jobs may be in one Cohort.
bool are_alike(const search::Job& a, const search::Job& b);

StageLaunch launch_for(const search::Rules& rules, const search::Stage& stage,
                       const FrameLayout& layout, const Cohort& cohort);

/// `scratch` is device memory that nothing else on the queue needs any more.
void run_plan(const Queue& queue, const search::Plan& plan, const FrameLayout& layout,
              const Cohort& cohort, Storage& scratch);

}  // namespace mvfield::kernels::gpu
