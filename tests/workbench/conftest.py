import pytest


@pytest.fixture(autouse=True)
def loud_workers(own_home, monkeypatch):
    """Let a bug in a background job fail the test."""
    monkeypatch.setenv("SATCHEL_DEBUG", "1")


@pytest.fixture
def checkout(repo):
    repo.sample("checkout").commit()
    return repo


@pytest.fixture
def library(repo):
    repo.sample("library").commit()
    return repo
