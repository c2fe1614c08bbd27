"""SPIR-V's numbers, and their names. Many are only here to be refused by name."""


class Names(dict[int, str]):
    """Each run of names counts up from its key, and `-` skips a number. Any other is its digits."""

    def __init__(self, runs: dict[int, str]) -> None:
        numbered = (each for first, run in runs.items() for each in enumerate(run.split(), first))
        super().__init__(each for each in numbered if each[1] != "-")

    def __missing__(self, number: int) -> str:
        return f"#{number}"


OPCODES = Names(
    {
        0: """Nop Undef SourceContinued Source SourceExtension Name MemberName String Line -
            Extension ExtInstImport ExtInst - MemoryModel EntryPoint ExecutionMode Capability -
            TypeVoid TypeBool TypeInt TypeFloat TypeVector TypeMatrix TypeImage TypeSampler
            TypeSampledImage TypeArray TypeRuntimeArray TypeStruct TypeOpaque TypePointer
            TypeFunction""",
        39: """TypeForwardPointer - ConstantTrue ConstantFalse Constant ConstantComposite
            ConstantSampler ConstantNull - SpecConstantTrue SpecConstantFalse SpecConstant
            SpecConstantComposite SpecConstantOp - Function FunctionParameter FunctionEnd
            FunctionCall - Variable ImageTexelPointer Load Store CopyMemory CopyMemorySized
            AccessChain InBoundsAccessChain PtrAccessChain ArrayLength""",
        71: """Decorate MemberDecorate DecorationGroup GroupDecorate GroupMemberDecorate -
            VectorExtractDynamic VectorInsertDynamic VectorShuffle CompositeConstruct
            CompositeExtract CompositeInsert CopyObject Transpose - SampledImage
            ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleDrefImplicitLod
            ImageSampleDrefExplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod
            ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod ImageFetch ImageGather
            ImageDrefGather ImageRead ImageWrite Image ImageQueryFormat ImageQueryOrder
            ImageQuerySizeLod ImageQuerySize ImageQueryLod ImageQueryLevels ImageQuerySamples -
            ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert
            QuantizeToF16""",
        124: """Bitcast - SNegate FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod SRem
            SMod FRem FMod VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector
            MatrixTimesMatrix OuterProduct Dot IAddCarry ISubBorrow UMulExtended SMulExtended - Any
            All IsNan IsInf""",
        164: """LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual
            UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan SLessThan
            ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual
            FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual
            FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual - - ShiftRightLogical
            ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd Not BitFieldInsert
            BitFieldSExtract BitFieldUExtract BitReverse BitCount - DPdx DPdy Fwidth DPdxFine
            DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse - - EmitVertex EndPrimitive""",
        224: """ControlBarrier MemoryBarrier - AtomicLoad AtomicStore AtomicExchange
            AtomicCompareExchange AtomicCompareExchangeWeak AtomicIIncrement AtomicIDecrement
            AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr
            AtomicXor - - Phi LoopMerge SelectionMerge Label Branch BranchConditional Switch Kill
            Return ReturnValue Unreachable""",
        317: "NoLine",
        330: "ModuleProcessed ExecutionModeId DecorateId",
        400: "CopyLogical PtrEqual PtrNotEqual PtrDiff",
        4416: "TerminateInvocation",
        4433: "ExtInstWithForwardRefsKHR",
        5380: "DemoteToHelperInvocation IsHelperInvocationEXT",
        5632: "DecorateString MemberDecorateString",
    }
)

GLSL = Names(
    {
        1: """Round RoundEven Trunc FAbs SAbs FSign SSign Floor Ceil Fract Radians Degrees Sin Cos
            Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Pow Exp Log Exp2 Log2 Sqrt
            InverseSqrt Determinant MatrixInverse Modf ModfStruct FMin UMin SMin FMax UMax SMax
            FClamp UClamp SClamp FMix IMix Step SmoothStep Fma Frexp FrexpStruct Ldexp PackSnorm4x8
            PackUnorm4x8 PackSnorm2x16 PackUnorm2x16 PackHalf2x16 PackDouble2x32 UnpackSnorm2x16
            UnpackUnorm2x16 UnpackHalf2x16 UnpackSnorm4x8 UnpackUnorm4x8 UnpackDouble2x32 Length
            Distance Cross Normalize FaceForward Reflect Refract FindILsb FindSMsb FindUMsb
            InterpolateAtCentroid InterpolateAtSample InterpolateAtOffset NMin NMax NClamp"""
    }
)

CAPABILITY_NAMES = Names(
    {
        0: """Matrix Shader Geometry Tessellation Addresses Linkage Kernel Vector16 Float16Buffer
            Float16 Float64 Int64 Int64Atomics""",
        21: """AtomicStorage Int16 TessellationPointSize GeometryPointSize ImageGatherExtended -
            StorageImageMultisample UniformBufferArrayDynamicIndexing
            SampledImageArrayDynamicIndexing StorageBufferArrayDynamicIndexing
            StorageImageArrayDynamicIndexing ClipDistance CullDistance ImageCubeArray
            SampleRateShading ImageRect SampledRect GenericPointer Int8 InputAttachment
            SparseResidency MinLod Sampled1D Image1D SampledCubeArray SampledBuffer ImageBuffer
            ImageMSArray StorageImageExtendedFormats ImageQuery DerivativeControl
            InterpolationFunction TransformFeedback GeometryStreams StorageImageReadWithoutFormat
            StorageImageWriteWithoutFormat MultiViewport - - - GroupNonUniform GroupNonUniformVote
            GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle
            GroupNonUniformShuffleRelative GroupNonUniformClustered GroupNonUniformQuad ShaderLayer
            ShaderViewportIndex""",
        4422: """FragmentShadingRateKHR SubgroupBallotKHR - - - DrawParameters
            WorkgroupMemoryExplicitLayoutKHR - - SubgroupVoteKHR - StorageBuffer16BitAccess
            UniformAndStorageBuffer16BitAccess StoragePushConstant16 StorageInputOutput16
            DeviceGroup - MultiView - VariablePointersStorageBuffer VariablePointers - -
            AtomicStorageOps - SampleMaskPostDepthCoverage StorageBuffer8BitAccess
            UniformAndStorageBuffer8BitAccess StoragePushConstant8""",
        4464: """DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE
            RoundingModeRTZ - - - RayQueryKHR UntypedPointersKHR - - - - - RayTracingKHR""",
        5013: "StencilExportEXT - - Int64ImageEXT",
        5055: "ShaderClockKHR",
        5128: "DescriptorHeapEXT",
        5254: "ShaderViewportIndexLayerEXT",
        5283: "MeshShadingEXT FragmentBarycentricKHR",
        5301: """ShaderNonUniform RuntimeDescriptorArray InputAttachmentArrayDynamicIndexing
            UniformTexelBufferArrayDynamicIndexing StorageTexelBufferArrayDynamicIndexing
            UniformBufferArrayNonUniformIndexing SampledImageArrayNonUniformIndexing
            StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing""",
        5345: "VulkanMemoryModel VulkanMemoryModelDeviceScope PhysicalStorageBufferAddresses",
        5378: "FragmentShaderPixelInterlockEXT DemoteToHelperInvocation",
        6016: "DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked DotProduct",
        6022: "CooperativeMatrixKHR",
        6033: "AtomicFloat32AddEXT",
    }
)

DECORATIONS = Names(
    {
        1: "SpecId Block BufferBlock RowMajor - ArrayStride MatrixStride",
        11: "BuiltIn - NoPerspective Flat - - - - Restrict - Volatile - Coherent NonWritable",
        30: "Location Component Index Binding DescriptorSet Offset",
        42: "NoContraction",
    }
)
"""Those that matter here. The rest are hints, or need a capability that is refused."""

BUILT_INS = Names(
    {
        0: """Position PointSize - ClipDistance CullDistance VertexId InstanceId PrimitiveId
            InvocationId Layer ViewportIndex""",
        15: """FragCoord PointCoord FrontFacing SampleId SamplePosition SampleMask - FragDepth
            HelperInvocation NumWorkgroups WorkgroupSize WorkgroupId LocalInvocationId
            GlobalInvocationId LocalInvocationIndex""",
        42: "VertexIndex InstanceIndex",
        4424: "BaseVertex BaseInstance DrawIndex",
    }
)

STORAGE_CLASSES = Names(
    {
        0: """UniformConstant Input Uniform Output Workgroup CrossWorkgroup Private Function Generic
            PushConstant AtomicCounter Image StorageBuffer"""
    }
)

MODES = Names(
    {
        6: """PixelCenterInteger OriginUpperLeft OriginLowerLeft EarlyFragmentTests PointMode Xfb
            DepthReplacing - DepthGreater DepthLess DepthUnchanged LocalSize""",
        38: "LocalSizeId",
    }
)

DIMENSIONS = Names({0: "1D 2D 3D Cube Rect Buffer SubpassData"})

IMAGE_FORMATS = Names(
    {
        0: """Unknown Rgba32f Rgba16f R32f Rgba8 Rgba8Snorm Rg32f Rg16f R11fG11fB10f R16f Rgba16
            Rgb10A2 Rg16 Rg8 R16 R8 Rgba16Snorm Rg16Snorm Rg8Snorm R16Snorm R8Snorm Rgba32i Rgba16i
            Rgba8i R32i Rg32i Rg16i Rg8i R16i R8i Rgba32ui Rgba16ui Rgba8ui R32ui Rgb10a2ui Rg32ui
            Rg16ui Rg8ui R16ui R8ui R64ui R64i"""
    }
)
