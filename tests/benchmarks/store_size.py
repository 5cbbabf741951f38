"""Compare the store's size with a hand-in's: python tests/benchmarks/store_size.py [LEARNER_COUNT]

Each learner has two photos of 1,600 by 1,200 pixels, which a subagent sends to a stand-in model. The store is measured
with its write-ahead log, while the run is open.
"""

import io
import sys
import tempfile
from pathlib import Path

import docx
import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))

import lessonflow as lf
from support import samples

WORKFLOW = """nodes:
  start: {type: start, wait: false, next: hand_in}
  hand_in: {type: form, fields: {work: submissions}, next: read}
  read: {type: subagent, items: state.work, prompt: Read., save_as: texts, next: end}
  end: {type: end}"""


def generate_photo(rng):
    return samples.save_to_bytes(Image.fromarray(rng.integers(90, 170, (1200, 1600), dtype=np.uint8)), "JPEG")


def build_docx(photos):
    document = docx.Document()
    for photo in photos:
        document.add_picture(io.BytesIO(photo))
    return samples.save_to_bytes(document)


def build_pdf(photos):
    first, *rest = (Image.open(io.BytesIO(photo)) for photo in photos)
    first.save(buffer := io.BytesIO(), "PDF", save_all=True, append_images=rest)
    return buffer.getvalue()


def measure_store(files):
    """Return the bytes of `files`, and those of the store."""
    with tempfile.TemporaryDirectory() as name:
        for file_name, data in files.items():
            (Path(name) / file_name).write_bytes(data)
        run = lf.Workflow(WORKFLOW).start(lambda request: str(len(request.images)), Path(name) / "runs.db")
        run.submit({"work": [Path(name) / file_name for file_name in files]})
        assert all(len(item.request.images) == 2 for item in run.steps.read.items)
        return sum(map(len, files.values())), sum(path.stat().st_size for path in Path(name).glob("runs.db*"))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    photos = {
        f"Student {number}": [generate_photo(rng), generate_photo(rng)]
        for number in range(1, int(sys.argv[1] if sys.argv[1:] else 30) + 1)
    }
    loose = {f"{name} page {page}.jpg": photo for name, pair in photos.items() for page, photo in enumerate(pair, 1)}
    hand_ins = {
        "Loose photos": loose,
        "A zip of photos": {"class.zip": samples.build_zip(**loose)},
        "Word files with photos": {f"{name}.docx": build_docx(pair) for name, pair in photos.items()},
        "Scanned PDFs": {f"{name}.pdf": build_pdf(pair) for name, pair in photos.items()},
    }
    print("| Hand-in | Its size | The store | Ratio |\n|---|---|---|---|")
    for title, files in hand_ins.items():
        size, store_size = measure_store(files)
        print(f"| {title} | {size / 1e6:.1f} MB | {store_size / 1e6:.1f} MB | {store_size / size:.2f} |", flush=True)
