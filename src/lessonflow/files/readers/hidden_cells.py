"""Find what a workbook does not show: hidden rows and columns, invisible cells, and formulas without a result."""

import io
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from posixpath import normpath

from lessonflow.files.limits import MAX_CELLS
from lessonflow.files.readers.notation import is_white
from lessonflow.files.readers.xml_package import Element, XmlPackage, get_attributes

_TRUE_VALUES = ("1", "true")
_NEEDS_PARSING = re.compile(rb'hidden="(1|true)"|<(\w+:)?f[ >/]')


@dataclass
class HiddenCells:
    """Rows and columns are indexed from 0."""

    rows: list[range] = field(default_factory=list)
    columns: list[range] = field(default_factory=list)
    invisible_cells: list[tuple[int, int]] = field(default_factory=list)
    """White on white, or formatted to show nothing."""
    formulas: dict[tuple[int, int], str] = field(default_factory=dict)
    """The formulas whose result the file does not hold."""


def find_hidden_cells(data: bytes) -> defaultdict[str, HiddenCells]:
    """Return the hidden cells by sheet title."""
    if not data.startswith(b"PK"):
        return defaultdict(HiddenCells, _read_xls(data))
    package = XmlPackage(data)
    contents = package.parse_parts(r"content\.xml")
    return defaultdict(HiddenCells, _read_ods(contents[0]) if contents else _read_xlsx(data, package))


def _read_xls(data: bytes) -> dict[str, HiddenCells]:
    import xlrd  # type: ignore[import-untyped,unused-ignore]

    workbook = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    return {
        sheet.name: HiddenCells(
            [range(index, index + 1) for index, row in sheet.rowinfo_map.items() if row.hidden],
            [range(index, index + 1) for index, column in sheet.colinfo_map.items() if column.hidden],
        )
        for sheet in workbook.sheets()
    }


def _read_ods(content: Element) -> dict[str, HiddenCells]:
    sheets = {}
    for table in content.iter("{*}table"):
        sheets[get_attributes(table).get("name", "")] = hidden = HiddenCells()
        for axis, ranges in (("column", hidden.columns), ("row", hidden.rows)):
            index = 0
            for element in table.iter(f"{{*}}table-{axis}"):
                attributes = get_attributes(element)
                end = index + int(attributes.get(f"number-{axis}s-repeated", 1))
                ranges += [range(index, end)] * (attributes.get("visibility", "visible") != "visible")
                column = 0
                for cell in element:
                    cell_attributes = get_attributes(cell)
                    if "formula" in cell_attributes and "value-type" not in cell_attributes and not len(cell):
                        hidden.formulas[index, column] = cell_attributes["formula"].removeprefix("of:")
                    column += int(cell_attributes.get("number-columns-repeated", 1))
                index = end
    return sheets


def _read_xlsx(data: bytes, package: XmlPackage) -> dict[str, HiddenCells]:
    targets = {
        relationship.get("Id"): normpath(f"/xl/{target}" if target[:1] != "/" else target)[1:]
        for part in package.parse_parts(r"xl/_rels/workbook\.xml\.rels")
        for relationship in part
        if (target := relationship.get("Target"))
    }
    blank_styles, white_styles = _find_invisible_styles(package)
    sheets = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for workbook in package.parse_parts(r"xl/workbook\.xml"):
            for sheet in map(get_attributes, workbook.iterfind("{*}sheets/{*}sheet")):
                path = targets[sheet["id"]]
                if blank_styles or white_styles or _NEEDS_PARSING.search(archive.read(path)):
                    (root,) = package.parse_parts(re.escape(path))
                    # A table's style or a condition may give white text a background.
                    has_other_fills = next(root.iter("{*}tablePart", "{*}conditionalFormatting"), None) is not None
                    styles = blank_styles if has_other_fills else blank_styles | white_styles
                    sheets[sheet["name"]] = _read_xlsx_sheet(root, styles)
    return sheets


def _find_invisible_styles(package: XmlPackage) -> tuple[set[str], set[str]]:
    """Return the indexes of the cell styles that show nothing, and of those with white text and no fill."""
    blank_styles, white_styles = set(), set()
    for styles in package.parse_parts(r"xl/styles\.xml"):
        colours = [get_attributes(font.find("{*}color")) for font in styles.iterfind("{*}fonts/{*}font")]
        white_fonts = {
            str(index)
            for index, colour in enumerate(colours)
            if is_white(colour.get("rgb", "")[-6:]) or colour == {"theme": "0"}
        }
        blank_formats = {
            entry.get("numFmtId") for entry in styles.iter("{*}numFmt") if entry.get("formatCode") == ";;;"
        }
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            if style.get("numFmtId") in blank_formats:
                blank_styles.add(str(index))
            elif style.get("fontId") in white_fonts and style.get("fillId", "0") == "0":
                white_styles.add(str(index))
    return blank_styles, white_styles


def _read_xlsx_sheet(root: Element, invisible_styles: set[str]) -> HiddenCells:
    from openpyxl.utils.cell import coordinate_to_tuple

    hidden, row_number = HiddenCells(), 0
    for column in root.iterfind("{*}cols/{*}col"):
        if column.get("hidden") in _TRUE_VALUES or float(column.get("width", 1)) == 0:
            hidden.columns.append(range(int(column.get("min")) - 1, int(column.get("max"))))
    for row in root.iterfind("{*}sheetData/{*}row"):
        row_number, column_number = int(row.get("r", row_number + 1)), 0
        if row.get("hidden") in _TRUE_VALUES:
            hidden.rows.append(range(row_number - 1, row_number))
        for cell in row:
            column_number = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column_number + 1
            position = row_number - 1, column_number - 1
            if cell.get("s") in invisible_styles and len(cell):
                hidden.invisible_cells.append(position)
            elif (formula := cell.find("{*}f")) is not None and row_number * column_number <= MAX_CELLS:
                value = cell.find("{*}v")
                # The result of a formula of type "str" may be empty text.
                if value is None or not (value.text or cell.get("t") == "str"):
                    hidden.formulas[position] = f"={formula.text or '…'}"
    return hidden
