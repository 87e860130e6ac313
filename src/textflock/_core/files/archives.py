"""Versioned archives of arrays that hold no pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from textflock._core.files.drafts import atomic_file
from textflock._core.files.ledger import StrPath

_HEADER = "header.json"


def save_archive(
    path: StrPath,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, NDArray[Any] | list[NDArray[Any]]],
) -> None:
    """Writes a zip of one JSON header and .npy arrays; equal content gives equal bytes.

    A list of flat arrays is stored as one, which is never held in memory.
    """
    with atomic_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        stamped = {"format": kind, "version": version, **header}
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(stamped))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                if isinstance(array, list):
                    _write_joined(member, array)
                else:
                    np.lib.format.write_array(member, array, allow_pickle=False)


def _write_joined(file: IO[bytes], pieces: list[NDArray[Any]]) -> None:
    header = {"descr": pieces[0].dtype.str, "fortran_order": False}
    np.lib.format.write_array_header_1_0(file, header | {"shape": (sum(map(len, pieces)),)})
    file.writelines(piece.tobytes() for piece in pieces)


def load_archive(
    path: StrPath, kind: str, newest_version: int
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """The header and arrays that `save_archive` wrote. The zip's checksums catch damage."""
    with open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header = json.loads(archive.read(_HEADER))
                check_stamp(header, kind, newest_version)
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                return header, {name[:-4]: _read_array(archive, name) for name in names}
        except ValueError as error:
            raise ValueError(f"cannot open {path} as a {kind}: {error}") from error
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            OSError,
            RuntimeError,
            TypeError,
        ) as error:
            raise ValueError(f"{path} is not a {kind}, or is damaged") from error


def check_stamp(header: Mapping[str, Any], kind: str, newest_version: int) -> None:
    if header["format"] != kind:
        raise ValueError(f"it holds a {header['format']}")
    if not 1 <= header["version"] <= newest_version:
        raise ValueError(
            f"it has format version {header['version']}, and this release reads up to "
            f"{newest_version}; upgrade textflock"
        )


def _read_array(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    # Read to the end first: only then is the checksum verified, before any shape is believed.
    with archive.open(name) as member:
        while member.read(1 << 24):
            pass
        member.seek(0)
        return np.lib.format.read_array(member, allow_pickle=False)
