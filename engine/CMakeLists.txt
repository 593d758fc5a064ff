mvfield_sources(control backends.cpp checks.cpp cost_model.cpp engine.cpp estimator.cpp fallback.cpp
  options.cpp
  c/boundary.cpp c/draw.cpp c/estimator.cpp c/field.cpp c/options.cpp c/search.cpp c/sequence.cpp
  c/temporal.cpp)
mvfield_sources(loops consistency.cpp field.cpp hints.cpp partition_decision.cpp pixels.cpp sequence.cpp
  analysis/audit.cpp analysis/cuts.cpp analysis/dense_flow.cpp analysis/global_motion.cpp
  analysis/novelty.cpp analysis/scene_analyser.cpp analysis/thumbnails.cpp
  draw/arrows.cpp draw/canvas.cpp draw/draw.cpp draw/evidence.cpp draw/legends.cpp draw/maps.cpp
  draw/palettes.cpp draw/style.cpp
  predict/blend.cpp predict/block_predictor.cpp predict/compensate.cpp predict/probes.cpp
  predict/temporal_filter.cpp predict/temporal_rules.cpp predict/tiles.cpp)
