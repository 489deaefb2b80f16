from functools import cache

import pytest

import earmark


@pytest.fixture(scope="session")
def page_of(built, tmp_path_factory):
    """Return a function that writes the page of a smoke release, once."""
    folder = tmp_path_factory.mktemp("pages")

    @cache
    def page(recipe):
        assert earmark.report(built(recipe), folder / f"{recipe}.html", stored_audit=True).ok
        return folder / f"{recipe}.html"

    return page
