"""Each format as rows, objects or one text. A library is imported when a file needs it."""

import io
import logging
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from siftstream.errors import UserError
from siftstream.records.delimited import Delimited, Row
from siftstream.records.fields import required
from siftstream.records.files import check_expansion
from siftstream.records.source import Source

_INLINE_TAGS = ("a", "b", "i", "u", "em", "strong", "span", "sub", "sup", "code", "small", "mark")
_SURROGATES = re.compile(rb"&#(5[56]\d{3});&#(5[67]\d{3});")
_ARFF_DATE = re.compile(r"(?im)^(\s{0,9}@attribute\s+(?:'.*?'|\".*?\"|\S+)\s+)date\b.*")
_JSON_COMMENT = re.compile(rb"\n(?:#|//|```).*")
# An array, an object over several lines, or a single line.
_WHOLE_JSON = re.compile(rb"(?:\s|(?:#|//|```).*)*+(?:\[|\{\s*[\r\n])|\s*+[^\r\n]++\s*\Z")
_WRAPPERS = "data", "items", "records", "results", "rows", "messages", "documents", "edges", "links"


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """For a damaged file, a library raises whatever its parser happens to meet."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        raise UserError(f"not readable as {what}: {' '.join(str(error).split())[:200]}") from error


def rows(source: Source) -> Iterable[Row]:
    if source.format in ("csv", None):
        return Delimited(source.utf8, source.reading.delimiter)
    if source.format not in ("xlsx", "arff"):
        raise UserError(f"this is not a table but {source.format}; see --format")
    return _sheet_rows(source) if source.format == "xlsx" else _arff_rows(source)


def objects(source: Source) -> Iterator[dict[str, Any]]:
    """Those of JSON Lines, of a JSON array, or of an XML list."""
    if source.format == "xml":
        yield from source.following(map(_xml_object, xml_root(source.content)))
        return
    with parsing("JSON"):
        for item in _json_items(source):
            if type(item) is not dict:
                raise UserError("expected a JSON object")
            yield item


def text(source: Source) -> str:
    """All of a file as one text, without any markup."""
    if source.format == "xlsx":
        return "\n".join("\t".join(cells) for _, cells in rows(source))
    read = {"pdf": _pdf_text, "docx": _docx_text, "html": _html_text}.get(source.format or "")
    return read(source) if read else source.utf8.decode()


def xml_root(content: bytes, what: str = "XML") -> Any:
    from lxml import etree

    def whole(halves: re.Match[bytes]) -> bytes:
        return b"&#%d;" % (0x10000 + (int(halves[1]) - 0xD800 << 10) + int(halves[2]) - 0xDC00)

    # Phones write an emoji as its two UTF-16 halves, which XML forbids.
    content = _SURROGATES.sub(whole, content.lstrip())
    with parsing(what):
        return etree.fromstring(content, etree.XMLParser(remove_comments=True, remove_pis=True))


def _xml_object(item: Any) -> tuple[int, dict[str, Any]]:
    children = {each.tag.rpartition("}")[2]: "".join(each.itertext()) for each in item}
    own = {"text": item.text} if item.text and item.text.strip() else {}
    return item.sourceline, own | dict(item.attrib) | children


def _json_items(source: Source) -> Iterator[Any]:
    """By msgspec, which unlike orjson keeps an integer of any length exact."""
    decode = msgspec.json.decode
    if not _WHOLE_JSON.match(source.utf8):
        return (decode(each) for each in source.lines() if not each.startswith(("#", "//", "```")))
    whole = decode(_JSON_COMMENT.sub(b"", b"\n" + source.utf8))
    if type(whole) is dict and not {"id", "text"} & whole.keys():
        # An API's answer is one object with the records in a list.
        name = next((name for name in _WRAPPERS if type(whole.get(name)) is list), None)
        if name and whole[name] and type(whole[name][0]) is dict:
            source.note(f"read the list {name!r} only")
            whole = whole[name]
    source.unit = "record"
    return source.following(enumerate(whole if type(whole) is list else [whole], 1))


@parsing("a spreadsheet (a stray cell far from the table can cause that)")
def _sheet_rows(source: Source) -> list[Row]:
    """Calamine takes memory for every cell up to the farthest, and refuses over 100 million."""
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(_checked_zip(source))
    sheets = {n: book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names}
    largest = max(sheets, key=lambda name: sheets[name].height * sheets[name].width)
    if not source.reading.sheet and sum(each.height > 0 for each in sheets.values()) > 1:
        source.note(f"read the sheet {largest!r} only; --sheet chooses another")
    sheet = sheets[required(sheets, source.reading.sheet or largest)]
    numbered = enumerate(sheet.iter_rows(), 1)
    return [(line, list(map(_written, row))) for line, row in numbered if row.count("") < len(row)]


@parsing("ARFF")
def _arff_rows(source: Source) -> list[Row]:
    import arff

    # liac-arff knows no dates; as strings, they are read like those of any table.
    table = arff.load(io.StringIO(_ARFF_DATE.sub(r"\1string", source.utf8.decode()), newline=None))
    source.unit, names = "record", [name for name, _ in table["attributes"]]
    return list(enumerate(list(map(_written, row)) for row in [names, *table["data"]]))


@parsing("PDF")
def _pdf_text(source: Source) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(source.content)).pages)


@parsing("DOCX")
def _docx_text(source: Source) -> str:
    from docx import Document

    body = Document(_checked_zip(source)).element.body
    return "\n".join(paragraph.text for paragraph in body.xpath(".//w:p"))


@parsing("HTML")
def _html_text(source: Source) -> str:
    from lxml import etree, html

    page = html.document_fromstring(source.utf8, html.HTMLParser(encoding="utf-8"))
    etree.strip_elements(page, "script", "style", "noscript", "template", with_tail=False)
    etree.strip_tags(page, *_INLINE_TAGS)
    return "\n".join(" ".join(text.split()) for text in page.itertext() if not text.isspace())


def _checked_zip(source: Source) -> io.BytesIO:
    if source.content.startswith(b"PK"):
        members = zipfile.ZipFile(io.BytesIO(source.content)).infolist()
        check_expansion(len(source.content), sum(each.file_size for each in members))
    return io.BytesIO(source.content)


def _written(cell: object) -> str:
    """As it would be in CSV."""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return "" if cell is None else str(cell)
