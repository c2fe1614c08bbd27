"""What the tests of the OpenCL driver share. Only a worker of `inside` may use OpenCL."""

from contextlib import contextmanager

import numpy as np
import pyopencl as cl
import pytest

from verif.host.inside import Worker
from verif.host.programs import EDDY

MEM, STATUS = cl.mem_flags, cl.command_execution_status


def start_worker(platform, *options):
    if platform == "pocl":
        return Worker(OCL_ICD_VENDORS="/etc/OpenCL/vendors/pocl.icd")
    return Worker(*EDDY, "exec", "--backend", "fast", *options)


def open_queue(properties=0):
    [platform] = cl.get_platforms()
    context = cl.Context(platform.get_devices())
    return context, cl.CommandQueue(context, context.devices[0], properties)


def buffer(context, values, flags=MEM.READ_WRITE):
    return cl.Buffer(context, flags | MEM.COPY_HOST_PTR, hostbuf=np.asarray(values, np.int32))


def read(queue, source):
    out = np.empty(source.size // 4, np.int32)
    cl.enqueue_copy(queue, out, source)
    return out.tolist()


def kernel(context, source, options=()):
    [only] = cl.Program(context, source).build(list(options)).all_kernels()
    return only


@contextmanager
def refused(name):
    with pytest.raises(cl.Error) as caught:
        yield caught
    assert caught.value.code == getattr(cl.status_code, name), caught.value
