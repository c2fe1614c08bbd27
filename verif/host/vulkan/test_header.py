"""Holds Eddy's description of Vulkan to Khronos's header, which a C++ compiler reads for us."""

import re
import struct
import subprocess
from enum import Enum
from pathlib import Path

import pytest

from eddy import graphics
from eddy.base.toolchain import toolchain
from eddy.host.vulkan import codes, devices, formats, images, instances, layouts, limits
from eddy.host.vulkan.api import API

pytestmark = pytest.mark.slow

PRELUDE = """
#include <X11/Xlib.h>
#include <xcb/xcb.h>
#include <vulkan/vulkan.h>
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>
#include <cstddef>
#include <type_traits>
template <class T> constexpr int kind = std::is_same_v<std::remove_all_extents_t<T>, float>;
template <class R, class... P> constexpr bool takes(R (*)(P...), const char* letters) {
    return ((*letters++ == (kind<P> ? 'f' : '0' + sizeof(P))) && ...) && !*letters;
}
"""
HEADER = Path("/usr/include/vulkan/vulkan_core.h")


def hold(facts):
    source = PRELUDE + "".join(f"static_assert({each});\n" for each in facts)
    command = [*toolchain().compiler, "-std=c++17", "-fsyntax-only", "-xc++", "-"]
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_structs_have_the_headers_layout():
    facts = []
    for name in layouts.descriptions():
        layout = layouts.layout(name)
        c_name = {"Chained": "VkBaseInStructure"}.get(name, f"Vk{name}")
        facts += [f"sizeof({c_name}) == {layout.struct.size}"]
        facts += [f"alignof({c_name}) == {layout.alignment}"] * (name != "ClearValue")
        for each in layout.members.values():
            member = f"{c_name}::{each.name}"
            facts += [
                f"offsetof({c_name}, {each.name}) == {layout.offsets[each.name]}",
                f"sizeof({member}) == {struct.calcsize(each.code)}",
                f"kind<decltype({member})> == {each.type == 'f32':d}",
            ]
            if each.type[0].isupper():
                bare = f"std::remove_all_extents_t<decltype({member})>"
                wanted = f"const Vk{each.type}*" if each.is_pointer else f"Vk{each.type}"
                facts += [f"std::is_same_v<{bare}, {wanted}>"]
    hold(facts)


def test_calls_have_the_headers_parameters():
    def letters(call):
        return "".join(x if x == "f" else str(struct.calcsize(x)) for x in call.parameters)

    hold(f'takes(PFN_{x.name}(), "{letters(x)}")' for x in API.calls if x.name.startswith("vk"))


def test_enums_and_formats_have_the_headers_numbers():
    facts = [f"VK_FORMAT_{name} == {number}" for number, name in enumerate(formats.NAMES)]
    for kind in vars(codes).values():
        if isinstance(kind, type) and issubclass(kind, Enum) and kind.__module__ == codes.__name__:
            prefix = re.sub(r"(?=[A-Z])", "_", kind.__name__).upper() * (kind is not codes.Result)
            suffix = "_BIT" * issubclass(kind, codes.IntFlag)
            facts += [f"VK{prefix}_{x.name.replace('WIDE', '64')}{suffix} == {x:d}" for x in kind]
    facts += [f"VK_COMPARE_OP_{each.name} == {each:d}" for each in graphics.Compare]
    facts += [f"VK_STENCIL_OP_{each.name} == {each:d}" for each in graphics.StencilOp]
    facts += [f"VK_BLEND_OP_{each.name} == {each:d}" for each in graphics.BlendOp]
    for each in graphics.Factor:
        name = each.name.replace("SOURCE", "SRC").replace("TARGET", "DST")
        name += "_COLOR" * name.endswith(("SRC", "DST", "CONSTANT"))
        facts += [f"VK_BLEND_FACTOR_{name} == {each:d}"]
    for name in "3D", "CUBE", "CUBE_ARRAY":
        facts += [f"VK_IMAGE_VIEW_TYPE_{name} == {getattr(images, f'VIEW_{name}')}"]
    types = {
        "FEATURES_2": devices.FEATURES_2,
        "PUSH_DESCRIPTOR_PROPERTIES_KHR": instances.PUSH_DESCRIPTOR_PROPERTIES,
    }
    hold([*facts, *(f"VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_{x} == {n}" for x, n in types.items())])


def test_every_call_of_the_version_and_of_each_extension_is_there():
    parts = re.split(r"#define (VK_VERSION_1_\d|VK_[A-Z]+_[a-z]\w+) 1\n", HEADER.read_text())
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    names = {"VK_VERSION_1_0", *limits.INSTANCE_EXTENSIONS, *limits.DEVICE_EXTENSIONS}
    text = "".join(sections[each] for each in names & sections.keys())
    missing = {*re.findall(r"VKAPI_CALL (vk\w+)", text)} - {each.name for each in API.calls}
    in_c = {"vkCreateInstance", "vkGetInstanceProcAddr", "vkGetDeviceProcAddr"}
    of_the_loader = {"vkEnumerateInstanceLayerProperties", "vkEnumerateDeviceLayerProperties"}
    with_version_1_1 = {
        "vkGetDeviceGroupPresentCapabilitiesKHR",
        "vkGetDeviceGroupSurfacePresentModesKHR",
        "vkGetPhysicalDevicePresentRectanglesKHR",
        "vkAcquireNextImage2KHR",
        "vkCmdPushDescriptorSetWithTemplateKHR",
    }
    assert missing == in_c | of_the_loader | with_version_1_1
