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

MVFIELD_KERNEL(lean_whole8,     kOneWave, Steps<PackedScorer<Isa, Byte, 8, Metrics::whole_sad>, true>)
MVFIELD_KERNEL(lean_whole16,    kOneWave, Steps<PackedScorer<Isa, Byte, 16, Metrics::whole_sad>, true>)
MVFIELD_KERNEL(lean_luma16,     kOneWave, Steps<PackedScorer<Isa, Byte, 16, Metrics::any_narrow>, true>)
MVFIELD_KERNEL(lean_all16,      kOneWave, Steps<PackedScorer<Isa, Byte, 16, Metrics::sad, Terms::all>, true>)
MVFIELD_KERNEL(lean_deep_sad16, kOneWave, Steps<PackedScorer<Isa, Deep, 16, Metrics::sad>, true>)
MVFIELD_KERNEL(steps_bytes16,   kOneWave, Steps<PackedScorer<Isa, Byte, 16, Metrics::any, Terms::all>, false, false>)
MVFIELD_KERNEL(steps_deep16,    kOneWave, Steps<PackedScorer<Isa, Deep, 16, Metrics::any, Terms::all>, false, false>)
MVFIELD_KERNEL(joint_sad16,     kOneWave, Join<PackedScorer<Isa, Byte, 16, Metrics::sad, Terms::joint>>)

MVFIELD_KERNEL(slim_sad,        kOneWave, Steps<PackedScorer<Isa::Slim, Byte, 16, Metrics::sad>, true>)
MVFIELD_KERNEL(slim_bytes,      kOneWave, Steps<PackedScorer<Isa::Slim, Byte, 16, Metrics::any, Terms::all>, true>)
MVFIELD_KERNEL(slim_deep,       kOneWave, Steps<PackedScorer<Isa::Slim, Deep, 16, Metrics::any, Terms::all>, true>)
// clang-format on
