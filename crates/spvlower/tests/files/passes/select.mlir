// passes: select-kernels
gpu.module @first {
  gpu.func @main() kernel { gpu.return }
  gpu.func @only() kernel { gpu.return }
}
gpu.module @"se cond" {
  gpu.func @main() kernel { gpu.return }
}
// -----
gpu.module @first [#spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>] {
  gpu.func @main() kernel { gpu.return }
  gpu.func @only() kernel { gpu.return }
}
gpu.module @"se cond" [#spirv.target_env<#spirv.vce<v1.3, [Shader, Int8], []>, #spirv.resource_limits<>>] {
  gpu.func @main() kernel { gpu.return }
}
// -----
// passes: select-kernels{module=kernels}
module @a { gpu.module @kernels { gpu.func @x() kernel { gpu.return } } }
module @b { gpu.module @kernels { gpu.func @y() kernel { gpu.return } } }
// -----
// passes: select-kernels{module=b::kernels}
module @a { gpu.module @kernels { gpu.func @x() kernel { gpu.return } } }
module @b { gpu.module @kernels { gpu.func @y() kernel { gpu.return } } }
