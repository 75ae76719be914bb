"""As much of GitHub's GraphQL API as `gh issue` uses, served on loopback."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# For this host gh speaks plain HTTP, and so can be sent to the mock as its proxy.
HOST = "github.localhost"
REPOSITORY = f"http://{HOST}/shop/web"


class GitHub:
    """A repository's issues. `refuse` maps a word of a query to the error that it brings."""

    def __init__(self):
        self.issues = {}
        self.queries = []
        self.refuse = {}

    def add(self, number, state="OPEN", *, blockers=(), labels=(), comments=(), **fields):
        self.issues[number] = {
            "__typename": "Issue",
            "id": f"I_{number}",
            "number": number,
            "title": f"Issue {number}",
            "state": state,
            "url": f"{REPOSITORY}/issues/{number}",
            "labels": {"nodes": [{"name": name} for name in labels]},
            "comments": {"nodes": [{"body": body} for body in comments]},
            "blockedBy": {"nodes": list(blockers), "totalCount": len(blockers)},
            **fields,
        }
        return {key: self.issues[number][key] for key in ("id", "number", "title", "state", "url")}

    def answer(self, query, variables):
        self.queries.append(query)
        for word, message in self.refuse.items():
            if word in query:
                return {"errors": [{"message": message}]}
        if "closeIssue" in query:
            self.issues[int(variables["input"]["issueId"][2:])]["state"] = "CLOSED"
            return {"data": {"closeIssue": {"issue": {"id": "closed"}}}}
        if "node(" in query:  # An older gh asks for comments apart.
            issue = self.issues[int(variables["id"][2:])]
            return {"data": {"node": {"comments": issue["comments"]}}}
        if "issues(" in query:
            found = {"issues": self._page(query, variables)}
        elif issue := self.issues.get(variables.get("number")):
            found = {"issue": _selected(issue, query)}
        else:
            message = "Could not resolve to an issue or pull request with that number."
            return {"errors": [{"type": "NOT_FOUND", "message": message}]}
        return {"data": {"repository": {"hasIssuesEnabled": True, **found}}}

    def _page(self, query, variables):
        issues = [each for each in self.issues.values() if each["state"] in variables["states"]]
        start = int(variables.get("endCursor") or 0)
        end = start + min(variables["limit"], 100)
        return {
            "totalCount": len(issues),
            "nodes": [_selected(each, query) for each in issues[start:end]],
            "pageInfo": {"hasNextPage": end < len(issues), "endCursor": str(end)},
        }


def _selected(issue, query):
    words = set(re.findall(r"\w+", query))
    return {key: value for key, value in issue.items() if key in words}


@contextmanager
def serving(github):
    """Serve the issues, and give the environment that sends gh here and nowhere else."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            body = json.dumps(github.answer(request["query"], request.get("variables") or {}))
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        proxy = f"http://127.0.0.1:{server.server_port}"
        try:
            yield {
                "GH_HOST": HOST,
                "GH_TOKEN": "dummy",
                "GH_NO_UPDATE_NOTIFIER": "1",
                "GH_TELEMETRY": "false",
                "HTTP_PROXY": proxy,
                "HTTPS_PROXY": proxy,
            }
        finally:
            server.shutdown()
