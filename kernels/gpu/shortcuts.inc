// Faster ways through the commonest stages, listed as in kernels.inc. A vendor may leave any of
// them out: see Runtime::has(). 16x8 is for the last row of 16x16 blocks in 1080 lines.
// clang-format off
MVFIELD_KERNEL(tabulate_words,      kGroupThreads,  TabulateWords<Isa>)
MVFIELD_KERNEL(columns_sad8,        kGroupThreads,  ColumnScan<Isa, 8, 8>)
MVFIELD_KERNEL(columns_sad16,       kGroupThreads,  ColumnScan<Isa, 16, 16>)
MVFIELD_KERNEL(columns_sad16x8,     kGroupThreads,  ColumnScan<Isa, 16, 8>)
MVFIELD_KERNEL(tree_sad,            kTreeThreads,   TreeScan<Isa>)
MVFIELD_KERNEL(tabulate_energy16,   kGroupThreads,  TabulateEnergies<Isa, 16>)
MVFIELD_KERNEL(tabulate_energy16x8, kGroupThreads,  TabulateEnergies<Isa, 8>)
MVFIELD_KERNEL(matrix_ssd16,        kMatrixThreads, MatrixScan<Isa>)

MVFIELD_KERNEL(lean_sad8,   kOneWave, Steps<PackedScorer<Isa, Byte, 8, Metrics::sad>, true>)
MVFIELD_KERNEL(lean_satd16, kOneWave, Steps<PackedScorer<Isa, Byte, 16, Metrics::satd>, true>)
MVFIELD_KERNEL(steps_codec, kOneWave, Steps<PackedScorer<Isa, Byte, 64, Metrics::codec>>)
// clang-format on
