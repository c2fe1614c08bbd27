"""Samplers. A kernel gets only their settings, so none needs to outlive `clSetKernelArg`."""

from eddy.compiler.opencl.images import ADDRESS_MODES, Sampling
from eddy_arch.textures import Addressing

from .codes import Code, require
from .contexts import Context
from .devices import require_images
from .entry import Answers, counted, entry, query, uint, words
from .objects import Object
from .session import Session

_MODES = dict(enumerate(ADDRESS_MODES, 0x1130))
_CLAMP, _NEAREST, _LINEAR = 0x1132, 0x1140, 0x1141
_DEFAULTS = {0x1152: True, 0x1153: _CLAMP, 0x1154: _NEAREST}
"""By the numbers of the properties: normalised coordinates, addressing mode and filter."""


class Sampler(Object):
    invalid = Code.INVALID_SAMPLER

    def __init__(
        self, session: Session, context: Context, normalised: int, mode: int, filtering: int
    ) -> None:
        require_images(session)
        require(normalised <= 1 and mode in _MODES and filtering in (_NEAREST, _LINEAR))
        require(normalised or _MODES[mode] not in (Addressing.WRAP, Addressing.MIRROR))
        super().__init__(session.objects, context)
        self.context, self.mode, self.filter = context, mode, filtering
        self.sampling = Sampling(filtering == _LINEAR, bool(normalised), _MODES[mode])


@entry(
    "cl_sampler clCreateSampler(cl_context context, cl_bool normalised, cl_uint mode, "
    "cl_uint filter, cl_int* errcode)"
)
def create_sampler(
    session: Session, context: Context, normalised: int, mode: int, filtering: int
) -> Sampler:
    return Sampler(session, context, normalised, mode, filtering)


@entry("cl_sampler clCreateSamplerWithProperties(cl_context context, void* list, cl_int* errcode)")
def create_sampler_with_properties(session: Session, context: Context, address: int) -> Sampler:
    """It is from OpenCL 2.0, but today's headers warn every program that uses the other."""
    given = dict(pairs := session.properties(address))
    require(given.keys() <= _DEFAULTS.keys() and len(given) == len(pairs))
    return Sampler(session, context, *(_DEFAULTS | given).values())


counted("Sampler", "cl_sampler", Sampler)


@query("cl_int clGetSamplerInfo(cl_sampler sampler)", first=0x1150)
def sampler_info(session: Session, sampler: Sampler) -> Answers:
    return {
        "REFERENCE_COUNT": uint(sampler.references),
        "CONTEXT": words(sampler.context),
        "NORMALIZED_COORDS": uint(sampler.sampling.normalised),
        "ADDRESSING_MODE": uint(sampler.mode),
        "FILTER_MODE": uint(sampler.filter),
    }
