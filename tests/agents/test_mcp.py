"""A real MCP client against the real server process."""

import asyncio
import json
import os
import re
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from agent_support import begin, check, stand
from satchel.actions.pack import save_request
from satchel.records.packet import Request
from support import SATCHEL


@asynccontextmanager
async def connected(folder, first="true", name="test"):
    args = ["-c", f'{first}; exec "$0" mcp', SATCHEL]
    server = StdioServerParameters(command="sh", args=args, cwd=folder, env=dict(os.environ))
    async with Client(server, client_info=Implementation(name=name, version="1")) as client:

        async def call(tool, fails=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == fails, result.content
            return result.content[0].text

        call.client = client
        yield call


async def test_every_tool_answers_as_the_command_line_does(shop):
    shop.write({".satchel/config.toml": "budget = 3000\nmisspelt = 1"}).commit()
    begin(shop, phase="planning")
    check(shop)
    async with connected(shop.root) as call:
        tools = (await call.client.list_tools()).tools
        assert [x.name for x in tools] == [
            "tasks",
            "pack",
            "show",
            "find",
            "impact",
            "bearing",
            "checkpoint",
        ]
        assert len(json.dumps([[x.description, x.input_schema] for x in tools])) < 3300
        assert "ENG-2 ready: Title of ENG-2" in await call("tasks")
        assert await call("pack", task="eng-1") == shop.run("pack", "ENG-1").stdout
        assert "given to an MCP client" in shop.json("review", "ENG-1")["basis"]
        assert "--budget" in await call("pack", fails=True, task="ENG-1", budget=50)
        assert "def cents" in await call("show", ref="src/money.py::cents")
        assert "def cents" in await call("show", refs="src/money.py::cents")
        assert "tests.test_export" in await call("show", ref="evidence:1")
        assert "test tests/test_export.py" in await call("impact", refs=["src/money.py"])
        assert "Next: Write it" in await call("checkpoint", next_step="Write it", risks=["Floats"])
        assert "may not move" in await call("checkpoint", fails=True, phase="development")
        assert await call("bearing") + "\n" == shop.run("bearing").stdout
        assert stand(shop).risks == ("Floats",)

        light = await call("pack", task="ENG-1", scope=["src/export.py"], job="Add a header.")
        assert "Add a header. Work only in: src/export.py." in light and "ROW = cents" in light
        assert "def cents" not in light and "Write it" not in light


async def test_the_cap_redaction_and_access_rules_hold(shop, tmp_path):
    key = "ghp_" + "aB3dE6gH9" * 4
    long = "".join(f"line {number}\n" for number in range(600))
    (tmp_path / "outside.md").write_text("Not yours.")
    shop.write({"long.txt": long, "key.py": f"K = '{key}'", ".env": "A=1", "data/a.md": "People"})
    shop.write({".satchel/config.toml": "budget = 3000\n[access]\nno_read = ['data']"})
    async with connected(shop.root) as call:
        first = await call("show", ref="long.txt")
        shown, _, offset = first.partition("\n[Cut for size. Call again with offset=")
        assert len(first) <= 3000
        assert shown + await call("show", ref="long.txt", offset=int(offset[:-2])) == long
        assert key not in await call("show", ref="key.py")
        for path in ("../outside.md", str(tmp_path / "outside.md"), ".env", "data/a.md"):
            assert "Cannot read" in await call("show", fails=True, ref=path)
            assert "Cannot read" in await call("pack", fails=True, task=path)
        assert "outside" in await call("impact", fails=True, refs=["../outside.md"])
        assert "outside" in await call("pack", fails=True, task="ENG-1", scope=["../outside.md"])
        assert "People" not in await call("pack", task="ENG-1", scope=["data"])
        assert "No task was given" in await call("pack", fails=True, task="")
        assert "There is no more" in await call("show", ref="long.txt", offset=len(long))
        assert "No task is named -" in await call("pack", fails=True, task="-")


async def test_in_the_home_folder_it_says_how_to_name_a_project(own_home):
    async with connected(own_home) as call:
        answer = await call("tasks", fails=True)
    assert f"No project was found in {own_home}" in answer and "satchel -C DIR mcp" in answer
    assert not (own_home / ".satchel").exists()


async def test_edits_do_not_use_up_the_servers_file_descriptors(shop):
    async with connected(shop.root, "ulimit -n 40") as call:
        for number in range(40):
            shop.write({"src/money.py": f"def cents():\n    return {number}\n"})
            assert f"return {number}" in await call("pack", task="ENG-1")


async def test_a_running_server_sees_each_change(shop):
    begin(shop)
    check(shop)
    async with connected(shop.root) as call:

        async def answers():
            await asyncio.sleep(0.05)  # Nothing is kept of a file that has only just changed.
            calls = {"tasks": {}, "pack": {"task": "ENG-1"}, "bearing": {}}
            return [await call(tool, **arguments) for tool, arguments in calls.items()]

        await answers()
        await answers()
        assert "def cents" in await call("show", ref="src/money.py")
        shop.card("ENG-2", title="Renamed").write({"src/money.py": "def cents():\n    return 7\n"})
        shop.run("pack", "ENG-1")  # Another process rewrites the cache.
        tasks, packet, bearing = await answers()
        assert "Renamed" in tasks and "return 7" in packet and "stale" in bearing
        assert packet == shop.run("pack", "ENG-1").stdout

        shop.write({"draft.py": "x = 1\n"})
        assert "x = 1" in await call("show", ref="draft.py")
        shop.write({".gitignore": "draft.py\n"})
        assert "ignored" in await call("show", fails=True, ref="draft.py")


async def test_no_tool_serves_a_file_that_is_hidden_from_agents(repo):
    code = "from base import unit\n\ndef payroll(grade_table):\n    return unit() * 9000\n"
    repo.write({".geminiignore": "hr/", "hr/pay.py": code, "base.py": "def unit(): ..."})
    repo.write({"app.py": "from hr.pay import payroll\n\ndef report():\n    return payroll(1)\n"})
    repo.card("T-1", "Done.", status="done", files=["hr/pay.py"])
    repo.card("T-2", "The payroll report is slow.", depends_on=["T-1"], files=["app.py"]).commit()
    async with connected(repo.root) as call:
        packet = await call("pack", task="T-2")
        assert "def report" in packet
        answers = [packet, await call("impact", refs=["base.py"]), await call("show", ref=".")]
        answers.append(await call("show", ref="hr/pay.py", fails=True))
    assert not any("grade_table" in text or "9000" in text for text in answers)
    assert all("hidden from agents" in text for text in answers[1:])


@pytest.mark.parametrize(
    ("client", "most"),
    [("gemini-cli-mcp-client", 64_000), ("copilot-cli", 20_000), ("codex-mcp-client", 11_500)],
)
async def test_no_result_is_larger_than_the_client_passes_on(shop, client, most):
    notes = {f"{n}.md": "".join(f"{n}.{x} {'金额' * 30}\n\n" for x in range(50)) for n in range(12)}
    shop.write(notes).card("ENG-1", files=list(notes))
    async with connected(shop.root, name=client) as call:
        refusal = await call("pack", fails=True, task="ENG-1")
        budget = re.search(r"would cut this packet.*\nUse --budget (\d+)", refusal)[1]
        packet = await call("pack", task="ENG-1", budget=budget)
        assert most * 0.8 < len(packet.encode()) <= most and "## Gaps" in packet
        whole, offset = "", "0"
        while offset:
            page = await call("show", refs=list(notes), offset=int(offset))
            assert len(page.encode()) <= most
            shown, _, offset = page.partition("\n[Cut for size. Call again with offset=")
            whole, offset = whole + shown, offset[:-2]
        assert whole == "\n".join(f"==> {name} <==\n{text}" for name, text in notes.items())


async def test_one_bad_ref_spoils_no_other(shop):
    async with connected(shop.write({".env": "A=hidden"}).root) as call:
        shown = await call("show", refs=["nope.py", ".env", "src/money.py::cents", "ENG-2"])
        assert "def cents" in shown and "Export." in shown and "A=hidden" not in shown
        assert "==> .env <==\n[Cannot read" in shown
        assert "No ref was given" in await call("show", fails=True)


@pytest.mark.parametrize("client", ["claude-code", "codex-mcp-client", "unheard-of"])
async def test_rules_are_left_only_to_the_agent_that_loads_them(shop, client):
    project = shop.write({"CLAUDE.md": "Never use tabs.\n"}).project()
    save_request(project, project.board.get("ENG-1"), Request(agent="claude"))
    async with connected(shop.root, name=client) as call:
        assert ("Never use tabs." in await call("pack", task="ENG-1")) == (client != "claude-code")


async def test_find_gives_refs_to_the_code_as_it_is_now_and_none_that_is_hidden(shop):
    hidden = {"private/a.py": "def cents(): ...\n", "private/b.py": b"x = '\xe9'\n"}
    shop.write({**hidden, "old.py": b"y = '\xe9'\n", ".cursorignore": "private/\n"})
    async with connected(shop.root) as call:
        hits = await call("find", query="cents")
        assert hits.startswith(shop.run("find", "cents").stdout)
        assert "private" not in hits and "Not searched: old.py" in hits
        assert "def cents" in await call("show", refs=[hits.split()[0]])
        shop.write({"src/new.py": "def refund():\n    pass\n"})
        assert "src/new.py" in await call("find", query="refund")
        (shop.root / "src/new.py").unlink()
        assert "Nothing matches" in await call("find", query="refund")
        assert "empty" in await call("find", fails=True, query=" ")
