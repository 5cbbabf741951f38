import json
from pathlib import Path

from lessonflow.tools import curricula
from support.scripted import build_tool_call_reply, run_tool_calls

TOOL_HEADER = "tools: [curriculum_search]"


def build_goal(goal_id, code, title, level):
    return {"id": goal_id, "prefix": code, "title": title, "kerndoelLabel": "", "niveau_id": [level]}


SLO_DATA = {
    "kerndoelen": [
        build_goal("a", "PO 1", "Rekenen met breuken.", "po"),
        build_goal("b", "VO 2", "Breuken in de muziek.", "vo"),
    ],
    "domeinen": [{"id": "d", "title": "Getallen", "kerndoel_id": ["a"]}],
    "vakleergebieden": [
        {"title": "Rekenen/wiskunde", "kerndoel_domein_id": ["d"]},
        {"title": "Kunst", "kerndoel_id": ["b"]},
    ],
    "doelen": [{"id": "x", "title": "Een breuk tekenen."}],
    "niveaus": [
        {"id": "po", "title": "po", "description": "primair"},
        {"id": "vo", "title": "ob vo", "description": "voortgezet"},
    ],
}


def search_curriculum(head, *queries):
    return run_tool_calls(
        *(build_tool_call_reply("curriculum_search", **arguments) for arguments in queries),
        header=f"{TOOL_HEADER}\n{head}",
    )


def test_slo_is_downloaded_once_and_searched_by_text_subject_and_level(site, monkeypatch, tmp_path):
    monkeypatch.setenv("LESSONFLOW_CACHE", str(tmp_path))
    monkeypatch.setattr(curricula, "SLO_BASE_URL", site.base_url)
    assert "could not be downloaded" in search_curriculum("", {"query": "breuk"})[0]
    site.requested_paths.clear()
    for name, revision in curricula._SLO_REVISIONS.items():
        site.pages[f"/{revision}/data/{name}.json"] = ("application/json", json.dumps(SLO_DATA[name]).encode())
    unfiltered, by_subject, by_level, unknown_level = search_curriculum(
        "",
        {"query": "breuk"},
        {"query": "breuk", "subject": "Wiskunde"},
        {"query": "", "level": "vo"},
        {"query": "", "level": "groep 5"},
    )
    assert (unfiltered.count("\n- "), by_subject) == (2, "- [PO 1] Rekenen met breuken. (Rekenen/wiskunde; po)")
    assert by_level == "- [VO 2] Breuken in de muziek. (Kunst; ob vo)"
    assert (unknown_level.endswith("Choose from: ob vo: voortgezet; po: primair."), len(site.requested_paths)) == (
        True,
        5,
    )


def test_a_curriculum_is_read_from_a_directory_a_case_package_or_a_table():
    Path("slo").mkdir()
    for name, data in SLO_DATA.items():
        Path(f"slo/{name}.json").write_text(json.dumps(data))
    items = [
        {
            "identifier": "1",
            "humanCodingScheme": f"{grade}.NF",
            "fullStatement": "Add fractions.",
            "educationLevel": [f"0{grade}"],
        }
        for grade in (4, 5)
    ]
    Path("case.json").write_text(json.dumps({"CFDocument": {"subject": ["Math"]}, "CFItems": items}))
    Path("mål.csv").write_bytes("Fælles mål\n\nKode;Mål;Fag\n01;Regne med brøker;Matematik\n".encode("cp1252"))
    assert search_curriculum("curriculum: slo", {"query": "tekenen"}) == ["- [x] Een breuk tekenen."]
    assert search_curriculum("curriculum: case.json", {"query": "fraction", "level": "5"}) == [
        "- [5.NF] Add fractions. (Math; 05)"
    ]
    assert search_curriculum("curriculum: mål.csv", {"query": "BRØK"}) == ["- [01] Regne med brøker (Matematik)"]
