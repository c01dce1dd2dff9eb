import pytest

import semicrf
from semicrf.catalogue import BUILT_IN, folder_of

pasted = pytest.mark.parametrize("change", [str, str.lower, str.upper, lambda text: text.replace(",", "")])


@pasted
def test_an_address_as_people_paste_it(change):
    fields = semicrf.load("addresses").tag(change("350 Fifth Avenue, Suite 200,\nNew York, NY 10118")).fields()
    assert (fields["PlaceName"], fields["OccupancyIdentifier"]) == ([change("New York,")], [change("200,")])


@pasted
def test_a_reference_as_people_paste_it(change):
    text = (
        "Shannon, C. E. (1948). A mathematical theory of communication. Bell System Technical Journal, 27(3), 379-423."
    )
    spans = semicrf.load("references").tag(change(text)).spans
    assert [span.label for span in spans] == ["author", "date", "title", "journal", "volume", "pages"]


def test_a_folder_of_the_same_name_wins(tagger, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tagger.save("addresses")
    assert semicrf.load("addresses").labels == tagger.labels


def test_they_have_cards_and_licences_and_fit_in_10_mb():
    files = [file for name in BUILT_IN for file in folder_of(name).iterdir()]
    assert [file.name for file in files].count("README.md") == [file.name for file in files].count("LICENSE") == 2
    assert sum(file.stat().st_size for file in files) < 10_000_000
