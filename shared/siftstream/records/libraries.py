"""The formats that libraries read. Each is imported when a file needs it."""

import io
import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from siftstream.errors import UserError
from siftstream.records.delimited import Row
from siftstream.records.files import check_expansion, note

_MAX_SHEET_CELLS = 50_000_000
_INLINE_TAGS = ("a", "b", "i", "u", "em", "strong", "span", "sub", "sup", "code", "small", "mark")
_SURROGATES = re.compile(rb"(?:&#5[5-7]\d{3};){2}")


@contextmanager
def parsing(path: Path, what: str) -> Iterator[None]:
    """For a damaged file, a library raises whatever its parser happens to meet."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"{path} is not readable as {what}: {cause}") from error


def sheet_rows(content: bytes, path: Path, sheet: str | None) -> list[Row]:
    """Without a name, of the sheet with the most cells."""
    from python_calamine import CalamineWorkbook

    with parsing(path, "a spreadsheet"):
        book = CalamineWorkbook.from_filelike(_checked_zip(content, path))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
        if sheet is None:
            sheet = max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
            if sum(each.height > 0 for each in sheets.values()) > 1:
                note(f"{path}: read the sheet {sheet!r} only; --sheet chooses another")
        chosen = ({str(n): each for n, each in enumerate(sheets.values(), 1)} | sheets).get(sheet)
        if chosen is None:
            raise UserError(f"{path} has no sheet {sheet!r}, only {', '.join(map(repr, sheets))}")
        rows = enumerate(chosen.to_python(), 1 + (chosen.start or (0, 0))[0])
        return [(line, cells) for line, row in rows if any(cells := list(map(_written, row)))]


def arff_rows(text: str, path: Path) -> list[Row]:
    import arff

    # liac-arff knows no dates; as strings, they are read like those of any table.
    text = re.sub(
        r"(?im)^(\s{0,9}@attribute\s+(?:'.*?'|\".*?\"|\S+)\s+)date\b.*", r"\1string", text
    )
    with parsing(path, "ARFF"):
        table = arff.load(io.StringIO(text, newline=None))
    rows = [[name for name, _ in table["attributes"]], *table["data"]]
    return list(enumerate(list(map(_written, row)) for row in rows))


def xml_root(content: bytes, path: Path, what: str = "XML") -> Any:
    from lxml import etree

    # Phones write an emoji as its two UTF-16 halves, which XML forbids.
    content = _SURROGATES.sub(_joined_halves, content.lstrip())
    with parsing(path, what):
        return etree.fromstring(content, etree.XMLParser(remove_comments=True, remove_pis=True))


def xml_objects(content: bytes, path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each child of the root, with its attributes and the texts of its own children."""
    for item in xml_root(content, path):
        children = {each.tag.rpartition("}")[2]: "".join(each.itertext()) for each in item}
        own = {"text": item.text} if item.text and item.text.strip() else {}
        yield item.sourceline, own | dict(item.attrib) | children


def pdf_text(content: bytes, path: Path) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with parsing(path, "PDF"):
        return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)


def docx_text(content: bytes, path: Path) -> str:
    from docx import Document

    with parsing(path, "DOCX"):
        body = Document(_checked_zip(content, path)).element.body
        return "\n".join(paragraph.text for paragraph in body.xpath(".//w:p"))


def html_text(utf8: bytes, path: Path) -> str:
    from lxml import etree, html

    with parsing(path, "HTML"):
        page = html.document_fromstring(utf8, html.HTMLParser(encoding="utf-8"))
    etree.strip_elements(page, "script", "style", "noscript", "template", with_tail=False)
    etree.strip_tags(page, *_INLINE_TAGS)
    return "\n".join(" ".join(text.split()) for text in page.itertext() if not text.isspace())


def _checked_zip(content: bytes, path: Path) -> io.BytesIO:
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        check_expansion(path, len(content), sum(each.file_size for each in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/") and _sheet_area(archive.read(name)) > _MAX_SHEET_CELLS:
                raise UserError(
                    f"{path} has a sheet that spans over {_MAX_SHEET_CELLS:,} cells; "
                    "clear any stray cell far from the table"
                )
    return io.BytesIO(content)


def _sheet_area(sheet: bytes) -> int:
    """Calamine takes memory for every cell up to the farthest, and aborts without it."""
    columns = set(re.findall(rb' r="([A-Z]{1,3})\d', sheet))
    width = max(
        (sum((c - 64) * 26**n for n, c in enumerate(each[::-1])) for each in columns), default=0
    )
    return width * max(map(int, re.findall(rb'row r="(\d{1,9})', sheet)), default=0)


def _written(cell: object) -> str:
    """As it would be in CSV."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


def _joined_halves(match: re.Match[bytes]) -> bytes:
    halves = "".join(chr(int(digits)) for digits in re.findall(rb"\d+", match[0]))
    whole = halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return whole.encode("ascii", "xmlcharrefreplace")
