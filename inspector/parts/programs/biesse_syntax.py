"""Biesse's two syntaxes, CIX and BPP, for one model. All names are kept in upper case."""

import re
from dataclasses import dataclass, field

from inspector.parts.programs.draft import ProgramError
from inspector.parts.programs.macro import Macro

SCRIPT = "SCRIPT"
"""Stands in the program for a line of VBScript, which is in its field TEXT."""

_BORE = "SIDE CRN X Y Z DP DIA THR RTY DX DY R A DA NRP ISO OPT AZ AR AP CKA XRC YRC ARP LRP"
_BORE += " ER MD COW A21 TOS VTR S21 ID AZS MAC TNM"
_ROUT_TAIL = "RTY XRC YRC DX DY R A DA RDL NRP AZ AR ZS ZE CKA THR"
_BPP_FIELDS = {
    kind: names.split()
    for kind, names in {
        "BV": _BORE,
        "BG": _BORE,
        "BH": _BORE,
        "ROUT": "ID SIDE CRN Z DP ISO OPT DIA " + _ROUT_TAIL,
        "ROUTG": "GID ID - Z DP ISO OPT DIA" + " -" * 15 + " THR",
        "GEO": "ID SIDE CRN",
        "POCK": "GID ISL DIA DP",
        "CUT_X": "SIDE CRN X Y Z DP L",
        "CUT_Y": "SIDE CRN X Y Z DP L",
        "START_POINT": "X Y",
        "LINE_EP": "XE YE",
        "LINC_EP": "XI YI",
        "ARC_EPRA": "XE YE R DIR",
        "ARC_EPCE": "XE YE XC YC DIR",
        "CIRCLE_CR": "XC YC R",
        "RECTANGLE": "XC YC L H DIR CT CD SS SD A",
        "OFFSET": "X Y",
        "SHIFT": "X Y",
    }.items()
}
_COMMENT = re.compile(r"\s*('|rem\b|$)", re.IGNORECASE)
_PARAM = re.compile(
    r'PARAM\s*,\s*NAME\s*=\s*"?([^\s,"]+)"?\s*,\s*VALUE\s*=\s*("[^"]*"|.*?(?=,\s*[A-Z]+\s*=|$))',
    re.IGNORECASE,
)
_BPP_LINE = re.compile(r'@\s*"?([^\s,"]+)"?\s*,(?:"[^"]*"|[^":])*+:(.*)')
_BPP_ARGUMENT = re.compile(r'((?:"[^"]*"|\([^()]*\)|[^,])*+),')
_MAX_LINE = 10_000


@dataclass(slots=True)
class Program:
    panel: Macro = field(default_factory=lambda: Macro("the panel data", {}, 1))
    variables: dict[str, str] = field(default_factory=dict)
    macros: list[Macro] = field(default_factory=list)
    damage: ProgramError | None = None
    """Raised once the size is known, as that tells which panels the damage concerns."""

    def note_damage(self, message: str, line: int) -> None:
        self.damage = self.damage or ProgramError(message, line)

    def add_script(self, text: str, line: int) -> None:
        if not _COMMENT.match(text):
            self.macros.append(Macro(SCRIPT, {"TEXT": text}, line))


def _lines(text: str) -> list[tuple[int, str]]:
    lines = [(n, line) for n, line in enumerate(map(str.strip, text.split("\n")), 1) if line]
    for number, line in lines:
        if len(line) > _MAX_LINE:
            raise ProgramError(f"longer than the limit of {_MAX_LINE:,} characters", number)
    return lines


def parse_cix(text: str) -> Program:
    program = Program()
    block: Macro | None = None
    for number, line in _lines(text):
        if block and (param := _PARAM.match(line)):
            key = param[1].upper()
            if key == "X" and key in block.fields:
                program.note_damage("X is given twice; lines between two macros are lost", number)
            block.fields[key] = param[2]
            continue
        first, *rest = line.upper().split()
        if first == "BEGIN" and rest:
            if block:
                program.note_damage(f"{block.kind} has no END; export the file again", block.line)
            block = Macro(rest[0], {}, number)
        elif line[0] in "-';" or first == "REM":
            continue
        elif block and first == "END":
            _close(block, program)
            block = None
        elif block and "=" in line and not first.startswith("PARAM"):
            key, _, value = (part.strip() for part in line.partition("="))
            if block.kind == "VB":
                program.add_script(value.removeprefix('"').removesuffix('"'), number)
            else:
                block.fields[key.upper()] = value
        elif block or "=" in line or first == "END":
            program.note_damage(f"{line!r:.40} is out of place; correct or remove it", number)
    if block:
        program.note_damage(f"{block.kind} has no END; the file is cut off", block.line)
    return program


def _close(block: Macro, program: Program) -> None:
    if block.kind == "MAINDATA":
        if program.panel.fields:
            program.note_damage("a second panel; export one part to a file", block.line)
        program.panel = block
    elif block.kind in ("PUBLICVARS", "PRIVATEVARS"):
        program.variables |= block.fields
    elif block.kind == "MACRO":
        name = block.fields.get("NAME", "").strip('"').upper()
        program.macros.append(block._replace(kind=name or "(unnamed)"))
    elif block.kind not in ("ID", "VB"):
        program.macros.append(block)


def parse_bpp(text: str) -> Program:
    program = Program()
    sections = [""]
    number = 0
    for number, line in _lines(text):
        if line[0] == "[" and line[-1] == "]":
            sections.append(line.upper())
        elif sections[-1] == "[VARIABLES]":
            kind, _, rest = line.partition("=")
            name, value, *_ = (*rest.split("|"), "")
            is_panel = kind.strip().upper() == "PAN"
            (program.panel.fields if is_panel else program.variables)[name.strip().upper()] = value
        elif sections[-1] != "[PROGRAM]":
            if line[0] == "@":
                program.note_damage("a macro stands outside [PROGRAM]; move it there", number)
        elif found := _BPP_LINE.match(line):
            kind = found[1].upper()
            values = _BPP_ARGUMENT.findall(found[2] + ",")
            fields = dict(zip(_BPP_FIELDS.get(kind, ()), values, strict=False))
            if kind in ("BV", "BG", "BH") and "RTY" not in fields:
                program.note_damage(f"{kind} has too few arguments; export it again", number)
            program.macros.append(Macro(kind, fields, number))
        else:
            program.add_script(line, number)
    if "[PROGRAM]" not in sections:
        program.note_damage("[PROGRAM] is missing; the file is cut off, so export it again", number)
    return program
