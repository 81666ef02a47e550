"""Importers for the drilling programs of CNC machines."""

from pathlib import Path

from inspector.errors import UnusableError
from inspector.parts.part_file import PartFile
from inspector.parts.settings import Profile

SUFFIXES = (".mpr", ".cix", ".bpp", ".dxf", ".csv")
UNSUPPORTED = {
    ".mprx": "woodWOP's MPRX is not read; save the program as MPR",
    ".mprxe": "woodWOP's MPRXE is not read; save the program as MPR",
    ".dwg": "DWG is not read; export the drawing as DXF",
    ".xlsx": "workbooks are not read; save the hole list as CSV",
}


def read(path: Path, profile: Profile) -> PartFile:
    raise UnusableError(f"{path}: drilling programs are not read yet")
