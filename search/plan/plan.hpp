// The planner: settings in, stages out.
#pragma once

#include <vector>

#include "mvfield/picture.hpp"
#include "mvfield/settings.hpp"
#include "search/rules/stage.hpp"

namespace mvfield::search {

/// A layer of the finished field.
struct Output {
  Shape shape;
  int slot;
  int intra_slot = -1;
  int hint_table = -1;
};

struct Plan {
  Rules rules;
  std::vector<Stage> stages;
  std::vector<Output> outputs;
  Stage scoring;  ///< Defines the cost of the caller's own candidates.
  int levels = 1;
  int detail_levels = 0;
  int output_matches = 0;  ///< The outputs come first among a job's matches,
  int total_matches = 0;   ///< and the stages' working fields follow.
  int hint_starts = 0;     ///< The length of Job::hint_starts.
};

/// These take settings that are resolved().
Rules rules_for(const Format& format, const Settings& settings);
Plan make_plan(const Format& format, const Settings& settings);

/// The plan of Estimator::refine_jointly(). Its two outputs must be filled before it runs.
Plan make_joint_plan(const Format& format, const Settings& settings);

/// The luma rows of either frame that the plan may read for a region.
int rows_needed(const Plan& plan, Rect region);

}  // namespace mvfield::search
