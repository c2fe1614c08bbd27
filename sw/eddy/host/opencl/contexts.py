"""Contexts."""

from itertools import chain

from .codes import Code, require
from .devices import Device, Platform, of_type
from .entry import Answers, counted, entry, query, uint, words
from .objects import Object
from .session import Session

_PLATFORM, _INTEROP_USER_SYNC = 0x1084, 0x1085


class Context(Object):
    """`properties` is the list that it was made with, as words."""

    invalid = Code.INVALID_CONTEXT

    def __init__(self, session: Session, devices: list[Device], properties: list[int]) -> None:
        super().__init__(session.objects)
        self.devices = list(dict.fromkeys(devices))
        self.properties = properties


def _properties(session: Session, address: int) -> list[int]:
    pairs = session.properties(address)
    named = dict(pairs)
    is_known = named.keys() <= {_PLATFORM, _INTEROP_USER_SYNC}
    require(is_known and len(named) == len(pairs), Code.INVALID_PROPERTY)
    if _PLATFORM in named:
        session.objects.get(named[_PLATFORM], Platform)
    return [*chain(*pairs), 0] if address else []


@entry(
    "cl_context clCreateContext(void* properties, cl_uint count, void* devices, void* notify, "
    "void* data, cl_int* errcode)"
)
def create_context(
    session: Session, properties: int, count: int, devices: int, notify: int, data: int
) -> Context:
    kept = _properties(session, properties)
    require(count and (notify or not data))
    return Context(session, session.listed(devices, count, Device), kept)


@entry(
    "cl_context clCreateContextFromType(void* properties, cl_bitfield type, void* notify, "
    "void* data, cl_int* errcode)"
)
def create_context_from_type(
    session: Session, properties: int, wanted: int, notify: int, data: int
) -> Context:
    kept = _properties(session, properties)
    require(notify or not data)
    return Context(session, of_type(session, wanted), kept)


counted("Context", "cl_context", Context)


@query("cl_int clGetContextInfo(cl_context context)", first=0x1080)
def context_info(session: Session, context: Context) -> Answers:
    return {
        "REFERENCE_COUNT": uint(context.references),
        "DEVICES": words(*context.devices),
        "PROPERTIES": words(*context.properties),
        "NUM_DEVICES": uint(len(context.devices)),
    }
