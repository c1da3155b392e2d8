//! The library as an embedder uses it.

mod builders;
mod compiler;
mod diagnostics;
mod files;
mod growth;
mod ops_page;
mod reflection;
mod released;
mod targets;
mod threads;

/// A module with one kernel, `main`. In `body`, `%i` is the global id.
fn kernel(arguments: &str, body: &str) -> String {
    format!(
        "gpu.module @kernels {{
           gpu.func @main({arguments}) kernel attributes {{known_block_size = array<i32: 4, 2, 1>}} {{
             %i = gpu.global_id x
             {body}
             gpu.return
           }}
         }}"
    )
}
