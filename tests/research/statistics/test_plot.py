import pytest

import lessonflow as lf
from support.studies import run_study


def test_a_plot_is_saved_in_the_format_of_its_suffix():
    plot = run_study(prompts={"$5 or $^{": "Mark."}).plot()
    signatures = {name: plot.save(name).read_bytes()[:4] for name in ("x.PNG", "x.pdf", "x.svg")}
    assert signatures == {"x.PNG": b"\x89PNG", "x.pdf": b"%PDF", "x.svg": b"<?xm"}
    with pytest.raises(lf.CaseError, match=r"\.png, \.pdf, \.svg"):
        plot.save("x.docx")
