"""Workbooks that openpyxl and XlsxWriter write, and the XML of other writers."""

import datetime as dt
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from toolkit import Result, Zoo, attempt, refused, sh

TABLE = [["x", "y"], [1.5, 2], [4, 3.25], [2.5, 9]]


def fill(sheet, rows, top=1, left=1):
    """A cell is a value, or a value and its number format."""
    for i, row in enumerate(rows, top):
        for j, given in enumerate(row, left):
            value, code = given if isinstance(given, tuple) else (given, None)
            cell = sheet.cell(i, j, value)
            if code:
                cell.number_format = code


def book(rows=TABLE, change=lambda sheet: None, **place):
    workbook = openpyxl.Workbook()
    fill(workbook.active, rows, **place)
    change(workbook.active)
    workbook.save("x.xlsx")
    return "x.xlsx"


def raw_book(rows, strings="", prolog=""):
    """Strict OOXML with prefixes, and with parts under names that Excel does not use."""
    uri = "http://purl.oclc.org/ooxml"
    spaces = f'xmlns:x="{uri}/spreadsheetml/main" xmlns:q="{uri}/officeDocument/relationships"'

    def related(**targets):
        entries = "".join(
            f'<Relationship Id="{kind}" Type="{uri}/officeDocument/relationships/{kind}" '
            f'Target="{target}"/>'
            for kind, target in targets.items()
        )
        return f"<Relationships>{entries}</Relationships>"

    parts = {
        "_rels/.rels": related(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": related(worksheet="/xl/A.xml", sharedStrings="../b.xml"),
        "xl/workbook.xml": f'<x:workbook {spaces}><x:sheets><x:sheet name="a" sheetId="1" '
        'q:id="worksheet"/></x:sheets></x:workbook>',
        "xl/a.xml": f'{prolog}<x:worksheet {spaces}><x:dimension ref="A1:XFD1048576"/>'
        f"<x:sheetData>{rows}</x:sheetData></x:worksheet>",
    }
    if strings:
        parts["b.xml"] = f"<x:sst {spaces}>{strings}</x:sst>".encode("utf-16")
    with zipfile.ZipFile("x.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in parts.items():
            archive.writestr(name, contents)
    return "x.xlsx"


def assert_same_table(first, second):
    a, b = (Result(f"latent-import {arguments}") for arguments in (first, second))
    assert a("columns") == b("columns") and list(a["rows"]) == list(b["rows"])
    for name in ["data", *(f"rows/{entry}" for entry in a["rows"])]:
        np.testing.assert_array_equal(a(name), b(name))


@pytest.mark.parametrize("engine", ["openpyxl", "xlsxwriter"])
def test_a_sheet_is_read_as_its_csv(engine):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "# of visits": random.integers(0, 9, 40),
            "weight\n(kg)": [float(f"{value:.14e}") for value in random.lognormal(0, 20, 40)],
            "dose": random.choice([0.1, 5.1, np.nan], 40),
            "zip": random.choice(["01234", "98765"], 40),
            "note": random.choice(['a "b"', "c\td", "e\nf", "<&>", "größe 中", "NA"], 40),
            "class": random.choice([0.1, 5.1], 40),
        }
    )
    frame.to_excel("x.xlsx", engine=engine)
    frame.to_csv("x.csv")
    assert_same_table("x.xlsx", "x.csv")
    assert_same_table(
        "--drop dose --label zip - < <(gzip < x.xlsx)", "--drop dose --label zip x.csv"
    )


def test_a_table_among_titles_and_formatted_empty_cells():
    def decorate(sheet):
        sheet["C2"] = "Sales"
        sheet.merge_cells("C2:D2")
        for place in ["A1", "H7", "XFD1048576"]:
            sheet[place].number_format = "0.00"
        sheet.row_dimensions[6].hidden = True

    result = Result(f"latent-import {book(TABLE, decorate, top=5, left=3)} --columns 1-2")
    assert result("columns") == TABLE[0] and result("data").tolist() == TABLE[1:]
    assert "rows" not in result or not list(result["rows"])


def test_lines_are_the_rows_of_the_sheet():
    rows = [["x\n(mm)", "y"], [11.5, 2], [], [4, 31.25], [2.5, 9], [7.25, 5], [25.25, 47.25]]
    refused(f"latent-import {book(rows, top=3)}", "line 9", "totals", "--skip -1")
    result = Result("latent-import x.xlsx --skip 6..6,-1")
    assert result("data").tolist() == [[11.5, 2], [2.5, 9], [7.25, 5]]
    assert "1 line of empty cells" in result.log


def test_a_cell_that_is_merged_over_rows_holds_for_each():
    def merge(sheet):
        for cells in ["A1:A2", "B1:C1", "D1:D2", "A3:A4", "A5:A6"]:
            sheet.merge_cells(cells)

    rows = [["site", "size", None, "age"], [None, "x", "y"]]
    rows += [["a", 1.5, 2, 30], [None, 4, 3, 41], ["b", 2, 9, 27]]
    refused(f"latent-import {book(rows, merge)}", "second header", "--skip 1")
    result = Result("latent-import x.xlsx --skip 1")
    assert result("columns") == ["x", "y", "age"] and result("rows/site") == ["a", "a", "b"]


@pytest.mark.parametrize("mac", [False, True])
def test_dates_and_times_are_text(mac):
    day, moment = dt.datetime(2024, 2, 29), dt.datetime(1999, 12, 31, 23, 59, 58, 250_000)
    cases = [
        (day, "mm-dd-yy", "2024-02-29"),
        (day, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy;@", "2024-02-29"),
        (day, 'yyyy"年"m"月"', "2024-02-29"),
        (day, "MMM", "2024-02-29"),
        (day, "m/d/yy h:mm", "2024-02-29 00:00:00"),
        (moment, "DD.MM.YYYY", "1999-12-31 23:59:58.250"),
        (dt.time(9, 30), "h:mm AM/PM", "09:30:00"),
        (dt.time(0, 1, 2, 500_000), "mm:ss.00", "00:01:02.500"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (1, "d-mmm-yy", "1904-01-02" if mac else "1900-01-01"),
        (61, "d-mmm-yy", "1904-03-02" if mac else "1900-03-01"),
        (1e300, "d-mmm-yy", "########"),
    ]

    def set_epoch(sheet):
        if mac:
            sheet.parent.epoch = CALENDAR_MAC_1904

    header = ["x", *(f"c{j}" for j in range(len(cases)))]
    rows = [header] + [[x] + [case[:2] for case in cases] for x in (1.5, 4)]
    result = Result(f"latent-import {book(rows, set_epoch)}")
    assert result("columns") == ["x"]
    assert [result(f"rows/{name}")[0] for name in header[1:]] == [case[2] for case in cases]


def test_a_format_gives_its_meaning_but_does_not_round():
    cases = [
        (0.07, "0%", "7%"),
        (0.123456789, "0.0%", "12.3456789%"),
        (7, '0"%"', "7%"),
        (-1234.567, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "-$1234.567"),
        (5.5, "#,##0.00\\ [$€-407]", "€5.5"),
        (1234, "00000_€", "01234"),
        (1234567, '"P"00\\-0000', "P123-4567"),
        (1234.567, "#,##0", "1234.567"),
        (2.5, '0.0 "days"', "2.5"),
        (2.5, "0.00 USD", "2.5"),
        (250, "[Red][$-409]0.00E+00", "250"),
        (True, "General", "TRUE"),
    ]
    header = [f"c{j}" for j in range(len(cases))]
    book([header, [case[:2] for case in cases]])
    Path("x.csv").write_text(",".join(header) + "\n" + ",".join(case[2] for case in cases))
    assert_same_table("x.xlsx", "x.csv")
    assert Result("latent-import x.xlsx")("data")[0, :4].tolist() == [7, 12.3456789, 7, -1234.567]
    sh("latent-import x.xlsx x.csv")  # whose signs must agree


def test_only_numbers_typed_as_text_show_the_decimal_mark():
    rows = [["x", "y"], [1.234, "1,5"], [2.345, "1.000,25"]]
    assert Result(f"latent-import {book(rows)}")("data").tolist() == [
        [1.234, 1.5],
        [2.345, 1000.25],
    ]
    refused(f"latent-import {book([['x', 'y'], [1.5, 2], [2.5, '1,234']])}", "line 3", "--decimal")
    assert Result("latent-import x.xlsx --decimal comma")("data")[1].tolist() == [2.5, 1.234]
    assert Result("latent-import x.xlsx --decimal point")("data")[1].tolist() == [2.5, 1234]
    refused("latent-import x.xlsx --separator tab", "cannot apply", status=2)


def test_text_among_numbers_does_not_show_the_decimal_mark():
    rows = [["x", "y"], [1.5, 2], [2.5, "0,1"], [3.5, 1]]
    refused(f"latent-import {book(rows)}", "line 3", '"0,1"')
    assert Result("latent-import x.xlsx --decimal comma")("data")[1].tolist() == [2.5, 0.1]
    rows = [["x", 2020], [1.5, "2,5"], [2.5, "0,1"]]
    assert Result(f"latent-import --header yes {book(rows)}")("data")[:, 1].tolist() == [2.5, 0.1]


def test_formulas_give_their_saved_values():
    with xlsxwriter.Workbook("x.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["x", "y", "unsaved"])
        for i, value in enumerate([3.5, "#N/A", "#DIV/0!", 8], 1):
            sheet.write_row(i, 0, [i * i, None, "=A2"])
            sheet.write_formula(i, 1, "=1/A2", None, value)
    refused("latent-import x.xlsx", "line 4", "#DIV/0!", "--missing")
    result = Result("latent-import x.xlsx --missing '#DIV/0!'")
    np.testing.assert_array_equal(result("data"), [[1, 3.5], [4, np.nan], [9, np.nan], [16, 8]])
    assert "C2" in result.log and result("rows/unsaved") == ["=A2"] * 4
    assert "without their values" in Result(f"latent-import {book([['x', 'y'], [2, '=A2']])}").log


def test_strings_and_cells_as_other_writers_store_them():
    strings = (
        "<x:si><x:r><x:rPr><x:b/></x:rPr><x:t>CO</x:t></x:r><x:r><x:t>2</x:t></x:r></x:si>"
        "<x:si><x:t>東京</x:t><x:rPh><x:t>トウキョウ</x:t></x:rPh></x:si>"
    )
    inline = '<x:c t="inlineStr"><x:is><x:t>{}</x:t></x:is></x:c>'.format
    shared = '<x:c t="s"><x:v>{}</x:v></x:c>'.format
    rows = [
        shared(0) + inline("note") + inline("when") + inline("id"),
        "<x:c><x:v>1.0E1</x:v></x:c>"
        + shared(1)
        + '<x:c t="d"><x:v>2024-01-31T09:30:00Z</x:v></x:c>'
        "<x:c><x:v>7.0</x:v></x:c>",
        '<x:c t="n"><x:v>5.0999999999999996</x:v></x:c>'
        + inline("a_x000D_\nb_x005F_x0041__xD83D__xDE00_")
        + '<x:c r="D3"><x:v>12</x:v></x:c>',
    ]
    raw_book("".join(f"<x:row>{row}</x:row>" for row in rows), strings)
    result = Result("latent-import x.xlsx")
    assert result("columns") == ["CO2"] and result("data").tolist() == [[10], [5.1]]
    assert result("rows/note") == ["東京", "a\nb_x0041_😀"]
    assert result("rows/when") == ["2024-01-31 09:30:00", ""]
    assert result("rows/id").tolist() == [7, 12]


def test_the_sheet_must_be_named_if_several_have_numbers():
    def add_sheets(sheet):
        sheet.parent.create_sheet("Empty", 0)
        fill(lookup := sheet.parent.create_sheet("Q1 codes", 0), [["z"], [7]])
        lookup.sheet_state = state
        fill(sheet.parent.create_sheet("Notes"), [["Prices are in euros."]])

    state = "hidden"
    result = Result(f"latent-import {book(TABLE, add_sheets)}")
    assert result("data").tolist() == TABLE[1:] and "skipping Q1 codes, Notes" in result.log
    state = "visible"
    refused(f"latent-import {book(TABLE, add_sheets)}", "FILE:SHEET: Q1 codes, Sheet")
    assert Result("latent-import 'x.xlsx:Q1 codes'")("data").tolist() == [[7]]
    refused("latent-import x.xlsx:Q2", "no such sheet", "Q1 codes, Empty, Sheet")
    refused("latent-import x.xlsx:Empty", "is empty")


def test_a_workbook_serves_wherever_a_text_table_does():
    zoo = Zoo()
    zoo.draw("rows.csv", seen=3)
    with pd.ExcelWriter("x.xlsx") as writer:
        for name in ["rows", "classes", "iris"]:
            pd.read_csv(f"{name}.csv").to_excel(writer, sheet_name=name, index=False)
    fits = [Result(f"gmm-fit -k 3 {name}")("rows/cluster") for name in ["iris.csv", "x.xlsx:iris"]]
    np.testing.assert_array_equal(*fits)
    assert_same_table("iris.csv --labels x.xlsx:iris/Species", "iris.csv --labels iris.csv:Species")
    assert_same_table("rows.csv --labels x.xlsx:rows", "rows.csv --labels rows.csv")
    log = Result("zsl-train x.xlsx:rows --attributes x.xlsx:classes").log
    assert "30 classes named by column 1, with 10 attributes" in log
    listed = Result(f"latent-import {book()} --rows size=x.xlsx:y")
    assert listed("rows/size").tolist() == [2, 3.25, 9]


def test_into_leaves_a_workbook_alone():
    before = Path(book()).read_bytes()
    sh("gmm-fit -k 1 x.xlsx -o fit.h5")
    refused("latent-export fit.h5 --into x.xlsx -o y.csv", "Excel workbook", "save the sheet")
    refused("latent-export fit.h5 --into x.xlsx:Sheet -o y.csv", "Excel workbook", "save the sheet")
    assert attempt("latent-export fit.h5 --into x.xlsx -o x.xlsx").returncode != 0
    assert Path("x.xlsx").read_bytes() == before


ONE = "<x:c><x:v>1</x:v></x:c>"
BEYOND_LIMITS = {
    "XFD1048576, and nearly all are empty": lambda: raw_book(
        f'<x:row>{ONE}</x:row><x:row r="1048576"><x:c r="XFD1048576"><x:v>1</x:v></x:c></x:row>'
    ),
    "a sheet ends at": lambda: raw_book(f'<x:row r="9000000000000000000">{ONE}</x:row>'),
    "out of order": lambda: raw_book(f'<x:row r="2">{ONE}</x:row><x:row r="1">{ONE}</x:row>'),
    "200 times its size": lambda: raw_book(("<a/>" + " " * 10**6) * 50),
    "far more than the file": lambda: raw_book(
        '<x:row><x:c t="s"><x:v>0</x:v></x:c></x:row>' * 99,
        f"<x:si><x:t>{'a' * 10**6}</x:t></x:si>",
    ),
    "an XML element has over": lambda: raw_book(f'<a b="{"c" * 5 * 10**6}"/>'),
    "nested": lambda: raw_book("<a>" * 200),
    "DOCTYPE": lambda: raw_book("&a;", prolog='<!DOCTYPE x [<!ENTITY a "b">]>'),
    "lacks the text of cell A1": lambda: raw_book('<x:row><x:c t="s"><x:v>3</x:v></x:c></x:row>'),
    "mismatched tag": lambda: raw_book(f"<x:row>{ONE}"),
}


@pytest.mark.parametrize("words", BEYOND_LIMITS)
def test_damage_and_limits(words):
    refused(f"latent-import {BEYOND_LIMITS[words]()}", "x.xlsx", words)
