"""Writes a few small, valid files of each format that we parse ourselves. Usage: seeds.py FOLDER"""

import struct
import sys
from pathlib import Path

MARKET = "%%MatrixMarket matrix "
TEXTS = [
    'id,x,"y z",label\n1,2.5,-3e2,a\n2,NA,7,"b ""c"""\n3,,1,a\n',
    "\ufeffSales;;\r\n\r\nname;größe;中文\r\na;1,5;4.000,25\r\nb; 2 ;\u22123\r\nTotal;3,5;1\r\n",
    '"x" "y"\n"1" 1.5 2\n"2" 3 inf\n',
    '# x\ty\n1\t"two\nlines"\n$5\t12%\n1,234\t\'=1\n',
    "country|2019|2020\rPeru|4|9\r",
    "2 3\nthe 0.1 0.2 0.3\nof 0.4 0.5 0.6\n",
    MARKET + "coordinate real general\n% note\n3 4 3\n1 1 1.5\n3 4 -2\n2 2 1e3\n",
    MARKET + "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
    MARKET + "coordinate integer skew-symmetric\n2 2 1\n2 1 7\n",
    MARKET + "array real general\n2 3\n1\n2\n3\n4\n5\n6.5\n",
    "\ufeff% note\n%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n",
    "% note\n@relation t\n@attribute a real\n@data\n1\n",
    "# name: x\n# type: scalar\n1\n",
    "[0,5),17\n[5,9),4\n",
    "+1 1:0.5 3:-1 7:2e-3\n-1 2:1 3:4 4:1 # note\n2 qid:3 1:1\n",
]

# The workbook, its sheet, its styles and its strings, which read.cpp packs into a zip archive.
BOOK = "<workbook><workbookPr date1904='0'/><sheet name='a' r:id='worksheet'/></workbook>\f"
TEXTS += [
    BOOK + "<w><sheetData><row r='2'><c r='B2' t='s'><v>0</v></c><c t='inlineStr'><is><t>y\nz</t>"
    "</is></c></row><row><c r='B3'><v>1.5</v></c><c t='b'><v>1</v></c></row><row r='5'><c r='C5'>"
    "<f>A1</f></c><c t='e'><v>#N/A</v></c></row></sheetData><mergeCell ref='B3:B5'/></w>\f<a/>\f"
    "<sst><si><r><t>x_x000D_</t></r><rPh><t>k</t></rPh></si></sst>",
    BOOK
    + "<w><sheetData><row><c s='0'><v>45000.5</v></c><c s='1'><v>7E-2</v></c><c s='2'><v>12</v>"
    "</c><c s='3'><v>-3</v></c><c t='d'><v>2024-01-31T09:30:00</v></c><c t='str'><v>1,5</v></c>"
    "</row></sheetData></w>\f<s><numFmts><numFmt numFmtId='164' formatCode='\"P\"00\\-0'/>"
    "<numFmt numFmtId='165' formatCode='[$€-407]#,##0.0_);[h]:mm'/></numFmts><cellXfs>"
    "<xf numFmtId='22'/><xf numFmtId='9'/><xf numFmtId='164'/><xf numFmtId='165'/></cellXfs></s>",
]


def fcs(keywords, values):
    end = 58 + len(keywords)
    header = f"FCS3.1    {58:8}{end - 1:8}{end:8}{end + len(values) - 1:8}{0:8}{0:8}"
    return (header + keywords).encode() + values


def npy(code, shape, values, fortran=False, version=1):
    header = f"{{'descr': '{code}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + values


def idx(code, shape, values):
    return struct.pack(f">2xBB{len(shape)}I", code, len(shape), *shape) + values


SEEDS = [text.encode() for text in TEXTS] + [
    npy("<f8", (2, 2), struct.pack("<4d", 1, 2, 3, 4)),
    npy(">i2", (3, 2), bytes(range(12)), fortran=True),
    npy("<f2", (4,), struct.pack("<4e", 0, 1e-7, -2, 65504), version=2),
    npy("|b1", (1, 2, 2, 1), bytes([0, 1, 1, 0])),
    npy("<U2", (2,), "ab中\0".encode("utf-32-le"), version=3),
    npy("|S2", (2,), b"abc\0"),
    idx(0x08, (2, 2, 3), bytes(range(12))),
    idx(0x0D, (3,), struct.pack(">3f", 1, 2, 3)),
    fcs(
        "/$PAR/2/$TOT/2/$MODE/L/$DATATYPE/F/$BYTEORD/1,2,3,4/$P1N/a/$P1S/x//y/$P1B/32/$P1G/2/"
        "$P2N/b/$P2B/32/$SPILLOVER/2,a,b,1,0.1,0.2,1/$NEXTDATA/0/$BEGINSTEXT/0/$ENDSTEXT/0/",
        struct.pack("<4f", 1, 2, 3, 4),
    ),
    fcs(
        "|$PAR|2|$DATATYPE|I|$BYTEORD|2,1|$P1N|Time|$P1B|24|$TIMESTEP|0.1|$P2N|b|$P2S||$P2B|16|"
        "$P2R|1024|$P2E|4,0|$BEGINDATA|0|$ENDDATA|0|",
        bytes(range(15)),
    ),
]

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(SEEDS):
    (folder / f"seed-{number}").write_bytes(seed)
