!data = !spirv.struct<Data, (vector<4xf32> [0, UserTypeGOOGLE={name = "scale"}], !spirv.rtarray<i32, stride=4> [16]), Block>
!buffer = !spirv.ptr<!data, StorageBuffer>
!word = !spirv.ptr<i32, StorageBuffer>
!sampler = !spirv.struct<(i1), UserTypeGOOGLE={instruction = "TypeSampler"}>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Int64], []> {
  "spirv.mlir.declare"() <{instruction = "Source", operands = ["GLSL", 450 : i32, "main.comp"]}> : () -> ()
  spirv.SpecConstant @count spec_id(3) = 8 : i32
  spirv.SpecConstantComposite @pair (@count, @count) : vector<2xi32>
  spirv.GlobalVariable @data bind(0, 1) {restrict} : !buffer
  spirv.GlobalVariable @nearest bind(0, 2) : !spirv.ptr<!sampler, UniformConstant>
  spirv.GlobalVariable @id built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @table {initial_value = [1.5 : f32, -0.0 : f32]} : !spirv.ptr<!spirv.array<2 x f32>, Private>
  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1 : i32
    %ids = spirv.mlir.addressof @id : !spirv.ptr<vector<3xi32>, Input>
    %data = spirv.mlir.addressof @data : !buffer
    %count = spirv.mlir.referenceof @count : i32
    %limit = spirv.SpecConstantOperation wraps "spirv.IAdd"(%count, %one) : (i32, i32) -> i32
    %all = spirv.Load "Input" %ids : vector<3xi32>
    %x = spirv.CompositeExtract %all[0 : i32] : vector<3xi32>
    %sum = spirv.mlir.loop control(DontUnroll) -> i32 {
      spirv.Branch ^header(%zero, %x : i32, i32)
    ^header(%i: i32, %total: i32):
      %more = spirv.ULessThan %i, %limit : i32
      spirv.BranchConditional %more [9, 1], ^body, ^merge(%total : i32)
    ^body:
      %done = spirv.IEqual %i, %x : i32
      "spirv.SelectionMerge"() <{merge_block = 1 : i32, selection_control = #spirv.selection_control<None>}> : () -> ()
      spirv.BranchConditional %done, ^merge(%i : i32), ^rest
    ^rest:
      "spirv.Label"() <{label = 1 : i32}> : () -> ()
      %step = spirv.FunctionCall @choose(%i) : (i32) -> i32
      spirv.Branch ^continue
    ^continue:
      %next = spirv.IAdd %i, %one : i32
      %grown = spirv.IAdd %total, %step {relaxed_precision, name = "grown"} : i32
      spirv.Branch ^header(%next, %grown : i32, i32)
    ^merge(%result: i32):
      spirv.mlir.merge %result : i32
    }
    %slot = spirv.AccessChain %data[%one, %x] : !buffer, i32, i32 -> !word
    spirv.Store "StorageBuffer" %slot, %sum ["Volatile|Aligned", 4] : i32
    %old = spirv.AtomicIAdd <Device> <None> %slot, %one : !word
    spirv.ControlBarrier <Workgroup>, <Workgroup>, <AcquireRelease|WorkgroupMemory>
    spirv.Return
  }
  spirv.func @choose(%n: i32) -> i32 "DontInline" {
    %wide = spirv.UConvert %n : i32 to i64
    %seven = spirv.Constant 7 : i32
    %chosen = spirv.mlir.selection control(DontFlatten) -> i32 {
      spirv.Switch %wide : i64, [default: ^merge(%n : i32), 4294967296: ^other, -1: ^other, 2: ^merge(%n : i32)]
    ^other:
      %least = spirv.GL.UMin %n, %seven : i32
      spirv.Branch ^merge(%least : i32)
    ^merge(%value: i32):
      spirv.mlir.merge %value : i32
    }
    spirv.ReturnValue %chosen : i32
  }
  spirv.EntryPoint "GLCompute" @main, @id
  spirv.ExecutionMode @main "LocalSize", 8, 1, 1
}
