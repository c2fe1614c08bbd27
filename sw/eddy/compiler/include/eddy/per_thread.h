// With `--default-stream per-thread`, a file calls twins of these, whose stream 0 is the thread's own.
// The assembler renames them, since a `.cu` file's declarations are precompiled.
#pragma once

#ifndef __CUDA_ARCH__
#define EDDY_TWIN(name) __asm__(".set " #name ", " #name "_ptsz");
EDDY_TWIN(cudaMallocAsync) EDDY_TWIN(cudaFreeAsync) EDDY_TWIN(cudaMallocFromPoolAsync)
EDDY_TWIN(cudaMemcpy) EDDY_TWIN(cudaMemcpyAsync) EDDY_TWIN(cudaMemcpy2D)
EDDY_TWIN(cudaMemcpy2DAsync) EDDY_TWIN(cudaMemcpy3D) EDDY_TWIN(cudaMemcpy3DAsync)
EDDY_TWIN(cudaMemcpyPeer) EDDY_TWIN(cudaMemcpyPeerAsync) EDDY_TWIN(cudaMemset)
EDDY_TWIN(cudaMemsetAsync) EDDY_TWIN(cudaMemset2D) EDDY_TWIN(cudaMemset2DAsync)
EDDY_TWIN(cudaMemset3D) EDDY_TWIN(cudaMemset3DAsync) EDDY_TWIN(cudaMemcpyToSymbol)
EDDY_TWIN(cudaMemcpyToSymbolAsync) EDDY_TWIN(cudaMemcpyFromSymbol)
EDDY_TWIN(cudaMemcpyFromSymbolAsync) EDDY_TWIN(cudaStreamSynchronize) EDDY_TWIN(cudaStreamQuery)
EDDY_TWIN(cudaStreamWaitEvent) EDDY_TWIN(cudaStreamAddCallback) EDDY_TWIN(cudaLaunchHostFunc)
EDDY_TWIN(cudaEventRecord) EDDY_TWIN(cudaEventRecordWithFlags) EDDY_TWIN(cudaLaunchKernel)
EDDY_TWIN(cudaLaunchCooperativeKernel) EDDY_TWIN(cudaStreamBeginCapture)
EDDY_TWIN(cudaStreamEndCapture) EDDY_TWIN(cudaStreamIsCapturing) EDDY_TWIN(cudaGraphLaunch)
EDDY_TWIN(cuMemcpy) EDDY_TWIN(cuMemcpyHtoD) EDDY_TWIN(cuMemcpyDtoH) EDDY_TWIN(cuMemcpyDtoD)
EDDY_TWIN(cuMemcpyAsync) EDDY_TWIN(cuMemcpyHtoDAsync) EDDY_TWIN(cuMemcpyDtoHAsync)
EDDY_TWIN(cuMemcpyDtoDAsync) EDDY_TWIN(cuMemsetD8) EDDY_TWIN(cuMemsetD16) EDDY_TWIN(cuMemsetD32)
EDDY_TWIN(cuMemsetD8Async) EDDY_TWIN(cuMemsetD16Async) EDDY_TWIN(cuMemsetD32Async)
EDDY_TWIN(cuStreamSynchronize) EDDY_TWIN(cuStreamQuery) EDDY_TWIN(cuLaunchHostFunc)
EDDY_TWIN(cuStreamWaitEvent) EDDY_TWIN(cuEventRecord) EDDY_TWIN(cuLaunchKernel)
EDDY_TWIN(cuLaunchCooperativeKernel)
EDDY_TWIN(cudaMemcpy2DToArray) EDDY_TWIN(cudaMemcpy2DToArrayAsync) EDDY_TWIN(cudaMemcpy2DFromArray)
EDDY_TWIN(cudaMemcpy2DFromArrayAsync) EDDY_TWIN(cudaMemcpy2DArrayToArray) EDDY_TWIN(cudaMemcpyToArray)
EDDY_TWIN(cudaMemcpyToArrayAsync) EDDY_TWIN(cudaMemcpyFromArray) EDDY_TWIN(cudaMemcpyFromArrayAsync)
EDDY_TWIN(cudaMemcpyArrayToArray) EDDY_TWIN(cuMemcpy2D) EDDY_TWIN(cuMemcpy2DUnaligned)
EDDY_TWIN(cuMemcpy2DAsync) EDDY_TWIN(cuMemcpy3D) EDDY_TWIN(cuMemcpy3DAsync) EDDY_TWIN(cuMemcpyHtoA)
EDDY_TWIN(cuMemcpyHtoAAsync) EDDY_TWIN(cuMemcpyAtoH) EDDY_TWIN(cuMemcpyAtoHAsync)
EDDY_TWIN(cuMemcpyDtoA) EDDY_TWIN(cuMemcpyAtoD) EDDY_TWIN(cuMemcpyAtoA)
#undef EDDY_TWIN
#endif
