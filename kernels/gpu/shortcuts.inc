// Faster ways through the commonest exhaustive stages, listed as in kernels.inc. A vendor may leave
// any of them out: see Runtime::has(). 16x8 is for the last row of 16x16 blocks in 1080 lines.
// clang-format off
MVFIELD_KERNEL(tabulate_words,      kGroupThreads,  TabulateWords<Isa>)
MVFIELD_KERNEL(columns_sad8,        kGroupThreads,  ColumnScan<Isa, 8, 8>)
MVFIELD_KERNEL(columns_sad16,       kGroupThreads,  ColumnScan<Isa, 16, 16>)
MVFIELD_KERNEL(columns_sad16x8,     kGroupThreads,  ColumnScan<Isa, 16, 8>)
MVFIELD_KERNEL(tree_sad,            kTreeThreads,   TreeScan<Isa>)
MVFIELD_KERNEL(tabulate_energy16,   kGroupThreads,  TabulateEnergies<Isa, 16>)
MVFIELD_KERNEL(tabulate_energy16x8, kGroupThreads,  TabulateEnergies<Isa, 8>)
MVFIELD_KERNEL(matrix_ssd16,        kMatrixThreads, MatrixScan<Isa>)
// clang-format on
