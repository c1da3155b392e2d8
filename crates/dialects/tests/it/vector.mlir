// Every op of the vector dialect, as the body of the function in vector.rs.
%0 = vector.broadcast %v : !v to !t
%1 = vector.extract %t[1, %i] : f32 from !t
%2 = vector.insert %v, %t[%i] : !v into !t
%3 = vector.extract_strided_slice %t {offsets = [1], sizes = [1], strides = [1]} : !t to vector<1x4xf32>
%4 = vector.insert_strided_slice %v, %t {offsets = [1, 0], strides = [1]} : !v into !t
%5 = vector.shuffle %v, %v [7, -1, 0] : !v, !v
%6 = vector.interleave %v, %v : !v -> vector<8xf32>
%7:2 = vector.deinterleave %t : !t -> vector<2x2xf32>
%8 = vector.from_elements %x, %x : vector<2xf32>
%9:4 = vector.to_elements %v : !v
%10 = vector.step : vector<4xindex>
%11 = vector.transpose %t, [1, 0] : !t to vector<4x2xf32>
%12 = vector.shape_cast %t : !t to vector<8xf32>
%13 = vector.bitcast %t : !t to vector<2x16xi8>
%14 = vector.fma %v, %v, %v : !v
%15 = vector.reduction <maxnumf>, %v, %x fastmath<nnan> : !v into f32
%16 = vector.multi_reduction <add>, %t, %v [0] : !t to !v
%17:2 = vector.scan <mul>, %t, %v {inclusive = true, reduction_dim = 0 : i64} : !t, !v
%18 = vector.outerproduct %8, %v, %t {kind = #vector.kind<maximumf>} : vector<2xf32>, !v
%19 = vector.outerproduct %v, %x : !v, f32
%20 = vector.contract {
  indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
  iterator_types = ["parallel", "reduction"]} %t, %v, %8 : !t, !v into vector<2xf32>
%21 = vector.create_mask %i : !k
%22 = vector.constant_mask [1, 3] : vector<2x4xi1>
%23 = vector.mask %k { vector.reduction <add>, %v : !v into f32 } : !k -> f32
%24 = vector.mask %k, %v { vector.transfer_read %m[%i, %i], %x : !m, !v } : !k -> !v
vector.mask %k { vector.transfer_write %v, %m[%i, %i] : !v, !m } : !k
%25 = vector.load %m[%i, %i] : !m, !t
vector.store %v, %m[%i, %i] {alignment = 16} : !m, !v
%26 = vector.transfer_read %m[%i, %i], %x, %k
  {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, i)>} : !m, !t
vector.transfer_write %t, %m[%i, %i], %22 {in_bounds = [false, true]} : !t, !m
%27 = vector.maskedload %m[%i, %i], %k, %v : !m, !k, !v into !v
vector.maskedstore %m[%i, %i], %k, %v : !m, !k, !v
%28 = vector.expandload %m[%i, %i], %k, %v : !m, !k, !v into !v
vector.compressstore %m[%i, %i], %k, %v : !m, !k, !v
%29 = vector.gather %m[%i, %i][%n], %k, %v : !m, vector<4xi32>, !k, !v into !v
vector.scatter %m[%i, %i][%n], %k, %v : !m, vector<4xi32>, !k, !v
%30 = memref.alloca() : memref<2x4xf32>
%31 = vector.type_cast %30 : memref<2x4xf32> to memref<!t>
