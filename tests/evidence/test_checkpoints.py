"""What a started task has on record is never lost without a word."""

BLOCKERS = [f"Server {n} is down." for n in range(40)]


def test_every_blocker_is_kept_until_it_is_resolved(shop):
    shop.run("start", "T-1")
    for half in (BLOCKERS[:20], BLOCKERS[20:]):
        shop.run("checkpoint", *(f"--blocker={each}" for each in half))
    assert shop.json("bearing")["blockers"] == BLOCKERS
    assert "and 35 more" in shop.run("bearing").stdout
    text = shop.pack().text
    assert all(each in text for each in BLOCKERS)
    assert "matches 40 notes" in shop.run("checkpoint", "--resolved", "down", code=2).stderr
    shop.run("checkpoint", "--resolved", "server 0")
    assert shop.json("bearing")["blockers"] == BLOCKERS[1:]


def test_a_task_outlives_the_commit_that_it_was_started_on(shop):
    shop.run("start", "T-1")
    shop.write({"units.py": "CENT = 1\n"}).git("commit", "-qa", "--amend", "-m", "Reworded")
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "-q", "--prune=now")
    found = shop.json("bearing")
    assert (found["task"], found["boundary_verdict"]) == ("T-1", "safe")
    assert "units.py" in found["changed"]
    shop.check()
    assert shop.finish().closed
