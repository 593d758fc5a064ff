mvfield_sources(engine backends.cpp checks.cpp consistency.cpp cost_model.cpp engine.cpp
  estimator.cpp fallback.cpp field.cpp hints.cpp options.cpp partition_decision.cpp)
mvfield_sources(analysis analysis/audit.cpp analysis/cuts.cpp analysis/dense_flow.cpp
  analysis/global_motion.cpp analysis/novelty.cpp analysis/scene_analyser.cpp
  analysis/thumbnails.cpp)
mvfield_sources(sequence pixels.cpp sequence.cpp c/sequence.cpp)
mvfield_sources(predict predict/block_predictor.cpp predict/compensate.cpp predict/tiles.cpp)
mvfield_sources(temporal predict/blend.cpp predict/probes.cpp predict/temporal_filter.cpp
  predict/temporal_rules.cpp c/temporal.cpp)
mvfield_sources(draw draw/arrows.cpp draw/canvas.cpp draw/draw.cpp draw/evidence.cpp draw/legends.cpp draw/maps.cpp
  draw/palettes.cpp draw/style.cpp)
mvfield_sources(c c/boundary.cpp c/draw.cpp c/estimator.cpp c/field.cpp c/options.cpp c/search.cpp)
