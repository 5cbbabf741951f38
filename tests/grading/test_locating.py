"""Finding the questions that a learner's photos answer."""

from pathlib import Path

from lessonflow.files.reading import read_content
from support import samples
from support.examiner import Examiner, approve_rubric, start_grading_run


class PhotoExaminer(Examiner):
    """Finds question 1 in the first photo and question 2 in the second. Its reply about any other is not valid."""

    def __init__(self, photo_urls):
        super().__init__()
        self.photo_urls, self.located_photos = photo_urls, []

    def __call__(self, request):
        if "answered" not in (request.schema or {}).get("properties", {}):
            return super().__call__(request)
        ((_, url),) = request.images
        self.located_photos.append(index := self.photo_urls.index(url))
        return {"answered": [{"question": ["1", "2", "seven"][index]}]}


def test_each_photo_is_located_once_and_one_that_fails_goes_to_every_question():
    photos = {f"Ada Lovelace {number}.png": samples.build_image(size=(60, 80 + number)) for number in (1, 2, 3)}
    for name, data in photos.items():
        Path(name).write_bytes(data)
    model = PhotoExaminer([read_content(name, data).image for name, data in photos.items()])
    run = start_grading_run(list(photos), model)
    approve_rubric(run)
    assert (run.waiting_for, model.located_photos.count(0), model.located_photos.count(1)) == ("review", 1, 1)
    sent_photos = {
        tuple(model.photo_urls.index(url) for _, url in request.images) for request in model.pop_grading_requests()
    }
    assert sent_photos == {(0, 2), (1, 2)}
