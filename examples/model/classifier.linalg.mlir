// A classifier of two layers, softmax(relu(x * w1 + b1) * w2), for a batch of any size.
// classifier.mlir is made from this by the command in docs/pipelines.md.
#each = affine_map<(row, column) -> (row, column)>
#by_row = affine_map<(row, column) -> (row)>
#by_column = affine_map<(row, column) -> (column)>

func.func @main(%x: tensor<?x16xf32>, %w1: tensor<16x32xf32>, %b1: tensor<32xf32>, %w2: tensor<32x4xf32>)
    -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant -3.40282347e38 : f32
  %batch = tensor.dim %x, %c0 : tensor<?x16xf32>

  %wide = tensor.empty(%batch) : tensor<?x32xf32>
  %wide_zeros = linalg.fill ins(%zero : f32) outs(%wide : tensor<?x32xf32>) -> tensor<?x32xf32>
  %sums = linalg.matmul ins(%x, %w1 : tensor<?x16xf32>, tensor<16x32xf32>)
                        outs(%wide_zeros : tensor<?x32xf32>) -> tensor<?x32xf32>
  %hidden = linalg.generic {indexing_maps = [#by_column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%b1 : tensor<32xf32>) outs(%sums : tensor<?x32xf32>) {
  ^bb0(%bias: f32, %sum: f32):
    %biased = arith.addf %sum, %bias : f32
    %active = arith.maxnumf %biased, %zero : f32
    linalg.yield %active : f32
  } -> tensor<?x32xf32>

  %narrow = tensor.empty(%batch) : tensor<?x4xf32>
  %narrow_zeros = linalg.fill ins(%zero : f32) outs(%narrow : tensor<?x4xf32>) -> tensor<?x4xf32>
  %scores = linalg.matmul ins(%hidden, %w2 : tensor<?x32xf32>, tensor<32x4xf32>)
                          outs(%narrow_zeros : tensor<?x4xf32>) -> tensor<?x4xf32>

  // Taking each row's greatest score away keeps `exp` from overflowing.
  %rows = tensor.empty(%batch) : tensor<?xf32>
  %lowests = linalg.fill ins(%lowest : f32) outs(%rows : tensor<?xf32>) -> tensor<?xf32>
  %peaks = linalg.reduce { arith.maxnumf } ins(%scores : tensor<?x4xf32>) outs(%lowests : tensor<?xf32>) dimensions = [1]
  %weights = linalg.generic {indexing_maps = [#by_row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%peaks : tensor<?xf32>) outs(%scores : tensor<?x4xf32>) {
  ^bb0(%peak: f32, %score: f32):
    %shifted = arith.subf %score, %peak : f32
    %weight = math.exp %shifted : f32
    linalg.yield %weight : f32
  } -> tensor<?x4xf32>
  %row_zeros = linalg.fill ins(%zero : f32) outs(%rows : tensor<?xf32>) -> tensor<?xf32>
  %totals = linalg.reduce { arith.addf } ins(%weights : tensor<?x4xf32>) outs(%row_zeros : tensor<?xf32>) dimensions = [1]
  %shares = linalg.generic {indexing_maps = [#by_row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%totals : tensor<?xf32>) outs(%weights : tensor<?x4xf32>) {
  ^bb0(%total: f32, %weight: f32):
    %share = arith.divf %weight, %total : f32
    linalg.yield %share : f32
  } -> tensor<?x4xf32>
  return %shares : tensor<?x4xf32>
}
