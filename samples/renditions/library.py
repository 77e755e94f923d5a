"""A stand-in for a document management system: one command for each service that a ticket can ask for."""

import os
import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

HOME = Path(__file__).resolve().parent
DOCUMENTS = HOME / "documents"
RENDERED = HOME / "data" / "rendered"
DISTRIBUTED = HOME / "data" / "distributed"
SCHEME = "library://"


def param(name: str) -> str:
    return os.environ[f"SCHEDULER_PARAM_{name}"]


def inside(folder: Path, name: str) -> Path:
    """A ticket comes from a caller, so its paths must not lead anywhere else."""
    path = (folder / name.removeprefix(SCHEME)).resolve()
    if not path.is_relative_to(folder) or not path.exists():
        sys.exit(f"{name} is not in the library")
    return path


def pdf(lines: list[str]) -> bytes:
    """One page of plain text."""
    shown = " ".join(f"<{line.encode('latin-1', 'replace').hex()}> Tj T*" for line in lines)
    content = f"BT /F 12 Tf 16 TL 72 770 Td {shown} ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
        f"<</Length {len(content)}>>\nstream\n{content}\nendstream",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    body, offsets = "%PDF-1.4\n", ""
    for number, text in enumerate(objects, 1):
        offsets += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{offsets}"
    return f"{body}{table}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode()


def retrieve() -> None:
    """Returns a request as its payload, whose children go into the ticket."""
    request = ElementTree.Element("request")
    files = ElementTree.SubElement(ElementTree.SubElement(request, "documents", type="xml"), "files")
    for path in sorted(inside(DOCUMENTS, param("FOLDER_URL")).glob("*.txt")):
        name = path.relative_to(DOCUMENTS).as_posix()
        file = ElementTree.SubElement(files, "file")
        ElementTree.SubElement(file, "URL").text = SCHEME + name
        ElementTree.SubElement(file, "local-path").text = name
    ElementTree.ElementTree(request).write(os.environ["SCHEDULER_RETURN_PAYLOAD"], encoding="utf-8")


def render() -> None:
    """Returns a value, which goes into the ticket."""
    source = inside(DOCUMENTS, param("LOCAL_PATH"))
    name = f"{os.environ['SCHEDULER_TASK_ID']}.pdf"
    RENDERED.mkdir(parents=True, exist_ok=True)
    (RENDERED / name).write_bytes(pdf(source.read_text(encoding="utf-8").splitlines()))
    Path(os.environ["SCHEDULER_RETURN_VALUES"]).write_text(f"local-rendition-path={name}\n")


def distribute() -> None:
    """A repeat after a crash replaces the same file."""
    document, rendition = inside(DOCUMENTS, param("URL")), inside(RENDERED, param("LOCAL_PATH"))
    DISTRIBUTED.mkdir(parents=True, exist_ok=True)
    draft = Path(shutil.copyfile(rendition, rendition.with_suffix(".part")))
    draft.replace(DISTRIBUTED / f"{document.stem}.pdf")


if __name__ == "__main__":
    {"retrieve": retrieve, "render": render, "distribute": distribute}[sys.argv[1]]()
