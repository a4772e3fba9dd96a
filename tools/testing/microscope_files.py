"""Writes small CZI, LIF and ND2 files, for the makers' own or the usual libraries to read."""

import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from xcyt.arrays import Pixels

Scenes = Sequence[Sequence[Pixels]]
"""The RGB planes of each scene."""


def write_czi(path: Path, scenes: Scenes, um_per_px: float) -> None:
    """With Zeiss's own writer, in the Zstandard compression that ZEN uses."""
    from pylibCZIrw.czi import create_czi

    with create_czi(str(path), compression_options="zstd1:") as file:
        for scene, planes in enumerate(scenes):
            for z, pixels in enumerate(planes):
                blue_first = np.ascontiguousarray(pixels[..., ::-1])
                file.write(blue_first, (5000 * scene - 77, 31), {"Z": z}, scene=scene)
        file.write_metadata(scale_x=um_per_px * 1e-6, scale_y=um_per_px * 1e-6)


def write_lif(path: Path, scenes: Scenes, um_per_px: float) -> None:
    """A project with an image for each scene, blue first as Leica's colour cameras store it."""
    channels = "".join(
        f'<ChannelDescription DataType="0" ChannelTag="{3 - at}" Resolution="8" Min="0" Max="255" '
        f'NameOfMeasuredQuantity="" Unit="" LUTName="{name}" IsLUTInverted="0" BytesInc="{at}" '
        'BitInc="0"/>'
        for at, name in enumerate(("Blue", "Green", "Red"))
    )
    images, blocks = "", b""
    for number, planes in enumerate(scenes):
        stack, name = np.ascontiguousarray(np.array(planes)[..., ::-1]), f"MemBlock_{number}"
        axes = "".join(
            f'<DimensionDescription DimID="{3 - axis}" NumberOfElements="{stack.shape[axis]}" '
            f'Origin="0" Length="{(stack.shape[axis] - 1) * um_per_px * 1e-6}" Unit="m" '
            f'BytesInc="{stack.strides[axis]}" BitInc="0"/>'
            for axis in (2, 1, 0)
        )
        images += (
            f'<Element Name="Image{number}"><Data><Image><ImageDescription><Channels>{channels}'
            f"</Channels><Dimensions>{axes}</Dimensions></ImageDescription></Image></Data>"
            f'<Memory Size="{stack.size}" MemoryBlockID="{name}"/></Element>'
        )
        blocks += struct.pack("<IIBQBI", 112, 14 + 2 * len(name), 42, stack.size, 42, len(name))
        blocks += name.encode("utf-16-le") + stack.tobytes()
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="Project"><Data><Experiment/></Data>'
        f"<Children>{images}</Children></Element></LMSDataContainerHeader>"
    )
    header = struct.pack("<IIBI", 112, 5 + 2 * len(xml), 42, len(xml))
    path.write_bytes(header + xml.encode("utf-16-le") + blocks)


def write_nd2(path: Path, planes: Sequence[Pixels], um_per_px: float) -> None:
    """One scene's focal stack, blue first as Nikon's colour cameras store it."""
    height, width, _ = planes[0].shape
    attributes = {"uiWidth": width, "uiWidthBytes": 3 * width, "uiHeight": height, "uiComp": 3}
    attributes |= {"uiBpcInMemory": 8, "uiBpcSignificant": 8, "uiSequenceCount": len(planes)}
    plane = {"sDescription": "Brightfield", "uiCompCount": 3, "uiColor": 0xFFFFFF}
    plane["pFluorescentProbe"] = {"m_sName": ""}
    picture = {"uiCount": 1, "uiCompCount": 3, "sPlaneNew": {"a0": plane}}
    metadata = {"bCalibrated": True, "dCalibration": um_per_px, "sPicturePlanes": picture}
    steps = {"uiCount": len(planes), "dZStep": 1.0, "dZLow": 0.0, "dZHigh": 2.0, "dZHome": 0.0}
    chunks = {
        b"ImageAttributesLV!": _variant({"SLxImageAttributes": attributes}),
        b"ImageMetadataSeqLV|0!": _variant({"SLxPictureMetadata": metadata}),
        b"ImageMetadataLV!": _variant({"SLxExperiment": {"eType": 4, "uLoopPars": steps}}),
    }
    for at, pixels in enumerate(planes):
        chunks[b"ImageDataSeq|%d!" % at] = bytes(8) + pixels[..., ::-1].tobytes()
    data, index = _chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0")), b""
    for name, content in chunks.items():
        index += name + struct.pack("<QQ", len(data), len(content))
        data += _chunk(name.ljust(4072, b"\0"), content)
    index += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(data))
    path.write_bytes(data + _chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", index))


def _chunk(name: bytes, content: bytes) -> bytes:
    return struct.pack("<IIQ", 0x0ABECEDA, len(name), len(content)) + name + content


def _variant(values: Mapping[str, Any]) -> bytes:
    """Named values in ND2's binary form."""
    data = b""
    for name, value in values.items():
        key = bytes([len(name) + 1]) + f"{name}\0".encode("utf-16-le")
        if isinstance(value, dict):
            inner = _variant(value)
            sizes = struct.pack("<IQ", len(value), 13 + len(key) + len(inner))
            data += b"\x0b" + key + sizes + inner + bytes(8 * len(value))
        elif isinstance(value, str):
            data += b"\x08" + key + f"{value}\0".encode("utf-16-le")
        else:
            code, form = {bool: (1, "<?"), int: (3, "<I"), float: (6, "<d")}[type(value)]
            data += bytes([code]) + key + struct.pack(form, value)
    return data
