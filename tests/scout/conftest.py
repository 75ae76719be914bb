import pytest

from inference_support import function, stocked


@pytest.fixture
def shop(repo):
    """A project with one task, and files that are closed, hidden, ignored and private."""
    unseen = function("merge_wallet_twice", "    # wallet totals, UNSEEN\n")
    repo.write(
        {
            ".satchel/config.toml": '[access]\nno_read = ["vault/**"]\n',
            ".cursorignore": "veiled/\n",
            ".gitignore": "scratch/\n",
            ".env": "WALLET=UNSEEN\n",
            "vault/closed.py": unseen,
            "veiled/hidden.py": unseen,
            "scratch/ignored.py": unseen,
        }
    )
    repo.card("T-1", "- [ ] `merge_wallet` keeps the totals", title="Wallet totals are lost")
    return stocked(repo)
