import pytest

import agent_support


@pytest.fixture(autouse=True)
def outside_any_agent(monkeypatch):
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)


@pytest.fixture
def shop(repo):
    return agent_support.shop(repo)


@pytest.fixture
def agent(shop):
    return agent_support.Agent(shop)
