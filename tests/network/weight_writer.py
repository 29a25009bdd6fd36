# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes the files of torch.save and of safetensors, without either library."""

import collections
import io
import json
import pickle
import struct
import zipfile
from dataclasses import dataclass

import numpy as np

# The keys are the names in safetensors. The values are NumPy's type and PyTorch's storage class.
TYPES = {
    "F32": ("<f4", "Float"),
    "F16": ("<f2", "Half"),
    "BF16": (None, "BFloat16"),
    "F64": ("<f8", "Double"),
    "I64": ("<i8", "Long"),
    "I32": ("<i4", "Int"),
    "I16": ("<i2", "Short"),
    "I8": ("i1", "Char"),
    "U8": ("u1", "Byte"),
    "BOOL": ("?", "Bool"),
}


def convert(array, dtype):
    if dtype == "BF16":
        return (np.asarray(array, "<f4").view("<u4") >> 16).astype("<u2")
    return np.asarray(array, TYPES[dtype][0])


@dataclass
class Global:
    name: str


class Call:
    def __init__(self, name, *arguments):
        self.function, self.arguments = Global(name), arguments


class Storage:
    def __init__(self, array, dtype="F32", device="cpu"):
        self.data = convert(array, dtype).ravel()
        self.type, self.device = Global(f"torch.{TYPES[dtype][1]}Storage"), device


def view(storage, offset, shape, strides, *more):
    hooks = collections.OrderedDict()
    return Call(
        "torch._utils._rebuild_tensor_v2", storage, offset, shape, strides, False, hooks, *more
    )


def tensor(array, dtype="F32", device="cpu"):
    strides = tuple(int(np.prod(array.shape[axis + 1 :])) for axis in range(array.ndim))
    return view(Storage(array, dtype, device), 0, array.shape, strides)


def state_dict(arrays, make=tensor):
    result = collections.OrderedDict((name, make(array)) for name, array in arrays.items())
    result._metadata = collections.OrderedDict({"": {"version": 1}})
    return result


class Pickler(pickle._Pickler):
    """Python's pickler, extended to name globals that are not installed."""

    def __init__(self, file, protocol, is_legacy, is_python2=False):
        super().__init__(file, protocol)
        self.is_legacy, self.is_python2, self.storages = is_legacy, is_python2, {}

    def persistent_id(self, value):
        if not isinstance(value, Storage):
            return None
        key = self.storages.setdefault(value, str(len(self.storages)))
        return ("storage", value.type, key, value.device, value.data.size) + self.is_legacy * (
            None,
        )

    def save(self, value, save_persistent_id=True):
        if isinstance(value, Global) and self.proto >= 4:
            for part in value.name.rsplit(".", 1):
                self.save(part)
            self.write(pickle.STACK_GLOBAL)
        elif isinstance(value, Global):
            self.write(pickle.GLOBAL + "\n".join([*value.name.rsplit(".", 1), ""]).encode())
        elif isinstance(value, Call):
            self.save(value.function)
            self.save(value.arguments)
            self.write(pickle.REDUCE)
        elif self.is_python2 and isinstance(value, str):
            self.write(pickle.SHORT_BINSTRING + bytes([len(value)]) + value.encode())
        elif self.is_python2 and type(value) is int:
            self.write(pickle.LONG1 + b"\x08" + struct.pack("<q", value))
        elif self.is_python2 and isinstance(value, collections.OrderedDict):
            self.save(Call("collections.OrderedDict", [list(item) for item in value.items()]))
        else:
            super().save(value, save_persistent_id)


def zip_records(checkpoint, protocol=2):
    pickler = Pickler(file := io.BytesIO(), protocol, is_legacy=False)
    pickler.dump(checkpoint)
    data = {f"data/{key}": storage.data.tobytes() for storage, key in pickler.storages.items()}
    return {"data.pkl": file.getvalue(), **data, "version": b"3\n"}


def archive(records, folder="archive", compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as output:
        for name, data in records.items():
            output.writestr(zipfile.ZipInfo(f"{folder}/{name}"), data, compression)
    return file.getvalue()


def pytorch_zip(checkpoint, protocol=2):
    return archive(zip_records(checkpoint, protocol))


def pytorch_legacy(checkpoint, protocol=2, is_python2=False):
    file = io.BytesIO()
    for header in 0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}:
        pickle.dump(header, file, protocol)
    pickler = Pickler(file, protocol, is_legacy=True, is_python2=is_python2)
    pickler.dump(checkpoint)
    storages = dict(reversed(pickler.storages.items()))
    pickle.dump(list(storages.values()), file, protocol)
    for storage in storages:
        file.write(struct.pack("<q", storage.data.size) + storage.data.tobytes())
    return file.getvalue()


def with_header(header, data=b""):
    return struct.pack("<Q", len(header)) + header + data


def safetensors(arrays, dtype="F32", changes=None, header_size=0):
    """`changes` replaces members in the description of each tensor."""
    header, data = {"__metadata__": {"note": '"[[[[\\ \ud800'}}, b""
    for name, array in arrays.items():
        start, data = len(data), data + convert(array, dtype).tobytes()
        entry = {"dtype": dtype, "shape": array.shape, "data_offsets": [start, len(data)]}
        header[name] = {**entry, **(changes or {})}
    return with_header(json.dumps(header).encode().ljust(header_size), data)
