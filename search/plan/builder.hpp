// Assembles a plan: sizes its fields, links its stages, and scales their numbers to the settings.
#pragma once

#include "search/plan/moves.hpp"
#include "search/plan/plan.hpp"

namespace mvfield::search {

/// A field that some stage writes.
struct Slot {
  int start = -1;
  Shape shape{};
};

/// What a method or preset says about a stage. The builder derives the rest.
struct Draft {
  StageKind kind = StageKind::steps;
  Shape shape{};
  int precision = kWholePixel;
  Slot prior{};
  Moves moves{};
  Size patch{1, 1};
  PredictorRule predictor = PredictorRule::median;
  bool coupled = false;
  int caution = 0;             ///< For a coupled stage with a prior field.
  int lambda_sixteenths = 16;  ///< The stage's share of the user's lambda.
  bool guide = false;          ///< It only steers later stages, so luma SAD will do.
  bool on_detail = false;      ///< See Stage.
};

class Builder {
 public:
  Builder(const Format& format, const Settings& settings);

  const Settings& settings() const { return settings_; }
  Size picture() const { return plan_.rules.picture; }
  int range() const { return settings_.range.value_or(0); }
  int precision() const { return kWholePixel / settings_.subpel.value_or(1); }
  Shape main_shape() const;

  /// Outputs must be reserved before any stage is added.
  Slot add_output(const Shape& shape);
  void reserve_intra_outputs();
  const std::vector<Output>& outputs() const { return plan_.outputs; }

  Slot reserve(const Shape& shape);
  /// Adds a stage that writes to `target`, or to a new field if there is none.
  Slot add(const Draft& draft, Slot target = {});
  Stage& last() { return plan_.stages.back(); }

  /// Stages added while this is on run only for jobs that need predictors.
  void set_seeding(bool seeding) { seeding_ = seeding; }

  /// `scoring` is the kind of Plan::scoring.
  Plan finish(StageKind scoring = StageKind::steps) &&;

 private:
  Stage stage_for(const Draft& draft) const;
  void link(Stage& stage, const Draft& draft) const;
  Window limits_at(int level, int precision) const;
  const Stage* writer_of(Slot slot) const;
  int hint_table_of(const Shape& shape) const;

  Settings settings_;
  Plan plan_;
  bool seeding_ = false;
};

}  // namespace mvfield::search
