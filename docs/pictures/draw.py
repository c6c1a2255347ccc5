"""Redraw page one of each analysis's demo report: `python docs/pictures/draw.py`.

It needs LibreOffice, and pdftoppm from Poppler.
"""

import subprocess
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

from provstat import ANALYSES
from provstat.cli.demo import demo_result

PICTURES = Path(__file__).parent
DOTS_PER_INCH = 100
FOOTER, MARGIN = 65, 16  # in dots


def draw(scratch: Path) -> None:
    names = [name for name in ANALYSES if (PICTURES.parent / f"{name}.md").exists()]
    workbooks = [scratch / f"{name}.xlsx" for name in names]
    for workbook in workbooks:
        demo_result(ANALYSES[workbook.stem]).to_excel(workbook)
    # Its own profile, or a LibreOffice that is already open would take the job.
    profile = f"-env:UserInstallation={(scratch / 'profile').as_uri()}"
    page_one = 'pdf:calc_pdf_Export:{"PageRange":{"type":"string","value":"1"}}'
    convert = ["soffice", profile, "--headless", "--convert-to", page_one, *workbooks]
    subprocess.run(convert, cwd=scratch, check=True, capture_output=True)
    for name in names:
        rasterise = ["pdftoppm", "-r", str(DOTS_PER_INCH), "-singlefile", f"{name}.pdf", name]
        subprocess.run(rasterise, cwd=scratch, check=True)
        with Image.open(scratch / f"{name}.ppm") as page:
            body = page.crop((0, 0, page.width, page.height - FOOTER))
        cropped = ImageOps.expand(body.crop(ImageOps.invert(body).getbbox()), MARGIN, "white")
        small = cropped.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        small.save(PICTURES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        draw(Path(folder))
