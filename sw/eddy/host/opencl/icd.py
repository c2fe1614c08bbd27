"""The driver as a library that an OpenCL loader accepts (the extension `cl_khr_icd`)."""

import os
from collections.abc import Mapping
from pathlib import Path

from eddy.base.cache import cached, digest

from .. import library
from .api import API

_DISPATCH_ORDER = """
    GetPlatformIDs GetPlatformInfo GetDeviceIDs GetDeviceInfo CreateContext CreateContextFromType
    RetainContext ReleaseContext GetContextInfo CreateCommandQueue RetainCommandQueue
    ReleaseCommandQueue GetCommandQueueInfo SetCommandQueueProperty CreateBuffer CreateImage2D
    CreateImage3D RetainMemObject ReleaseMemObject GetSupportedImageFormats GetMemObjectInfo
    GetImageInfo CreateSampler RetainSampler ReleaseSampler GetSamplerInfo CreateProgramWithSource
    CreateProgramWithBinary RetainProgram ReleaseProgram BuildProgram UnloadCompiler GetProgramInfo
    GetProgramBuildInfo CreateKernel CreateKernelsInProgram RetainKernel ReleaseKernel SetKernelArg
    GetKernelInfo GetKernelWorkGroupInfo WaitForEvents GetEventInfo RetainEvent ReleaseEvent
    GetEventProfilingInfo Flush Finish EnqueueReadBuffer EnqueueWriteBuffer EnqueueCopyBuffer
    EnqueueReadImage EnqueueWriteImage EnqueueCopyImage EnqueueCopyImageToBuffer
    EnqueueCopyBufferToImage EnqueueMapBuffer EnqueueMapImage EnqueueUnmapMemObject
    EnqueueNDRangeKernel EnqueueTask EnqueueNativeKernel EnqueueMarker EnqueueWaitForEvents
    EnqueueBarrier GetExtensionFunctionAddress CreateFromGLBuffer CreateFromGLTexture2D
    CreateFromGLTexture3D CreateFromGLRenderbuffer GetGLObjectInfo GetGLTextureInfo
    EnqueueAcquireGLObjects EnqueueReleaseGLObjects GetGLContextInfoKHR GetDeviceIDsFromD3D10KHR
    CreateFromD3D10BufferKHR CreateFromD3D10Texture2DKHR CreateFromD3D10Texture3DKHR
    EnqueueAcquireD3D10ObjectsKHR EnqueueReleaseD3D10ObjectsKHR SetEventCallback CreateSubBuffer
    SetMemObjectDestructorCallback CreateUserEvent SetUserEventStatus EnqueueReadBufferRect
    EnqueueWriteBufferRect EnqueueCopyBufferRect CreateSubDevicesEXT RetainDeviceEXT
    ReleaseDeviceEXT CreateEventFromGLsyncKHR CreateSubDevices RetainDevice ReleaseDevice
    CreateImage CreateProgramWithBuiltInKernels CompileProgram LinkProgram UnloadPlatformCompiler
    GetKernelArgInfo EnqueueFillBuffer EnqueueFillImage EnqueueMigrateMemObjects
    EnqueueMarkerWithWaitList EnqueueBarrierWithWaitList GetExtensionFunctionAddressForPlatform
    CreateFromGLTexture GetDeviceIDsFromD3D11KHR CreateFromD3D11BufferKHR
    CreateFromD3D11Texture2DKHR CreateFromD3D11Texture3DKHR CreateFromDX9MediaSurfaceKHR
    EnqueueAcquireD3D11ObjectsKHR EnqueueReleaseD3D11ObjectsKHR GetDeviceIDsFromDX9MediaAdapterKHR
    EnqueueAcquireDX9MediaSurfacesKHR EnqueueReleaseDX9MediaSurfacesKHR CreateFromEGLImageKHR
    EnqueueAcquireEGLObjectsKHR EnqueueReleaseEGLObjectsKHR CreateEventFromEGLSyncKHR
    CreateCommandQueueWithProperties CreatePipe GetPipeInfo SVMAlloc SVMFree EnqueueSVMFree
    EnqueueSVMMemcpy EnqueueSVMMemFill EnqueueSVMMap EnqueueSVMUnmap CreateSamplerWithProperties
    SetKernelArgSVMPointer SetKernelExecInfo GetKernelSubGroupInfoKHR CloneKernel
    CreateProgramWithIL EnqueueSVMMigrateMem GetDeviceAndHostTimer GetHostTimer
    GetKernelSubGroupInfo SetDefaultDeviceCommandQueue SetProgramReleaseCallback
    SetProgramSpecializationConstant CreateBufferWithProperties CreateImageWithProperties
    SetContextDestructorCallback
"""
"""The loader finds each function by its place in this list, which the extension fixes."""


def environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """One in which a loader finds Eddy, and no other driver."""
    kept = {name: value for name, value in inherited.items() if name != "OCL_ICD_FILENAMES"}
    return kept | {"OCL_ICD_VENDORS": f"{_vendors()}{os.sep}"}  # Khronos's loader needs the slash.


def _vendors() -> Path:
    known = {each.name for each in API.calls} | {
        "clGetPlatformIDs",
        "clGetExtensionFunctionAddress",
        "clGetExtensionFunctionAddressForPlatform",
    }
    names = (f"cl{each}" for each in _DISPATCH_ORDER.split())
    sources = {
        "dispatch.h": "".join(f"{each if each in known else 'eddyAbsent'},\n" for each in names),
        "icd.c": Path(__file__).with_name("icd.c").read_text(encoding="utf-8"),
    }
    driver = os.fsencode(library.shared(API, sources, "libeddy-opencl.so"))
    return cached("icd", digest(driver), lambda to: (to / "eddy.icd").write_bytes(driver + b"\n"))
