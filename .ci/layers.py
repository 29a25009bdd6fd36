#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that gst/ and shaders/ keep to the layers that docs/architecture.md describes."""

import functools
import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GST = ROOT / "gst"
SHADERS = ROOT / "shaders"

# From the bottom up. A file may include only files of its own folder and of lower rows.
# "" stands for the files in gst/ itself, except plugin.c.
ROWS = [
    [""],
    ["format", "gpu"],
    ["color", "memory"],
    ["interop", "nn", "plan"],
    ["caps", "meta", "kernels"],
    ["render"],
    ["infer"],
    ["base"],
    ["elements"],
    ["tools"],
]
ROW_OF = {folder: row for row, folders in enumerate(ROWS) for folder in folders}

VULKAN = r"\b(?:Vk[A-Z]\w+|vk[A-Z]\w+|VK_\w+)\b|<vulkan/"
KERNELS = r'"interface\.h"|"constants\.h"|\.spv\.inc'
# What a folder must not mention outside comments and strings.
FORBIDDEN_WORDS = {
    "gpu": KERNELS + r"|\bGst(?:Memory|Buffer)\b",
    "memory": KERNELS,
    "interop": KERNELS,
    "kernels": r"\bGstPad\b",
    "render": r"\bGstPad\b",
    "infer": r"\bGstPad\b",
}
# The types, cast macros and names of the elements. Those of the base classes begin with GstVkf.
ELEMENTS = "|".join(
    [r"\bGstVk[A-Z]\w*|\bGST_(?:TYPE_)?VK_\w+|\bgst_vk_\w+"]
    + [rf"\b{path.stem}\b" for path in sorted((GST / "elements").rglob("vk*.c"))]
)
# Flags by which a base class once asked which subclass it was.
SUBCLASS_FLAGS = r"\bruns_model\b"
SOFTWARE_DEVICE = r"(?i)(?<![a-z])i[ns][-_]software"
WITHOUT_GPU = {"format", "color", "nn", "plan", "caps", "meta"}


def folder_of(path: Path) -> str:
    return "" if path.parent == GST else path.relative_to(GST).parts[0]


@functools.cache
def code_of(path: Path) -> str:
    """The file's text without comments, and without strings other than those of includes."""
    pattern = r'(#include "[^"]*")|/\*.*?\*/|"(?:\\.|[^"\\])*"'
    return re.sub(pattern, lambda match: match[1] or "", path.read_text(), flags=re.DOTALL)


def includes_of(path: Path) -> Iterator[Path]:
    for name in re.findall(r'#include "([^"]+)"', code_of(path)):
        yield from [each for each in (path.parent / name, GST / name) if each.exists()][:1]


def check_file(path: Path) -> Iterator[str]:
    folder = folder_of(path)
    if folder not in ROW_OF:
        yield "its folder is in no layer"
        return
    for included in includes_of(path):
        other = folder_of(included)
        if other != folder and ROW_OF.get(other, len(ROWS)) >= ROW_OF[folder]:
            yield f"{included.relative_to(GST)} is not in a lower layer"
        if folder == "tools" != other:
            yield f"{included.relative_to(GST)} is part of the plugin"
        if folder in WITHOUT_GPU and other in {"gpu", "memory", "interop"}:
            yield f"{included.relative_to(GST)} needs Vulkan"
    may_name_vulkan = folder == "gpu" or path.parent == GST / "interop/vulkan"
    patterns = [FORBIDDEN_WORDS.get(folder), None if may_name_vulkan else VULKAN]
    if folder == "base":
        patterns += [ELEMENTS, SUBCLASS_FLAGS]
    for pattern in filter(None, patterns):
        if match := re.search(pattern, code_of(path)):
            yield f"this layer must not know {match[0]}"


def check_software_devices() -> Iterator[str]:
    """A software device runs the same shaders and plans as a GPU, with other tuning numbers."""
    for path in sorted([*GST.rglob("*"), *SHADERS.rglob("*")]):
        if path.is_file() and not path.is_relative_to(GST / "gpu"):
            for word in sorted(set(re.findall(SOFTWARE_DEVICE, path.read_text()))):
                yield f"{path.relative_to(ROOT)}: only gst/gpu may mention {word}"


def check_kernels() -> Iterator[str]:
    """shaders/FOLDER/NAME.comp is embedded by gst/kernels/FOLDER/NAME.c, and by no other file."""
    shaders = sorted(SHADERS.rglob("*.comp"), key=lambda path: len(path.stem))
    owners = {
        path.stem: GST / "kernels" / path.relative_to(SHADERS).with_suffix(".c") for path in shaders
    }
    embedded = set()
    for path in sorted(GST.rglob("*.[ch]")):
        for name in re.findall(r'#include "([^"]+)\.spv\.inc"', code_of(path)):
            # A variant has a suffix after its shader's name. The longest name that fits is last.
            stems = [stem for stem in owners if f"{name}-".startswith(f"{stem}-")]
            if stems and owners[stems[-1]] == path:
                embedded.add(stems[-1])
            else:
                yield f"{path.relative_to(ROOT)}: it must not embed the shader {name}"
    for stem in sorted(owners.keys() - embedded):
        yield f"{owners[stem].relative_to(ROOT)} must exist, and embed {stem}.comp"


def find_circle(sources: list[Path]) -> list[str]:
    """Returns a cycle of includes, if there is one. A header and its C file count as one node."""
    graph: dict[Path, set[Path]] = defaultdict(set)
    for path in sources:
        module = path.with_suffix("")
        graph[module] |= {each.with_suffix("") for each in includes_of(path)} - {module}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return [str(node.relative_to(GST)) for node in reversed(error.args[1])]
    return []


def main() -> int:
    sources = sorted(set(GST.rglob("*.[ch]")) - {GST / "plugin.c"})
    faults = [f"{path.relative_to(GST)}: {fault}" for path in sources for fault in check_file(path)]
    faults += [*check_software_devices(), *check_kernels()]
    if circle := find_circle(sources):
        faults.append("includes go in a circle: " + " -> ".join(circle))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
