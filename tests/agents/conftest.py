import pytest

import agent_support


@pytest.fixture(autouse=True)
def outside_any_agent(monkeypatch):
    for name in ("CLAUDE_PROJECT_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def shop(repo):
    return agent_support.shop(repo)


@pytest.fixture
def agent(shop):
    return agent_support.Agent(shop)
