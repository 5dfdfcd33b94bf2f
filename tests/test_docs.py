"""The docs' Python examples run, and their links lead somewhere."""

import re

import pytest
from project import ROOT

pytestmark = pytest.mark.usefixtures("few_graphs")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]


@pytest.mark.parametrize("code", EXAMPLES)
@pytest.mark.filterwarnings("ignore:Sparse")  # torch's notices to PyG
def test_an_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "gnncap.compare(" in code:  # it takes minutes at its full size
        assert len(code.splitlines()) < 30
        code, shrunk = re.subn(
            r"seeds=\[0, 1, 2\](.*)steps=\d+",
            r"seeds=[0]\1steps=2, learning_rate=0.01, min_graphs=40, graphs_per_class=0, cores=1",
            code,
        )
        assert shrunk
    exec(code, {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    def anchors(file):
        headings = re.findall(r"^#+ (.*)", file.read_text().lower(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings}

    links = re.findall(r"\]\(([\w/.]*)#([^)]+)\)", page.read_text())
    assert [it for it in links if it[1] not in anchors(page.parent / (it[0] or page.name))] == []
